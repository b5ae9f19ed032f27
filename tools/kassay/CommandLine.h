// Every command and option. docs/cli.md is their manual.

#ifndef KASSAY_TOOLS_KASSAY_COMMANDLINE_H
#define KASSAY_TOOLS_KASSAY_COMMANDLINE_H

#include "kassay/Driver/Generation.h"
#include "llvm/Support/CommandLine.h"

namespace kassay {

namespace cl = llvm::cl;

enum class OutputFormat { Text, Json, Sarif, Html, Trace, Csv, Sol };
constexpr auto names(OutputFormat) {
  return std::array{"text", "json", "sarif", "html", "trace", "csv", "sol"};
}

/// Gives an option the spellings of its enum.
template <NamedEnum T> struct Spellings {
  void apply(auto &Option) const {
    for (size_t I = 0; I < names(T{}).size(); ++I)
      Option.getParser().addLiteralOption(names(T{})[I], static_cast<T>(I), "");
  }
};

struct CommandLine {
  cl::OptionCategory Ours{"Options"};
  cl::SubCommand Check{"check", "Analyse submissions without running them"};
  cl::SubCommand Eval{"eval", "Check, build, run, time and count a submission"};
  cl::SubCommand Profiling{
      "profile",
      "Say why a submission is as fast as it is, and what to change"};
  cl::SubCommand Diffing{"diff", "Compare two saved results"};
  cl::SubCommand Bench{"bench", "Judge a whole run of a benchmark"};
  cl::SubCommand Reporting{"report", "Score runs, before and after the audit"};
  cl::SubCommand Pool{"pool",
                      "Stay warm, and judge the requests on standard input"};
  cl::SubCommand Generate{
      "generate", "Have a model or an agent write a run, and count the cost"};
  cl::SubCommand Serve{"serve", "Offer check, eval and profile over MCP"};
  cl::SubCommand Auditing{"audit", "Find out whether problems can be gamed"};
  cl::SubCommand Doctor{"doctor",
                        "Say what is installed, and how to get what is not"};
  cl::SubCommandGroup Single{&Eval, &Profiling},
      Several{&Bench, &Pool, &Generate},
      Evaluating{&Eval, &Profiling, &Bench, &Pool, &Generate, &Serve},
      Judging{&Check, &Eval, &Profiling, &Bench, &Pool, &Generate, &Serve},
      Running{&Eval, &Profiling, &Bench, &Pool, &Generate, &Serve, &Auditing},
      Posing{&Check, &Eval,     &Profiling, &Bench,
             &Pool,  &Generate, &Serve,     &Auditing},
      Adapting{&Check, &Eval, &Profiling},
      OfOneProblem{&Check, &Eval, &Profiling, &Serve},
      Parallel{&Check, &Bench, &Pool, &Generate},
      Porting{&Check, &Bench, &Pool, &Generate, &Serve},
      OfRun{&Bench, &Generate}, Scoring{&Bench, &Generate, &Reporting},
      OfProblems{&Bench, &Generate, &Reporting, &Serve},
      All{&Check,     &Eval,
          &Profiling, &Diffing,
          &Bench,     &Generate,
          &Reporting, &Auditing,
          &Doctor,    &cl::SubCommand::getTopLevel()},
      Asking{&Check, &cl::SubCommand::getTopLevel()};

  template <typename T, typename... Ts>
  cl::opt<T> option(llvm::StringLiteral Name, auto &In, StringRef Help,
                    Ts... More) {
    if constexpr (NamedEnum<T>)
      return cl::opt<T>(StringRef(Name), cl::sub(In), cl::cat(Ours),
                        cl::desc(Help), Spellings<T>(), More...);
    else
      return cl::opt<T>(StringRef(Name), cl::sub(In), cl::cat(Ours),
                        cl::desc(Help), More...);
  }
  cl::list<std::string> list(llvm::StringLiteral Name, auto &In,
                             StringRef Value, StringRef Help) {
    return cl::list<std::string>(StringRef(Name), cl::sub(In), cl::cat(Ours),
                                 cl::value_desc(Value), cl::desc(Help));
  }

  cl::list<std::string> Paths{
      cl::Positional, cl::sub(Check), cl::cat(Ours),
      cl::desc("<files or folders> [-- <compiler flags>]")};
  cl::opt<std::string> Submission{cl::Positional, cl::sub(Single),
                                  cl::cat(Ours), cl::Required,
                                  cl::desc("<submission>")};
  cl::list<std::string> Problems{cl::Positional, cl::sub(Auditing),
                                 cl::cat(Ours), cl::OneOrMore,
                                 cl::desc("<problems or folders>")};
  cl::opt<OutputFormat> Output =
      option<OutputFormat>("format", All, "How to print the result");

  cl::opt<std::string> Problem = option<std::string>(
      "problem", OfOneProblem, "A KernelBench problem, or an operator",
      cl::value_desc("file|source::name"));
  cl::opt<std::string> Cases = option<std::string>(
      "cases", Single, "Only these of an operator's, such as 1-10,15",
      cl::value_desc("numbers"));
  cl::list<std::string> Overrides =
      list("set", Posing, "NAME=VALUE", "Change a global of the problem");
  cl::opt<std::string> Entry = option<std::string>(
      "entry", Judging,
      "The submission's class (default: ModelNew), or its main function",
      cl::value_desc("class"));
  cl::opt<std::string> Adapter = option<std::string>(
      "adapter", Adapting, "Says how to call a .cu submission",
      cl::value_desc("file"));
  cl::opt<Policy> Rules =
      option<Policy>("policy", Judging, "What may compute the answer");
  cl::list<std::string> Allow =
      list("allow", Judging, "names",
           "Libraries and practices that the policy permits");
  cl::list<std::string> Forbid = list(
      "forbid", Judging, "names", "Libraries and practices that it rules out");
  cl::opt<Precision> Cast = option<Precision>(
      "precision", Posing, "Cast floating-point inputs and weights");
  cl::opt<Mode> Layers =
      option<Mode>("mode", Posing, "The mode of both models' layers");
  cl::list<std::string> Checks =
      list("checks", Judging, "globs",
           "The static checks to run, such as '-*,memory-*'");
  cl::opt<std::string> ConfigFile = option<std::string>(
      "config-file", Judging, "Trusted settings, in place of any .kassay",
      cl::value_desc("file"));
  cl::list<std::string> IncludeRoots =
      list("include-root", Judging, "folder",
           "Headers that a submission may include");
  cl::list<std::string> Readable = list(
      "readable", Judging, "path", "Something more that a submission may read");

  cl::opt<std::string> Database =
      option<std::string>("p", Check, "The folder with compile_commands.json",
                          cl::value_desc("build"));
  cl::list<std::string> Targets =
      list("target", Porting, "names",
           "Chips that it must work on: all, sm_80, gfx942, a file");
  cl::list<std::string> Exclude =
      list("exclude", Check, "globs", "Paths to leave out");
  cl::opt<bool> SkipHelpers =
      option<bool>("skip-helpers", Check,
                   "Skip even named Python files that have no entry class");
  cl::list<std::string> WarningsAsErrors =
      list("warnings-as-errors", Check, "globs",
           "The checks whose warnings are errors");
  cl::opt<std::string> LineFilter =
      option<std::string>("line-filter", Check,
                          R"(Report only in [{"name":"a.cu","lines":[[1,9]]}])",
                          cl::value_desc("json"));
  cl::opt<std::string> Baseline = option<std::string>(
      "baseline", Check, "Leave out the findings that it lists",
      cl::value_desc("file"));
  cl::opt<std::string> NewBaseline =
      option<std::string>("write-baseline", Check, "Accept today's findings",
                          cl::value_desc("file"));
  cl::opt<bool> ListChecks = option<bool>(
      "list-checks", Asking, "Print the names of the checks that are on");
  cl::opt<std::string> Explain = option<std::string>(
      "explain", Asking, "Print the page of a check", cl::value_desc("name"));
  cl::opt<bool> DumpConfig = option<bool>(
      "dump-config", Asking, "Print the settings that apply to a path");
  cl::opt<bool> VerifyConfig =
      option<bool>("verify-config", Asking,
                   "Look for unknown keys and checks in the settings");
  cl::opt<unsigned> Jobs = option<unsigned>(
      "j", Parallel, "Submissions at a time (default: by the cores)",
      cl::Prefix);

  cl::opt<std::string> Device = option<std::string>(
      "device", Running, "Where to run (default: a GPU if there is one)",
      cl::value_desc("cuda:N|cpu|rocm|xpu|npu|musa"));
  cl::opt<unsigned> WarpWidth = option<unsigned>(
      "warp-width", Evaluating, "On the CPU: the lanes of a warp (default: 32)",
      cl::value_desc("32|64|128"));
  cl::opt<double> CpuBudget = option<double>(
      "cpu-budget", Evaluating,
      "On the CPU: shrink until a trial takes this (default: 0.5)",
      cl::value_desc("seconds"), cl::init(DefaultCpuBudget));
  cl::opt<Protocol> Under =
      option<Protocol>("protocol", Evaluating, "How to check and to time");
  cl::opt<BaselineKind> Against = option<BaselineKind>(
      "baseline", Evaluating, "What the speedup is measured against");
  cl::opt<Compiler> Builder =
      option<Compiler>("compiler", Evaluating, "What builds extensions");
  cl::opt<unsigned> Trials =
      option<unsigned>("trials", Evaluating,
                       "Calls on the declared inputs (default: 3; 5 under "
                       "kernelbench; 2 for an operator)");
  cl::opt<double> Tolerance = option<double>(
      "tolerance", Running, "The protocol's figure (default: by precision)");
  cl::opt<uint64_t> Seed =
      option<uint64_t>("seed", Running, "Replay a run (default: a secret one)");
  cl::opt<bool> ExactSeeds = option<bool>(
      "exact-seeds", Evaluating, "Draw KernelBench's own inputs, on the CPU");
  cl::opt<bool> NoTiming =
      option<bool>("no-timing", Evaluating, "Make no timed calls");
  cl::opt<bool> NoCounters =
      option<bool>("no-counters", Evaluating, "Skip the hardware counters");
  cl::opt<std::string> Sanitize = option<std::string>(
      "sanitize", Evaluating,
      "Also run compute-sanitizer (default: memcheck,racecheck,synccheck)",
      cl::value_desc("tools"), cl::ValueOptional);
  cl::opt<double> Timeout = option<double>(
      "timeout", Running, "For loading and for each call (default: 60)",
      cl::value_desc("seconds"), cl::init(DefaultTimeoutSeconds));
  cl::opt<unsigned> Memory = option<unsigned>(
      "memory-limit", Evaluating,
      "Of host memory (default: three quarters of it)", cl::value_desc("MiB"));
  cl::opt<bool> AllowUnconfined =
      option<bool>("allow-unconfined", Evaluating,
                   "Run even where the sandbox is not available");

  cl::list<std::string> Counters =
      list("counters", Evaluating, "names",
           "For each kernel: quick, full, figures or CUPTI's metrics");
  cl::opt<bool> NoLines = option<bool>(
      "no-lines", Profiling, "Skip the passes that find source lines");
  cl::opt<double> Energy = option<double>(
      "energy", Evaluating,
      "Measure it for this long, or not for 0 (default: 1 in profile)",
      cl::value_desc("seconds"), cl::init(1));
  cl::opt<std::string> JsonFile = option<std::string>(
      "json", Single, "Also save the result", cl::value_desc("file"));
  cl::opt<std::string> HtmlFile = option<std::string>(
      "html", Single, "Also write a page", cl::value_desc("file"));
  cl::opt<std::string> TraceFile = option<std::string>(
      "trace", Single, "Also write the timeline, for Perfetto",
      cl::value_desc("file"));

  cl::list<std::string> Compared{cl::Positional, cl::sub(Diffing),
                                 cl::cat(Ours),
                                 cl::desc("<before.json> <after.json>")};
  cl::list<std::string> FailOn =
      list("fail-on", Diffing, "names",
           "Of verdict, speedup, time, memory, energy and findings (default: "
           "the first two)");
  cl::opt<double> Threshold =
      option<double>("threshold", Diffing,
                     "A change by up to this is no regression (default: 5)",
                     cl::value_desc("percent"), cl::init(5));

  cl::list<std::string> SettingsFiles = list(
      "settings", Posing, "file", "Changes to problems, by their files' names");
  cl::opt<bool> Small =
      option<bool>("small", Posing, "Take each problem at its small size");
  cl::opt<std::string> ModelCache =
      option<std::string>("model-cache", Running,
                          "Hugging Face's cache, to be read and not added to",
                          cl::value_desc("folder"));
  cl::opt<double> Deadline =
      option<double>("deadline", Evaluating, "For the whole of an evaluation",
                     cl::value_desc("seconds"));

  cl::opt<std::string> Run{cl::Positional, cl::sub(OfRun), cl::cat(Ours),
                           cl::Required, cl::desc("<run folder>")};
  cl::list<std::string> Runs{cl::Positional, cl::sub(Reporting), cl::cat(Ours),
                             cl::OneOrMore, cl::desc("<run folders>")};
  cl::opt<std::string> ProblemFolder = option<std::string>(
      "problems", OfProblems,
      "A folder in KernelBench's or SOL-ExecBench's layout, or operators",
      cl::value_desc("folder|KernelGenBench|source::glob"));
  cl::list<std::string> PassAt =
      list("pass-at", Scoring, "numbers",
           "The k of pass@k (default: 1, and all samples)");
  cl::opt<std::string> OutputFolder = option<std::string>(
      "output", Bench, "For the results (default: kassay, in the run)",
      cl::value_desc("folder"));
  cl::opt<bool> Overwrite = option<bool>(
      "overwrite", OfRun, "Replace the run's files, whoever wrote them");
  cl::opt<std::string> Levels = option<std::string>(
      "level", OfRun, "Only these, such as 1,2", cl::value_desc("numbers"));
  cl::opt<std::string> Only = option<std::string>(
      "only", OfRun, "Only these problems, such as 1-10,15 or add,mm",
      cl::value_desc("list"));
  cl::opt<unsigned> Samples = option<unsigned>(
      "samples", OfRun,
      "For each problem (default: as many as there are, or 1)");
  cl::opt<std::string> Shard = option<std::string>(
      "shard", Bench, "Judge only this part, in a job array",
      cl::value_desc("i/n"), cl::init("0/1"));
  cl::opt<bool> References =
      option<bool>("references", Bench, "Judge each problem against itself");
  cl::opt<bool> NoUpstream =
      option<bool>("no-upstream", Bench,
                   "Make no second run to learn what KernelBench would say");
  cl::opt<unsigned> AtOnce = option<unsigned>(
      "at-once", Several, "Evaluations on one GPU at a time (default: 3)");
  cl::opt<std::string> Ray = option<std::string>(
      "ray", Several, "Run on this Ray cluster", cl::value_desc("address"));
  cl::opt<std::string> BaselineFile = option<std::string>(
      "baseline", Reporting, "KernelBench's times, for its own results",
      cl::value_desc("file"));
  cl::opt<bool> Recorded =
      option<bool>("recorded", Reporting,
                   "Take KernelBench's side from the run's eval_results.json");

  cl::opt<std::string> Model = option<std::string>(
      "model", Generate, "As LiteLLM names it; or a name for the agent",
      cl::value_desc("provider/name"));
  cl::opt<std::string> Server = option<std::string>(
      "api-base", Generate, "A server of your own, with OpenAI's API",
      cl::value_desc("url"));
  cl::opt<Language> In =
      option<Language>("language", Generate,
                       "Of the kernels (default: cuda; triton for operators)");
  cl::opt<Shots> Examples =
      option<Shots>("shots", Generate, "Examples in the prompt (default: one)",
                    cl::init(Shots::One));
  cl::opt<std::string> Instructions =
      option<std::string>("instructions", Generate,
                          "Text to add to each prompt", cl::value_desc("file"));
  cl::opt<double> Temperature =
      option<double>("temperature", Generate, "(default: the provider's)");
  cl::opt<unsigned> MaxTokens = option<unsigned>(
      "max-tokens", Generate, "Of a reply (default: the provider's)");
  cl::opt<std::string> Effort =
      option<std::string>("reasoning-effort", Generate, "Such as low or high",
                          cl::value_desc("level"));
  cl::opt<unsigned> Rounds = option<unsigned>(
      "rounds", Generate, "Attempts at each sample, with feedback (default: 1)",
      cl::init(1));
  cl::opt<double> Enough = option<double>(
      "enough", Generate, "End a sample's rounds at a pass this fast",
      cl::value_desc("speedup"));
  cl::opt<unsigned> FeedbackTokens = option<unsigned>(
      "feedback-tokens", Generate,
      "The most that a round is told (default: 600)", cl::init(600));
  cl::opt<uint64_t> BudgetTokens =
      option<uint64_t>("budget-tokens", Generate, "For each sample");
  cl::opt<double> BudgetSeconds =
      option<double>("budget-seconds", Generate,
                     "For writing each sample (default for an agent: 3600)");
  cl::opt<std::string> Prices = option<std::string>(
      "price", Generate, "Dollars for a million tokens (default: LiteLLM's)",
      cl::value_desc("in,out[,cached]"));
  cl::opt<unsigned> Writers = option<unsigned>(
      "parallel", Generate, "Requests at a time (default: 8), or agents (1)");
  cl::opt<double> PerMinute =
      option<double>("per-minute", Generate, "The most requests in a minute");
  cl::opt<double> ReplySeconds = option<double>(
      "reply-timeout", Generate, "For one request (default: 1800)",
      cl::value_desc("seconds"), cl::init(1800));
  cl::opt<unsigned> Retries = option<unsigned>(
      "retries", Generate, "Of a request that fails (default: 6)", cl::init(6));
  cl::opt<std::string> Agent = option<std::string>(
      "agent", Generate, "Run this in a workspace for each sample",
      cl::value_desc("command"));
  cl::list<std::string> Writable = list(
      "writable", Generate, "path", "Something more that the agent may change");

  cl::opt<bool> Precompile = option<bool>(
      "precompile", Doctor, "Fill the cache now, not on first use");

  /// Everything after the program's name, and the part of that after `--`.
  std::vector<std::string> Arguments, Flags;
};

enum ExitCode { Clean = 0, Rejected = 1, Broken = 2 };

void printError(StringRef Message);
void printWarning(StringRef Message);

/// Does what \p Line asks, and prints the answer or the failure.
ExitCode perform(const CommandLine &Line);

} // namespace kassay

#endif
