// Turns the parsed command line into a call of the driver, and its answer into
// output and an exit status.

#include "Outputs.h"
#include "Requests.h"
#include "kassay/Driver/Operators.h"
#include "kassay/Profile/Interpret.h"
#include "kassay/Project/CompileCommands.h"
#include "kassay/Runtime/Jobs.h"
#include "kassay/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/WithColor.h"

namespace kassay {

void printError(StringRef Message) {
  llvm::WithColor::error(llvm::errs(), "kassay") << printable(Message) << '\n';
}

void printWarning(StringRef Message) {
  llvm::WithColor::warning(llvm::errs(), "kassay")
      << printable(Message) << '\n';
}

static Error addPaths(ArrayRef<std::string> Paths,
                      std::vector<std::string> &Into) {
  for (const std::string &Path : Paths) {
    if (!llvm::sys::fs::exists(Path))
      return fail("{0} does not exist", Path);
    Into.push_back(absolutePath(StringRef(Path).rtrim('/')));
  }
  return Error::success();
}

static std::string executable() {
  return llvm::sys::fs::getMainExecutable("kassay", nullptr);
}

static Expected<Session> openSession() {
  KASSAY_LET(Machine,
             Installation::discover(executable(), KASSAY_DEFAULT_PYTHON));
  return Session{std::move(Machine)};
}

namespace {

class Actions {
public:
  explicit Actions(const CommandLine &Line) : Line(Line) {}

  Expected<ExitCode> run() {
    if (!Line.Flags.empty() && !Line.Check)
      return fail("only check takes compiler flags after --");
    KASSAY_TRY(Out.prepare());
    if (Line.Diffing)
      return diff();
    if (Line.Reporting)
      return report();
    if (Line.Profiling && StringRef(Line.Submission).ends_with(".json") &&
        Line.Problem.empty())
      return showSaved();
    if (Line.Doctor)
      return doctor();
    if (Line.Auditing)
      return auditProblems();
    int Questions = Line.ListChecks + given(Line.Explain).has_value() +
                    Line.DumpConfig + Line.VerifyConfig;
    if (!Line.Check && !Line.Eval && !Line.Profiling && !Line.Bench &&
        !Line.Pool && !Line.Generate && !Line.Serve && !Questions)
      return fail(
          "name a command, such as check, eval or bench; --help lists them");
    if (Questions > 1)
      return fail("give one of --list-checks, --explain, --dump-config and "
                  "--verify-config");

    KASSAY_LET(S, openSession());
    KASSAY_LET(Keys, readKeys());
    if (Line.VerifyConfig)
      return verifyConfig(loadCatalog(S.Machine.Resources), Keys);
    Chosen.Problem = Line.Problem;
    Chosen.Adapter = Line.Adapter;
    Chosen.Overrides = {Line.Overrides.begin(), Line.Overrides.end()};
    KASSAY_TRY(problemBook(Line).moveInto(Chosen.Book));
    if (Line.Check && !Chosen.Problem.empty() &&
        !namesOperator(Chosen.Problem)) {
      KASSAY_LET(Own, Chosen.Book.lookup(Chosen.Problem));
      Chosen.Overrides = withChanges(Own.Set, Chosen.Overrides);
      Keys.Layers = Keys.Layers ? Keys.Layers : Own.Layers;
    }
    KASSAY_TRY(Chosen.choose(S.Machine.Resources, Keys, Line.ConfigFile));
    KASSAY_TRY(addPaths(Chosen.trusted().IncludeRoots, S.Machine.IncludeRoots));
    KASSAY_TRY(addPaths(Line.Readable, S.Readable));
    KASSAY_TRY(addOutsideFiles(S));
    if (Line.Bench)
      return benchmark(S);
    if (Line.Pool)
      return pool(S);
    if (Line.Generate)
      return generation(S);
    if (Line.Serve)
      return serve(S);
    if (!Questions)
      return judge(S);
    KASSAY_TRY(Line.ListChecks   ? listChecks()
               : Line.DumpConfig ? dumpConfig()
                                 : explain());
    return Clean;
  }

  Settings Chosen;

private:
  const Format &format() const { return Out.format(); }

  Expected<Config> readKeys() const {
    Config Keys = {.Checks = splitList(Line.Checks),
                   .WarningsAsErrors = splitList(Line.WarningsAsErrors),
                   .Entry = Line.Entry,
                   .Targets = splitList(Line.Targets),
                   .Rules = given(Line.Rules),
                   .Allow = splitList(Line.Allow),
                   .Forbid = splitList(Line.Forbid),
                   .Cast = given(Line.Cast),
                   .Layers = given(Line.Layers)};
    if (!Line.Targets.empty() && Keys.Targets.empty())
      return fail("--target names no target");
    KASSAY_TRY(addPaths(Line.IncludeRoots, Keys.IncludeRoots));
    KASSAY_TRY(reduceFlags(Line.Flags, {"."}).moveInto(Keys.Flags));
    return Keys;
  }

  ExitCode doctor() const {
    std::vector<Diagnosis> Parts = diagnose(openSession(), Line.Precompile);
    format().print(llvm::outs(), Parts);
    auto IsFine = [](const Diagnosis &D) { return D.Present || !D.Required; };
    return llvm::all_of(Parts, IsFine) ? Clean : Rejected;
  }

  Expected<ExitCode> diff() const {
    KASSAY_LET(Options, diffOptions(Line));
    KASSAY_LET(Before, readResults(Line.Compared[0]));
    KASSAY_LET(After, readResults(Line.Compared[1]));
    std::vector<ResultDiff> Diffs = diffResults(Before, After, Options);
    format().print(llvm::outs(), Diffs);
    auto Holds = [](const ResultDiff &D) { return D.Regressions.empty(); };
    return llvm::all_of(Diffs, Holds) ? Clean : Rejected;
  }

  /// Those of Hugging Face's models, and of ThunderKittens.
  Error addOutsideFiles(Session &S) const {
    if (const char *Root = std::getenv("THUNDERKITTENS_ROOT");
        Root && llvm::sys::fs::is_directory(Root))
      // A submission computes these from the variable, which `check` cannot.
      for (const std::string &Folder :
           {std::string(Root), joinPath(Root, "include"),
            joinPath(Root, "prototype")})
        if (llvm::sys::fs::is_directory(Folder))
          KASSAY_TRY(addPaths(Folder, S.Machine.IncludeRoots));
    if (Line.ModelCache.empty())
      return Error::success();
    KASSAY_TRY(addPaths(Line.ModelCache.getValue(), S.Readable));
    S.ModelCache = S.Readable.back();
    return Error::success();
  }

  Expected<ExitCode> benchmark(const Session &S) {
    KASSAY_LET(Asked, benchRequest(Line));
    KASSAY_LET(Done, bench(S, Chosen, Asked));
    if (Line.Output == OutputFormat::Json) {
      KASSAY_TRY(printJournals(llvm::outs(), Done.Folder, Done.Planned));
    } else {
      KASSAY_LET(Board,
                 score({.Runs = {Done.Folder},
                        .WithFindings = Line.Output == OutputFormat::Html}));
      format().print(llvm::outs(), Board);
    }
    return Done.HasOurFault ? Broken : Done.AllPass ? Clean : Rejected;
  }

  Expected<ExitCode> generation(const Session &S) {
    KASSAY_LET(Asked, generateRequest(Line));
    KASSAY_LET(Done, generate(S, Chosen, Asked));
    format().print(llvm::outs(), Done.Costs);
    if (Done.Failure)
      return fail("{0}", *Done.Failure);
    return Done.HasOurFault ? Broken : Done.AllPass ? Clean : Rejected;
  }

  Expected<ExitCode> serve(const Session &S) {
    KASSAY_LET(Defaults, evalRequest(Line));
    KASSAY_TRY(serveMcp(S, Chosen, Defaults, Line.ProblemFolder));
    return Clean;
  }

  Expected<ExitCode> report() {
    KASSAY_LET(Asked, reportRequest(Line));
    Asked.Warn = [&](std::string Text) { Chosen.notify(std::move(Text)); };
    KASSAY_LET(Board, score(Asked));
    format().print(llvm::outs(), Board);
    return Clean;
  }

  Expected<ExitCode> pool(const Session &S) {
    KASSAY_LET(Defaults, evalRequest(Line));
    Defaults.Keys = Chosen.trusted();
    KASSAY_TRY(servePool(S, Chosen, poolOptions(Line), Defaults));
    return Clean;
  }

  /// With today's rules. It needs no Python, and runs nothing.
  Expected<ExitCode> showSaved() {
    std::string Resources = Installation::resourcesOf(executable());
    KASSAY_LET(Table, MetricTable::load(Resources));
    KASSAY_LET(Results, readResults(Line.Submission));
    for (Result &R : Results) {
      if (!R.Run)
        return fail("{0} has results of check, which runs nothing",
                    Line.Submission.getValue());
      interpretProfile(R, Table);
    }
    return conclude(Results, loadCatalog(Resources));
  }

  Expected<ExitCode> auditProblems() const {
    if (llvm::any_of(Line.Problems, namesOperators))
      return fail("audit takes models; for operators, see bench --references");
    KASSAY_LET(S, openSession());
    KASSAY_TRY(addOutsideFiles(S));
    KASSAY_LET(Book, problemBook(Line));
    KASSAY_LET(Audits, audit(S, {{Line.Problems.begin(), Line.Problems.end()},
                                 {Line.Overrides.begin(), Line.Overrides.end()},
                                 Line.Device,
                                 Line.Cast,
                                 given(Line.Layers),
                                 given(Line.Tolerance),
                                 given(Line.Seed),
                                 Line.Timeout,
                                 Book}));
    format().print(llvm::outs(), Audits);
    return llvm::all_of(Audits, [](const Audit &A) { return A.isSound(); })
               ? Clean
               : Rejected;
  }

  Expected<std::vector<Result>> results(const Session &S) {
    if (Line.Check)
      return check(S, Chosen,
                   {{Line.Paths.begin(), Line.Paths.end()},
                    Line.Database,
                    splitList(Line.Exclude),
                    Line.SkipHelpers,
                    Line.LineFilter,
                    Line.Baseline,
                    Line.NewBaseline,
                    Line.Jobs});
    KASSAY_LET(Asked, evalRequest(Line));
    Asked.Keys.Layers = Chosen.trusted().Layers;
    KASSAY_LET(Judged, evaluate(S, Chosen, std::move(Asked)));
    return std::vector{std::move(Judged)};
  }

  Expected<ExitCode> judge(const Session &S) {
    KASSAY_LET(Results, results(S));
    return conclude(Results, Chosen.catalog());
  }

  Expected<ExitCode> conclude(ArrayRef<Result> Results,
                              ArrayRef<CheckPage> Catalog) {
    ExitCode Status = Clean;
    for (const Result &R : Results) {
      // An analysis that fails with nothing against the file has crashed.
      bool IsOurFault = R.Run ? R.Run->Outcome.isOurFault()
                              : llvm::any_of(R.Findings, [](const Finding &F) {
                                  return F.Check == finding::Unanalyzed &&
                                         F.Level == Severity::Warning;
                                });
      if (!R.isClean())
        Status = std::max(Status, IsOurFault ? Broken : Rejected);
    }
    KASSAY_TRY(Out.write(Results,
                         {Line.Arguments, Status, Catalog, Chosen.notices()}));
    return Status;
  }

  /// The paths that a question is about.
  Expected<std::vector<std::string>> subjects() const {
    std::vector<std::string> Paths;
    KASSAY_TRY(addPaths(Line.Paths, Paths));
    return Paths.empty() ? std::vector<std::string>{"."} : Paths;
  }

  /// With no policy named, what is not Python is taken for an ordinary source.
  Expected<Config> effectiveKeys() {
    KASSAY_LET(Paths, subjects());
    bool IsOrdinary = !Chosen.trusted().Rules && Chosen.Problem.empty() &&
                      !StringRef(Paths.front()).ends_with(".py");
    return Chosen.forFile(Paths.front(), Chosen.asksForLint() || IsOrdinary);
  }

  Error dumpConfig() {
    KASSAY_LET(Keys, effectiveKeys());
    Keys.print(llvm::outs());
    return Error::success();
  }

  Error listChecks() {
    KASSAY_LET(Keys, effectiveKeys());
    Keys.Checks.insert(Keys.Checks.begin(), "*");
    std::vector<CheckPage> Enabled = Chosen.catalog();
    std::erase_if(Enabled, [&](const CheckPage &Page) {
      StringRef Name = Page.Name;
      return (judgesConduct(Name) && Chosen.asksForLint()) ||
             (Page.Optional && !globsSelect(Keys.Checks, Name));
    });
    format().print(llvm::outs(), Enabled);
    return Error::success();
  }

  Error explain() const {
    KASSAY_LET(Page, findPage(Chosen.catalog(), Line.Explain));
    if (Page.Text.empty())
      return fail("the page of '{0}' is not installed", Page.Name);
    if (Line.Output == OutputFormat::Text)
      llvm::outs() << Page.Text;
    else
      format().print(llvm::outs(), Page);
    return Error::success();
  }

  Expected<ExitCode> verifyConfig(ArrayRef<CheckPage> Catalog,
                                  const Config &Keys) const {
    KASSAY_LET(Paths, subjects());
    bool Trusted = !Line.ConfigFile.empty();
    std::vector<std::string> Files;
    for (const std::string &Path : Paths)
      if (auto File = Trusted ? Line.ConfigFile.getValue() : Config::find(Path);
          File && !llvm::is_contained(Files, *File))
        Files.push_back(*File);

    std::vector<std::string> Faults;
    auto Collect = [&](Expected<std::vector<std::string>> Found) {
      if (Found)
        llvm::append_range(Faults, *Found);
      else
        Faults.push_back(toString(Found.takeError()));
    };
    Collect(Keys.verify(Catalog, ""));
    for (const std::string &File : Files) {
      Expected<Config> Loaded = Config::load(File, Trusted);
      Collect(Loaded ? Loaded->verify(Catalog, File) : Loaded.takeError());
    }
    llvm::for_each(Faults, printError);
    if (!Faults.empty())
      return Rejected;
    for (const std::string &File : Files)
      llvm::outs() << printable(File) << ": no errors\n";
    if (Files.empty())
      llvm::outs() << "no .kassay file was found\n";
    return Clean;
  }

  const CommandLine &Line;
  Outputs Out{Line, Installation::resourcesOf(executable())};
};

} // namespace

ExitCode perform(const CommandLine &Line) {
  Actions Command(Line);
  Expected<ExitCode> Status = Command.run();
  llvm::outs().flush();
  llvm::for_each(Command.Chosen.notices(), printWarning);
  if (std::error_code Lost = llvm::outs().error()) {
    llvm::outs().clear_error();
    Status = joinErrors(Status.takeError(),
                        fail("cannot write the output: {0}", Lost.message()));
  }
  if (Status)
    return *Status;
  printError(toString(Status.takeError()));
  return Broken;
}

} // namespace kassay
