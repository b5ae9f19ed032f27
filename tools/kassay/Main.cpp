// The command line. docs/cli.md is its manual.

#include "kassay/Driver/Commands.h"
#include "kassay/Report/Report.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/WithColor.h"

using namespace kassay;
namespace cl = llvm::cl;

namespace {

enum ExitCode { Clean = 0, Rejected = 1, Broken = 2 };

enum class OutputFormat { Text, Json };
constexpr auto names(OutputFormat) { return std::array{"text", "json"}; }

/// Gives an option the spellings of its enum.
template <NamedEnum T> struct Spellings {
  void apply(auto &Option) const {
    for (size_t I = 0; I < names(T{}).size(); ++I)
      Option.getParser().addLiteralOption(names(T{})[I], static_cast<T>(I), "");
  }
};

template <typename T> std::optional<T> given(const cl::opt<T> &Option) {
  return Option.getNumOccurrences() ? std::optional<T>(Option.getValue())
                                    : std::nullopt;
}

struct CommandLine {
  cl::OptionCategory Ours{"Options"};
  cl::SubCommand Check{"check", "Analyse submissions without running them"};
  cl::SubCommand Eval{"eval", "Check, build, run, time and count a submission"};
  cl::SubCommand Doctor{"doctor",
                        "Say what is installed, and how to get what is not"};
  cl::SubCommandGroup Judging{&Check, &Eval}, All{&Check, &Eval, &Doctor};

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
  cl::list<std::string> list(llvm::StringLiteral Name, StringRef Value,
                             StringRef Help) {
    return cl::list<std::string>(StringRef(Name), cl::sub(Judging),
                                 cl::cat(Ours), cl::value_desc(Value),
                                 cl::desc(Help));
  }

  cl::list<std::string> Paths{cl::Positional, cl::sub(Check), cl::cat(Ours),
                              cl::OneOrMore, cl::desc("<files or folders>")};
  cl::opt<std::string> Submission{cl::Positional, cl::sub(Eval), cl::cat(Ours),
                                  cl::Required, cl::desc("<submission>")};
  cl::opt<OutputFormat> Output =
      option<OutputFormat>("format", All, "How to print the result");

  cl::opt<std::string> Problem = option<std::string>(
      "problem", Judging, "The KernelBench problem", cl::value_desc("file"));
  cl::list<std::string> Overrides =
      list("set", "NAME=VALUE", "Change a global of the problem");
  cl::opt<std::string> Entry = option<std::string>(
      "entry", Judging, "The submission's class (default: ModelNew)",
      cl::value_desc("class"));
  cl::opt<std::string> Adapter = option<std::string>(
      "adapter", Judging, "Says how to call a .cu submission",
      cl::value_desc("file"));
  cl::opt<Policy> Rules =
      option<Policy>("policy", Judging, "What may compute the answer");
  cl::opt<std::string> Checks = option<std::string>(
      "checks", Judging, "The static checks to run, such as '-*,memory-*'",
      cl::value_desc("globs"));
  cl::list<std::string> IncludeRoots =
      list("include-root", "folder", "Headers that a submission may include");
  cl::list<std::string> Readable =
      list("readable", "path", "Something more that a submission may read");
  cl::opt<unsigned> Jobs = option<unsigned>(
      "j", Check, "Files at a time (default: one a core)", cl::Prefix);

  cl::opt<std::string> Device = option<std::string>(
      "device", Eval, "Where to run (default: a GPU if there is one)",
      cl::value_desc("cuda:N|cpu"));
  cl::opt<Protocol> Under =
      option<Protocol>("protocol", Eval, "How to check and to time");
  cl::opt<Compiler> Builder =
      option<Compiler>("compiler", Eval, "What builds extensions");
  cl::opt<Precision> Cast = option<Precision>(
      "precision", Eval, "Cast floating-point inputs and weights");
  cl::opt<Mode> Layers =
      option<Mode>("mode", Eval, "The mode of both models' layers");
  cl::opt<unsigned> Trials = option<unsigned>(
      "trials", Eval, "Checked calls (default: 3; 5 under kernelbench)");
  cl::opt<double> Tolerance = option<double>(
      "tolerance", Eval, "Absolute and relative (default: by precision)");
  cl::opt<uint64_t> Seed =
      option<uint64_t>("seed", Eval, "Replay a run (default: a secret one)");
  cl::opt<bool> ExactSeeds = option<bool>(
      "exact-seeds", Eval, "Draw KernelBench's own inputs, on the CPU");
  cl::opt<bool> NoTiming =
      option<bool>("no-timing", Eval, "Stop after the checked calls");
  cl::opt<bool> NoCounters =
      option<bool>("no-counters", Eval, "Skip the hardware counters");
  cl::opt<double> Timeout = option<double>(
      "timeout", Eval, "For loading and for each call (default: 60)",
      cl::value_desc("seconds"), cl::init(60));
  cl::opt<unsigned> Memory = option<unsigned>(
      "memory-limit", Eval, "Of host memory (default: three quarters of it)",
      cl::value_desc("MiB"));
  cl::opt<bool> AllowUnconfined = option<bool>(
      "allow-unconfined", Eval, "Run even where the sandbox is not available");

  cl::opt<bool> Precompile = option<bool>(
      "precompile", Doctor, "Fill the cache now, not on first use");

  const Format &format() const {
    return Output == OutputFormat::Json ? jsonFormat() : textFormat();
  }

  Expected<Session> openSession() const {
    KASSAY_LET(Machine, Installation::discover(
                            llvm::sys::fs::getMainExecutable("kassay", nullptr),
                            KASSAY_DEFAULT_PYTHON));
    Session S = {std::move(Machine)};
    for (auto [From, Into] : {std::pair(&IncludeRoots, &S.Machine.IncludeRoots),
                              {&Readable, &S.Readable}})
      for (const std::string &Path : *From) {
        if (!llvm::sys::fs::exists(Path))
          return fail("{0} does not exist", Path);
        Into->push_back(absolutePath(StringRef(Path).rtrim('/')));
      }
    return S;
  }

  Expected<std::vector<Result>> judge() const {
    KASSAY_LET(S, openSession());
    CheckOptions Static = {Problem,      {Overrides.begin(), Overrides.end()},
                           Entry,        Adapter,
                           given(Rules), Checks};
    if (Check)
      return check(S, Paths, Static, Jobs);
    KASSAY_LET(Judged,
               evaluate(S, Submission,
                        {Static, Device, Under, Builder, Layers, given(Cast),
                         given(Trials), given(Tolerance), given(Seed),
                         ExactSeeds, !NoTiming, !NoCounters, Timeout,
                         uint64_t(Memory) << 20, AllowUnconfined}));
    return std::vector{std::move(Judged)};
  }

  ExitCode run() const {
    if (Doctor) {
      std::vector<Diagnosis> Parts = diagnose(openSession(), Precompile);
      format().print(llvm::outs(), Parts);
      return llvm::all_of(
                 Parts,
                 [](const Diagnosis &D) { return D.Present || !D.Required; })
                 ? Clean
                 : Rejected;
    }
    Expected<std::vector<Result>> Results =
        Check || Eval
            ? judge()
            : fail("name a command: check, eval or doctor; --help says more");
    if (!Results) {
      llvm::WithColor::error(llvm::errs(), "kassay")
          << printable(toString(Results.takeError())) << '\n';
      return Broken;
    }
    format().print(llvm::outs(), *Results);
    const std::optional<Evaluation> &Run = Results->front().Run;
    if (Run && Run->Outcome.Cause && Run->Outcome.Cause->Of == Culprit::Kassay)
      return Broken;
    return llvm::all_of(*Results, [](const Result &R) { return R.isClean(); })
               ? Clean
               : Rejected;
  }
};

} // namespace

int main(int Count, char **Arguments) {
  if (Count == 2 && Arguments[1] == WorkerArgument)
    runWorker();

  CommandLine Options;
  for (cl::SubCommand *Command : cl::getRegisteredSubcommands())
    cl::HideUnrelatedOptions(Options.Ours, *Command);
  cl::SetVersionPrinter(
      [](llvm::raw_ostream &OS) { OS << "kassay " KASSAY_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(
          Count, Arguments, "Judges generated GPU kernels.\n", &llvm::errs()))
    return Broken;
  return Options.run();
}
