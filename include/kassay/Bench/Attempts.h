// What `generate` has asked of a model or an agent, and what that cost.
// docs/generate.md describes the file.

#ifndef KASSAY_BENCH_ATTEMPTS_H
#define KASSAY_BENCH_ATTEMPTS_H

#include "kassay/Bench/Journal.h"

namespace kassay {

struct Usage {
  uint64_t Input = 0, Output = 0;
  /// Parts of those two: what the provider had cached, and hidden reasoning.
  uint64_t Cached = 0, Reasoning = 0;
  /// Absent where no price is known.
  std::optional<double> Dollars;

  uint64_t total() const { return Input + Output; }
  /// The sum has a price only if both have.
  Usage &operator+=(const Usage &More);
  void fields(auto &F) {
    F("input_tokens", Input);
    F("output_tokens", Output);
    F("cached_tokens", Cached);
    F("reasoning_tokens", Reasoning);
    F("dollars", Dollars);
  }
};

inline void addTo(std::optional<Usage> &Sum, const Usage &More) {
  Sum = Sum ? *Sum += More : More;
}

/// In dollars for a million tokens.
struct Price {
  double Input = 0, Output = 0, Cached = 0;

  double of(const Usage &Used) const;
};

/// Why a reply has ended. Refused is the prompt's fault, and Failed is not.
enum class Ending { Complete, Tokens, Time, Refused, Failed };
constexpr auto names(Ending) {
  return std::array{"complete", "out-of-tokens", "out-of-time", "refused",
                    "failed"};
}

/// What an author makes of one prompt.
struct Draft {
  std::string Reply;
  Ending Ended = Ending::Complete;
  /// What the provider or the agent's end says of that.
  std::string Detail;
  /// Absent if it was not reported.
  std::optional<Usage> Used;
  double Seconds = 0;
  unsigned Requests = 1;

  void fields(auto &F) {
    F("reply", Reply);
    F("ending", Ended);
    F("detail", Detail);
    F("usage", Used);
    F("seconds", Seconds);
    F("requests", Requests);
  }
};

struct Attempt : SampleId, Draft {
  int Schema = SchemaVersion;
  unsigned Round = 0;
  /// Hashes: of the author and the kind of prompt, of the problem, and of the
  /// options that it was judged with.
  std::string Key, Problem, Options;
  /// Empty if the reply has none.
  std::string Code;
  /// Absent until it has been judged.
  std::optional<Ruling> Outcome;
  std::optional<double> Speedup;
  double JudgingSeconds = 0;
  /// What the next round is told.
  std::string Feedback;
  std::optional<RunResult> Judged;

  /// Whether the next run is to ask for it again.
  bool isUnanswered() const {
    return Ended == Ending::Failed || (Ended == Ending::Refused && !Used);
  }
  bool passes() const { return Outcome && Outcome->Value == Verdict::Pass; }
  void fields(auto &F) {
    F("schema_version", Schema);
    SampleId::fields(F);
    F("round", Round);
    F("key", Key);
    F("problem", Problem);
    Draft::fields(F);
    F("code", Code);
    F("options", Options);
    F("outcome", Outcome);
    F("speedup", Speedup);
    F("judging_seconds", JudgingSeconds);
    F("feedback", Feedback);
    F("result", Judged);
  }
};

/// The rounds of each sample, in order.
using Attempts = std::map<SampleId, std::vector<Attempt>>;

/// Of several lines for one round, the last stands. Their whole results are
/// left out.
Expected<Attempts> readAttempts(StringRef Path);

/// The fastest that passes, or else the last that has code, or else null.
const Attempt *bestOf(ArrayRef<Attempt> Rounds);

/// Adds up the tokens that an agent reports, as lines of JSON.
class UsageMeter {
public:
  void read(StringRef Line);
  std::optional<Usage> used() const;

private:
  /// By the name of a message, which may be reported several times.
  std::map<std::string, Usage> Named;
  std::optional<Usage> Unnamed, Final;
};

struct Spending : Usage {
  double Seconds = 0, JudgingSeconds = 0;

  void fields(auto &F) {
    Usage::fields(F);
    F("seconds", Seconds);
    F("judging_seconds", JudgingSeconds);
  }
};

struct CostPerSuccess {
  double Seconds = 0;
  std::optional<double> Tokens, Dollars;

  void fields(auto &F) {
    F("tokens", Tokens);
    F("dollars", Dollars);
    F("seconds", Seconds);
  }
};

struct CostReport {
  int Schema = SchemaVersion;
  std::string Model;
  unsigned Problems = 0, Samples = 0, Tries = 0, Solved = 0;
  /// Samples whose last request failed, and replies that came with no usage.
  unsigned Pending = 0, Unmetered = 0;
  std::map<std::string, double> PassAt;
  /// The problems that are solved by the end of each round.
  std::vector<unsigned> SolvedByRound;
  /// Over the solved problems, of the best speedup of each.
  std::optional<double> GeometricMean;
  /// Of all attempts.
  std::map<std::string, unsigned> Verdicts;
  Spending Total;
  /// For each solved problem, with the failures' cost included.
  std::optional<CostPerSuccess> Each;

  void fields(auto &F) {
    F("schema_version", Schema);
    F("model", Model);
    F("problems", Problems);
    F("samples", Samples);
    F("attempts", Tries);
    F("solved", Solved);
    F("pending", Pending);
    F("unmetered", Unmetered);
    F("pass_at_k", PassAt);
    F("solved_by_round", SolvedByRound);
    F("geo_mean", GeometricMean);
    F("verdicts", Verdicts);
    F("total", Total);
    F("per_success", Each);
  }
};

/// With no \p PassAt, k is 1 and the most samples that a problem has.
CostReport reportCosts(const Attempts &All, ArrayRef<unsigned> PassAt);

} // namespace kassay

#endif
