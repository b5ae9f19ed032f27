#include "Paths.h"
#include "kassay/Driver/Operators.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace fs = llvm::sys::fs;

namespace kassay {

static Error makeAbsolute(std::string &Path) {
  if (Path.empty())
    return Error::success();
  // readFile says what it is instead.
  if (!fs::is_regular_file(Path))
    return readFile(Path).takeError();
  if (!json::isUTF8(Path))
    return fail("the name of {0} is not UTF-8", json::fixUTF8(Path));
  Path = absolutePath(Path);
  return Error::success();
}

static Expected<AnalysisJob> makeJob(StringRef Path,
                                     const CheckOptions &Options) {
  AnalysisJob Job = {Path.str(), Options};
  if (Path.empty())
    return fail("the submission's path is empty");
  for (std::string *File :
       {&Job.Path, &Job.Options.Problem, &Job.Options.Adapter})
    KASSAY_TRY(makeAbsolute(*File));
  if (!Options.Adapter.empty() && !isNativeFile(Path))
    return fail("--adapter is for a C++ or CUDA file, and {0} is not one",
                Path);
  for (const std::string &Override : Options.Overrides)
    if (Options.Problem.empty() || !StringRef(Override).contains('='))
      return fail("--set takes NAME=VALUE, for a global of the --problem");
  if (Job.Options.Entry.empty())
    Job.Options.Entry =
        fs::equivalent(Path, Options.Problem) ? "Model" : "ModelNew";
  return Job;
}

static void showAsTyped(Result &R, const std::string &Folder,
                        const std::string &Shown) {
  std::string Absolute = Folder + "/";
  auto Respell = [&](std::string &Text) {
    for (size_t At = 0; Absolute.size() > 2 &&
                        (At = Text.find(Absolute, At)) != std::string::npos;) {
      // The same names may come again further down a path.
      if (At && (llvm::isAlnum(Text[At - 1]) ||
                 StringRef("_-./").contains(Text[At - 1]))) {
        ++At;
        continue;
      }
      Text.replace(At, Absolute.size(), Shown);
      At += Shown.size();
    }
  };
  auto RespellTargets = [&](std::vector<TargetFit> &Row) {
    for (TargetFit &Cell : Row)
      if (Cell.Why)
        Respell(Cell.Why->Where.Path);
  };
  auto RespellFinding = [&](Finding &F) {
    Respell(F.Where.Path);
    Respell(F.Message);
    for (Note &N : F.Notes)
      Respell(N.Where.Path);
  };
  llvm::for_each(R.Findings, RespellFinding);
  RespellTargets(R.Targets);
  for (KernelResult &K : R.Kernels) {
    RespellTargets(K.Targets);
    Respell(K.Where.Path);
    for (KernelLaunch &L : K.Launches)
      Respell(L.Where.Path);
    for (std::optional<Note> *Why : {&K.BoundsReason, &K.RacesReason})
      if (*Why)
        Respell((*Why)->Where.Path);
  }
  if (!R.Run)
    return;
  Respell(R.Run->Outcome.Reason);
  if (R.Run->Operator)
    for (CaseResult &Case : R.Run->Operator->Cases)
      Respell(Case.Reason);
  if (!R.Run->Seen.Profiled)
    return;
  Profile &P = *R.Run->Seen.Profiled;
  llvm::for_each(P.Ranked, RespellFinding);
  for (LineProfile &Line : P.Submission.Lines)
    Respell(Line.Where.Path);
  for (WarpPattern &Seen : P.Patterns)
    Respell(Seen.Where.Path);
  for (auto &[Path, Text] : std::exchange(P.Sources, {})) {
    std::string Name = Path;
    Respell(Name);
    P.Sources[Name] = std::move(Text);
  }
}

Expected<PosedJob> pose(const Session &S, StringRef Path,
                        CheckOptions Options) {
  PosedJob Posed = {.Typed = Path.str()};
  std::string File = Path.str();
  if (namesOperator(Options.Problem)) {
    if (!Options.Overrides.empty() || !Options.Adapter.empty() ||
        Options.Cast != Precision::Declared)
      return fail("an operator takes no --set, --adapter or --precision");
    KASSAY_LET(Operator, findOperator(S, std::exchange(Options.Problem, "")));
    Options.Called = {Operator.Functions, Options.Entry};
    if (Path.ends_with(".json")) {
      KASSAY_LET(Unpacked, Solution::unpack(Path));
      File = Unpacked.File;
      Options.Called.Main = Unpacked.Function;
      Options.Called.Destinations = Unpacked.TakesDestinations;
      Posed.Unpacked.emplace(std::move(Unpacked));
    }
    Options.Rules = Options.Rules.value_or(Operator.Rules);
    Options.Operator = std::move(Operator);
  }
  KASSAY_TRY(makeJob(File, Options).moveInto(Posed.Job));
  return std::move(Posed);
}

void PosedJob::show(Result &R) const {
  showAsTyped(R, Unpacked ? Unpacked->Folder : parentPath(absolutePath(Typed)),
              Unpacked ? Typed + "/" : Typed.substr(0, Typed.rfind('/') + 1));
  R.Path = Typed;
  if (Unpacked && R.Run)
    R.Run->Operator->Solution = Unpacked->Name;
}

} // namespace kassay
