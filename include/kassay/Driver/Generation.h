// The commands for those who write submissions: models and agents.

#ifndef KASSAY_DRIVER_GENERATION_H
#define KASSAY_DRIVER_GENERATION_H

#include "kassay/Bench/Attempts.h"
#include "kassay/Driver/Batches.h"

namespace kassay {

enum class Language { Cuda, Triton };
constexpr auto names(Language) { return std::array{"cuda", "triton"}; }

enum class Shots { Zero, One, Few };
constexpr auto names(Shots) { return std::array{"zero", "one", "few"}; }

struct PromptOptions {
  /// By default CUDA for models, and Triton for operators.
  std::optional<Language> In;
  Shots Examples = Shots::One;
  /// A file of the user's, to be added to each prompt.
  std::string Instructions;
};

/// These go to LiteLLM under these names.
struct Sampling {
  std::string Model;
  std::optional<double> Temperature;
  std::optional<unsigned> MaxTokens;
  std::string Effort;

  void fields(auto &F) {
    F("model", Model);
    F("temperature", Temperature);
    F("max_tokens", MaxTokens);
    F("reasoning_effort", Effort);
  }
};

struct ModelOptions : Sampling {
  std::string Server;
  unsigned Retries = 0, FeedbackTokens = 0;
  /// Requests; 0 for no limit.
  double PerMinute = 0;
  double ReplySeconds = 0;
};

struct GenerateRequest {
  std::string Run, Problems;
  /// Lists such as "1-10,15"; empty for all.
  std::string Levels, Only;
  /// By default, as many as a problem has begun, or one.
  std::optional<unsigned> Samples;
  unsigned Rounds = 1;
  std::vector<unsigned> PassAt;
  /// The speedup that ends a sample's rounds.
  std::optional<double> Enough;
  /// For each sample, over all its rounds.
  std::optional<uint64_t> BudgetTokens;
  std::optional<double> BudgetSeconds;
  std::optional<Price> Charged;
  /// Requests or agents at a time.
  std::optional<unsigned> Parallel;
  bool Overwrite = false;

  PromptOptions Prompt;
  ModelOptions Provider;
  /// A command for the shell, in place of a provider's model, and what it may
  /// write besides its workspace.
  std::string Agent;
  std::vector<std::string> Writable;

  EvalRequest Each;
  PoolOptions Pool;
};

struct GenerateOutcome {
  /// Of the whole run.
  CostReport Costs;
  /// Of the samples that were asked for.
  bool AllPass = true, HasOurFault = false;
  /// Why it stopped early.
  std::optional<std::string> Failure;
};

/// Asks for what the run lacks, judges it, and writes each sample's best.
Expected<GenerateOutcome> generate(const Session &S, Settings &Chosen,
                                   const GenerateRequest &Request);

/// Becomes an MCP server for the problem of \p Defaults, or for those in the
/// folder \p Problems. Returns only if it cannot.
Error serveMcp(const Session &S, Settings &Chosen, const EvalRequest &Defaults,
               StringRef Problems);

} // namespace kassay

#endif
