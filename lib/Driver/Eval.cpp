// One evaluation. Importing torch is its longest step, so that starts first,
// and the submission is checked and built meanwhile.

#include "Baselines.h"
#include "Builds.h"
#include "CaseVerdicts.h"
#include "OnCpu.h"
#include "OtherDevices.h"
#include "Paths.h"
#include "Profiling.h"
#include "RecordedProofs.h"
#include "Sanitizer.h"
#include "Station.h"
#include "Verdict.h"
#include "kassay/Driver/Commands.h"
#include "kassay/Driver/Operators.h"
#include "kassay/Project/Suppression.h"
#include "kassay/Runtime/GpuTurn.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include <unistd.h>

namespace kassay {

static Expected<uint64_t> chooseSeed(const EvalRequest &Options) {
  constexpr uint64_t UpstreamSeed = 42;
  if (Options.Seed || Options.ExactSeeds ||
      Options.Under == Protocol::KernelBench)
    return Options.Seed.value_or(UpstreamSeed);
  return drawSeed();
}

namespace {

class Evaluator {
public:
  Evaluator(const Session &S, const EvalRequest &Options, AnalysisJob Job,
            Station *Warm, Precautions &Careful, Deadline &Until)
      : S(S), Options(Options), Job(std::move(Job)), Warm(Warm), Until(Until),
        Careful(Careful) {}

  Expected<Result> run() {
    KASSAY_TRY(OtherDevice::choose(S.Machine, Options.Device).moveInto(Other));
    KASSAY_LET(Environment, Other ? cleanEnvironment(Other->Variables)
                                  : environmentFor(Options.Device));
    KASSAY_LET(Seed, chooseSeed(Options));
    Evaluation Run = {.Problem = Options.Problem,
                      .Under = Options.Under,
                      .Cast = Job.Options.Cast,
                      .Seed = Seed,
                      .TorchVersion = S.Machine.TorchVersion,
                      .Overrides = Job.Options.Overrides,
                      .Inputs = Options.Inputs.value_or(Variation::Declared)};

    if (Options.Profiling)
      KASSAY_TRY(Profiler.emplace(S).prepare(*Options.Profiling));
    KASSAY_TRY(S.torchLibrary().moveInto(TorchLibrary));
    KASSAY_LET(Scratch, TemporaryDirectory::create());
    if (!Warm) {
      KASSAY_LET(Started, Server::start(S, TorchLibrary, Environment));
      Python.emplace(std::move(Started));
    }
    std::optional<Ruling> Early = findDevice(Run.Device, Environment);
    mark("device found");
    if (!Run.Device.isCpu() && Options.WarpWidth)
      return fail("--warp-width takes --device cpu");
    // torch.compile would write kernels for the GPU that is not there.
    if (Run.Device.isCpu() && Options.Baseline != BaselineKind::Compile)
      KASSAY_TRY(
          Emulation::load(S.Machine.Resources, Options.WarpWidth.value_or(32))
              .moveInto(Emulated));
    if (const std::optional<OperatorSpec> &Operator = Job.Options.Operator)
      KASSAY_TRY(chooseCases(*Operator, Options.Cases, Run.Device)
                     .moveInto(Run.Operator));
    if (Python)
      Python->open(/*Several=*/Emulated.has_value());
    // Machines may share a cache.
    if (!Run.Device.isCpu())
      TurnFiles =
          joinPath(S.Store.directory(),
                   "turns-" + contentKey({Run.Device.Name, Run.Device.Uuid}));

    Job.Profiles = Profiler.has_value();
    Job.Architecture = Run.Device.Architecture;
    if (Options.Builder != Compiler::Nvcc && !Other)
      Job.Build = {S.Store.directory(), TorchLibrary,
                   Emulated ? std::optional(Emulated->WarpWidth)
                            : std::nullopt};
    KASSAY_TRY(S.analyze(Job, "", Until).moveInto(Read));
    mark("checked and built");
    Result &R = Read.Checked;
    R.Run = std::move(Run);
    R.Allow = Job.Options.Allow;
    R.Forbid = Job.Options.Forbid;
    applyNoLint(R);
    deferToNvcc();

    if (Clock::now() >= Until)
      Early = pastDeadline();
    else if (Read.BrokenProblem)
      Early = Ruling::inconclusive(Culprit::Problem,
                                   "the problem fails: " + *Read.BrokenProblem);
    else if (std::optional<Ruling> Static = ruleBeforeRun(R);
             Static && (!Early || Static->Value != Verdict::Inconclusive))
      Early = Static;
    if (!Early && R.Run->Operator && casesToRun(*R.Run->Operator).empty())
      Early = Ruling::inconclusive(
          Culprit::Machine,
          "it takes a GPU: every case is too large for the CPU");
    if (Early) {
      R.Run->Outcome = *Early;
      for (const BuiltExtension &Built : Read.Built)
        if (!Built.Record.Fallback)
          R.Run->Builds.push_back(Built.Record);
    } else {
      KASSAY_TRY(play(Scratch, Environment));
    }
    if (Python)
      R.Run->Output = Python->stop();
    if (R.Run->Operator)
      skipUnreached(*R.Run->Operator);
    mark("ended");
    mergeMilestones(R.Run->Seen.Milestones);
    return std::move(R);
  }

private:
  void mark(StringRef Name) {
    Milestones.push_back({Name.str(), secondsSince(Clock::time_point())});
  }

  void mergeMilestones(std::vector<Milestone> &All) const {
    llvm::append_range(All, Milestones);
    llvm::sort(All, [](const Milestone &A, const Milestone &B) {
      return A.Seconds < B.Seconds;
    });
    for (Milestone &M : All)
      M.Seconds -=
          std::chrono::duration<double>(Start.time_since_epoch()).count();
  }

  /// A ruling if the GPU that was asked for is not there.
  std::optional<Ruling>
  findDevice(DeviceInfo &Into, const std::vector<std::string> &Environment) {
    if (Warm)
      Into = Warm->Device;
    else if (Other)
      Into = Other->describe();
    else if (Error Absent =
                 S.findDevice(Options.Device, Environment).moveInto(Into))
      return Ruling::inconclusive(Culprit::Machine,
                                  toString(std::move(Absent)));
    return std::nullopt;
  }

  /// Whoever asks for nvcc wants its word on what builds, not Clang's.
  void deferToNvcc() {
    if (Options.Builder != Compiler::Nvcc)
      return;
    for (Finding &F : Read.Checked.Findings)
      if (llvm::is_contained<std::initializer_list<StringRef>>(
              {finding::Compile, finding::Link, finding::Flags,
               finding::Dependency},
              F.Check))
        F.Level = Severity::Warning;
  }

  Expected<SandboxPolicy> prepareSandbox(const TemporaryDirectory &Scratch,
                                         StringRef Libraries) const {
    SandboxPolicy Sandbox = {.Readable = S.readablePaths(Job),
                             .Home = parentPath(Job.Path),
                             .Gpu = Read.Checked.Run->Device.isCuda(),
                             .MemoryBytes = Options.MemoryBytes};
    Sandbox.Readable.push_back(Libraries.str());
    if (Other) {
      Sandbox.DeviceFiles = Other->Files;
      llvm::append_range(Sandbox.Readable, Other->Folders);
    }
    if (!Sandbox.MemoryBytes)
      Sandbox.MemoryBytes =
          ::sysconf(_SC_PHYS_PAGES) / 4 * 3 * ::sysconf(_SC_PAGESIZE);
    KASSAY_TRY(Scratch.makeChild("player").moveInto(Sandbox.Scratch));
    // It works in its scratch folder, and expects its own files there.
    std::string Directory = parentPath(Job.Path) + "/";
    for (StringRef File : Read.FilesRead)
      if (StringRef Name = File; Name.consume_front(Directory) &&
                                 !Name.contains("..") &&
                                 llvm::sys::fs::exists(File))
        std::ignore = llvm::sys::fs::create_link(
            joinPath(Directory, Name.split('/').first),
            joinPath(Sandbox.Scratch, Name.split('/').first));
    return Sandbox;
  }

  /// Whether it has kernels that nothing here could run.
  bool lacksGpuFor(const Builds &Extensions) const {
    const Result &R = Read.Checked;
    return R.Run->Device.isCpu() &&
           (!R.Kernels.empty() || Extensions.HasUnforeseenKernels) &&
           (!Emulated || llvm::any_of(R.Run->Builds, [](const BuildRecord &B) {
             return B.By == Compiler::Nvcc;
           }));
  }

  Error proveLaunches(const Trace &Recorded, const Builds &Extensions,
                      StringRef Scratch) {
    if (Recorded.Launches.empty())
      return Error::success();
    AnalysisJob Again = Job;
    Again.Build.reset();
    Again.Profiles = false;
    Again.Recorded = Recorded;
    KASSAY_TRY(proveRecorded(S, Again, Scratch, Until, Read.Checked));
    for (const ExtensionSpec &Spec : Extensions.Unforeseen) {
      Again.Requested = Spec;
      KASSAY_TRY(proveRecorded(S, Again, Scratch, Until, Read.Checked));
    }
    mark("launches proved");
    return Error::success();
  }

  /// Waiting for the place counts against no deadline.
  Error enterStation() {
    Clock::time_point Asked = Clock::now();
    Place.emplace(*Warm, Options.Alone);
    KASSAY_LET(Forked, Warm->fork());
    Python.emplace(std::move(Forked));
    postpone(Until, Asked);
    return Emulated ? Error::success() : Python->renew();
  }

  Error play(const TemporaryDirectory &Scratch,
             const std::vector<std::string> &Environment) {
    if (Warm)
      KASSAY_TRY(enterStation());
    Result &R = Read.Checked;
    const Evaluation &Run = *R.Run;
    bool Upstream = Run.Under == Protocol::KernelBench,
         Native = isNativeFile(Job.Path);
    ProblemOptions Problem = {Job.Options.Problem,
                              Job.Options.Overrides,
                              Run.Device,
                              Run.Cast,
                              Job.Options.Layers,
                              Options.ExactSeeds,
                              Upstream || Options.ExactSeeds
                                  ? Run.Seed
                                  : deriveSeed(Run.Seed, "weights")};
    Problem.Emulated = Emulated;
    Problem.Inputs = Run.Inputs;
    if (const std::optional<OperatorSpec> &Operator = Job.Options.Operator)
      std::tie(Problem.Path, Problem.Operator) =
          std::tie(Operator->Path, Operator->Name);
    KASSAY_LET(Libraries, Scratch.makeChild("built"));
    KASSAY_LET(Sandbox, prepareSandbox(Scratch, Libraries));
    KASSAY_LET(Limits, LaunchLimits::load(S.Machine.Resources));
    KASSAY_LET(Permitted, Permissions::make(R.Rules, R.Allow, R.Forbid));
    BaselineCache Baselines(S, Problem);
    RefereeJob Refereeing = {Problem,
                             Run.Under,
                             Run.Seed,
                             Options.Trials.value_or(Run.Operator ? 2
                                                     : Upstream   ? 5
                                                                  : 3),
                             Options.Tolerance,
                             Options.TimeoutSeconds,
                             Options.Time,
                             Options.Count,
                             R.Rules != Policy::Lint,
                             Options.Baseline,
                             Baselines.find(Options.Baseline).has_value(),
                             Careful,
                             TurnFiles,
                             !Upstream && !Other && hasOpenProofs(R)};
    Refereeing.Hurried = Options.Hurried;
    if (Run.Operator)
      Refereeing.Cases = casesToRun(*Run.Operator);
    if (Profiler)
      Profiler->plan(Refereeing, Read);
    SubmissionOptions Submission = {
        Job.Path,
        Native ? Read.ModuleName.value_or("submission") : Job.Options.Entry,
        Native,
        Job.Options.Adapter,
        Job.Options.Called,
        Read.Unfenced};
    // nvcc's code would need a GPU.
    Builds Extensions(S, Job,
                      Emulated && Options.Builder == Compiler::Auto &&
                              !R.Kernels.empty()
                          ? Compiler::Fast
                          : Options.Builder,
                      Libraries, Sandbox.Scratch, std::move(Read.Built), R);
    bool IsProblemLate = false;
    auto Play = [&](const RefereeJob &Given) {
      // A slow build must not leave the problem too little, and so excuse
      // itself.
      bool HasTime = Until > after(Options.DeadlineSeconds.value_or(0) / 2);
      Python->send(Given);
      Python->send(PlayerJob{Submission, Sandbox, Options.AllowUnconfined});
      Expected<RefereeReport> Report = Python->wait(
          [&](const ExtensionSpec &Spec) {
            return Extensions.serve(Spec, Until);
          },
          Until);
      IsProblemLate |=
          HasTime && Clock::now() >= Until && !Python->reachedSubmission();
      return Report;
    };
    auto OnCpu = [&] {
      bool HasKernels = !R.Kernels.empty() || R.State != Status::Analyzed;
      // These calls are neither checked nor reported.
      Refereeing.Time &= !Upstream || R.Kernels.empty();
      // The emulator checks each access of a kernel.
      Refereeing.Guard &= R.Kernels.empty();
      return judgeOnCpu(
          Refereeing, {Options.CpuBudget, Sandbox.MemoryBytes, HasKernels}, R,
          [&](const RefereeJob &Given) -> Expected<RefereeReport> {
            if (Clock::now() >= Until)
              return RefereeReport{pastDeadline()};
            KASSAY_TRY(Python->renew());
            Extensions.forgetRun();
            return Play(Given);
          });
    };
    KASSAY_LET(Report, Emulated ? OnCpu() : Play(Refereeing));
    if (IsProblemLate)
      Report.Outcome = Ruling::inconclusive(
          Culprit::Problem,
          "the deadline passed before the reference had made its first call");
    // On the CPU, a run that was cut short would count as saying nothing.
    else if (Clock::now() >= Until && Report.Outcome.Cause)
      Report.Outcome = pastDeadline();
    R.Run->LackedMemory = Report.Failure == FailureKind::OutOfMemory;
    if (Extensions.Refused && Other)
      Report.Outcome =
          Ruling::inconclusive(Culprit::Machine, *Extensions.Refused);
    else if (Extensions.Refused && Options.Builder == Compiler::Fast)
      Report.Outcome = Ruling::inconclusive(
          Culprit::Kassay,
          "--compiler fast cannot build it: " + *Extensions.Refused);
    else if (Extensions.Refused)
      Report.Outcome = Ruling::inconclusive(
          Culprit::Machine, "it takes nvcc and a GPU: " + *Extensions.Refused);
    bool Lacks = Report.Outcome.Value != Verdict::CompileError &&
                 lacksGpuFor(Extensions);
    if (Lacks)
      Report.Outcome = Ruling::inconclusive(
          Culprit::Machine,
          format("it takes a GPU: the CPU device runs no kernel {0}",
                 Emulated ? "that nvcc built" : "under --baseline compile"));
    if (Extensions.Refused || Lacks)
      Report.Seen.Upstream.reset();
    Careful = Report.Careful;
    if (Report.Seen.Timed && !Upstream && !Run.Operator &&
        Report.Outcome.Value == Verdict::Pass)
      Baselines.apply(*Report.Seen.Timed, Options.Baseline);
    // The device is free from here on.
    R.Run->Output = Python->stop();
    if (Options.Sanitizers.empty())
      Place.reset();
    KASSAY_TRY(proveLaunches(Report.Guarded, Extensions, Sandbox.Scratch));
    // Outlasting the prover must earn nothing.
    if (!Report.Guarded.Launches.empty() && Clock::now() >= Until)
      Report.Outcome = pastDeadline();
    if (!Options.Sanitizers.empty() && !Other &&
        Report.Outcome.Value != Verdict::CompileError &&
        Report.Outcome.Value != Verdict::Inconclusive) {
      // A kernel runs up to a hundred times slower there.
      constexpr double Allowance = 5;
      Problem.Confined = true;
      Problem.Emulated.reset();
      GpuTurn Turn(TurnFiles);
      Turn.share();
      sanitize(S,
               {Options.Sanitizers,
                {Problem,
                 Submission,
                 Extensions.Replies,
                 {},
                 {Run.Seed},
                 Sandbox,
                 Options.AllowUnconfined,
                 /*UsesCudnn=*/true,
                 casesToSanitize(Report)},
                Environment,
                TorchLibrary,
                Allowance * Options.TimeoutSeconds},
               R);
      mark("sanitized");
    }
    if (Profiler)
      Profiler->complete(Report, R);
    ruleAfterRun(R, std::move(Report), Read.Launches, Limits, Permitted);
    if (Profiler)
      Profiler->interpret(R);
    return Error::success();
  }

  const Session &S;
  const EvalRequest &Options;
  AnalysisJob Job;
  Station *Warm;
  std::optional<Station::Place> Place;
  std::optional<Server> Python;
  Deadline &Until;
  std::string TorchLibrary, TurnFiles;
  Precautions &Careful;
  Analysis Read;
  std::optional<Emulation> Emulated;
  std::optional<OtherDevice> Other;
  std::optional<Profiling> Profiler;
  Clock::time_point Start = Clock::now();
  std::vector<Milestone> Milestones;
};

} // namespace

/// In an analysis of its own, since one for other chips excuses what does not
/// build for this one.
static Error addTargets(const Session &S, AnalysisJob Job,
                        ArrayRef<std::string> Names, Result &Into) {
  KASSAY_TRY(loadTargets(S.Machine.Resources, Names).moveInto(Job.Targets));
  Job.TargetsAreNamed = true;
  Job.Options.Checks = "-*";
  KASSAY_LET(Done, S.analyze(Job));
  Into.Targets = std::move(Done.Checked.Targets);
  return Error::success();
}

Expected<Result> evaluate(const Session &S, Settings &Chosen,
                          EvalRequest Request, Station *Warm) {
  if (Request.Problem.empty())
    return fail("{0} needs --problem",
                Request.Profiling ? "a profile" : "eval");
  KASSAY_TRY(Request.adopt(Chosen.Book));
  KASSAY_TRY(validate(Request));
  KASSAY_LET(Keys, Chosen.forFile(Request.Submission, Chosen.asksForLint()));
  Keys.overlay(Request.Keys);
  if (!Keys.Cast && Request.Under == Protocol::KernelBench &&
      !namesOperator(Request.Problem))
    Keys.Cast = Precision::FP32;
  // A submission is built with the flags that it asks for, and no others.
  Keys.Flags.clear();
  CheckOptions Options = Chosen.options(Keys);
  Options.Problem = Request.Problem;
  Options.Overrides = Request.Overrides;
  KASSAY_TRY(S.Machine.requireHeaders());
  KASSAY_LET(Posed, pose(S, Request.Submission, Options));
  const AnalysisJob &Job = Posed.Job;
  if (Job.Options.Operator
          ? Request.Baseline != BaselineKind::Eager || Request.ExactSeeds
          : !Request.Cases.empty())
    return fail(Job.Options.Operator
                    ? "an operator takes neither --baseline nor --exact-seeds"
                    : "--cases is for an operator");
  // What is made once for a machine counts against no deadline.
  if (Request.DeadlineSeconds)
    KASSAY_TRY(S.torchLibrary().takeError());
  Deadline Until =
      Request.DeadlineSeconds ? after(*Request.DeadlineSeconds) : Never;
  // Precautions are only ever added, so this ends.
  for (Precautions Careful;;) {
    Precautions Before = Careful;
    KASSAY_LET(Judged, Evaluator(S, Request, Job, Warm, Careful, Until).run());
    if (Careful == Before) {
      if (!Request.Keys.Targets.empty())
        KASSAY_TRY(addTargets(S, Job, Request.Keys.Targets, Judged));
      Posed.show(Judged);
      return std::move(Judged);
    }
  }
}

} // namespace kassay
