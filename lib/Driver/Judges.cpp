#include "Judges.h"
#include "Solutions.h"
#include "Station.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/thread.h"
#include <deque>
#include <latch>

namespace kassay {
namespace {

/// A lane keeps to one station. There are more lanes than places, so that some
/// check and build while others run.
class LocalJudges : public Judges {
public:
  LocalJudges(const Session &S, Settings &Chosen) : S(S), Chosen(Chosen) {}

  Error open(const PoolOptions &Options) {
    constexpr unsigned PlacesOnGpu = 3;
    KASSAY_LET(Names, nameDevices(Options.Devices));
    for (const std::string &Name : Names) {
      KASSAY_TRY(Stations.emplace_back(S, Name).open());
      Models.insert(Stations.back().Device.Name);
      Kind = Stations.front().Device.Kind;
      if (Stations.back().Device.Kind != Kind)
        return fail("--device names devices of different kinds");
    }
    Device = Stations.front().Device;
    unsigned Cores = llvm::hardware_concurrency().compute_thread_count();
    unsigned Count = Stations.size(), Places = Options.AtOnce;
    // The CPU device has threads of its own.
    if (Kind == "cpu")
      Lanes = Cores / 2 + 1;
    else
      Lanes = std::clamp(Cores, Count,
                         2 * Count * (Places = Places ? Places : PlacesOnGpu));
    Lanes = Options.Jobs ? std::max(Options.Jobs, Count) : Lanes;
    for (Station &Each : Stations)
      Each.Places = Places ? Places : Lanes;
    return Error::success();
  }

private:
  Expected<std::vector<std::string>>
  nameDevices(std::vector<std::string> Asked) const {
    if (Asked.empty())
      Asked.emplace_back();
    if (Asked != std::vector<std::string>{"all"})
      return Asked;
    for (Asked.clear();; Asked.push_back(format("cuda:{0}", Asked.size()))) {
      KASSAY_LET(Environment, environmentFor(format("cuda:{0}", Asked.size())));
      if (Error Absent = S.probeGpu(Environment).takeError()) {
        std::string Why = toString(std::move(Absent));
        if (Asked.empty())
          return fail("--device all finds no GPU: {0}", Why);
        return Asked;
      }
    }
  }

  Expected<Result> judgeOnce(unsigned Lane,
                             const EvalRequest &Request) override {
    Station &At = Stations[Lane % Stations.size()];
    EvalRequest Placed = Request;
    Placed.Device = At.Name;
    return evaluate(S, Chosen, std::move(Placed), &At);
  }

  const Session &S;
  Settings &Chosen;
  std::deque<Station> Stations;
};

} // namespace

Expected<std::unique_ptr<Judges>>
Judges::open(const Session &S, Settings &Chosen, const PoolOptions &Options) {
  constexpr unsigned MaxJobs = 1024;
  if (Options.Jobs > MaxJobs || Options.AtOnce > MaxJobs)
    return fail("-j and --at-once go up to {0}", MaxJobs);
  if (!Options.Ray.empty())
    return openCluster(S, Options);
  auto Local = std::make_unique<LocalJudges>(S, Chosen);
  KASSAY_TRY(Local->open(Options));
  return Local;
}

void Judges::inThreads(unsigned Count,
                       llvm::function_ref<void(unsigned)> Serve) {
  // A child dies with the thread that started it, and other lanes may need it.
  std::latch Done(Count);
  std::vector<llvm::thread> Threads;
  Threads.reserve(Count);
  for (unsigned Lane = 0; Lane < Count; ++Lane)
    Threads.emplace_back([&, Lane] {
      Serve(Lane);
      Done.arrive_and_wait();
    });
  for (llvm::thread &Each : Threads)
    Each.join();
}

Expected<Result> Judges::judge(unsigned Lane, EvalRequest Request) {
  KASSAY_LET(First, judgeOnce(Lane, Request));
  const Evaluation &Run = *First.Run;
  bool MayBeSpoilt =
      (Run.Outcome.Cause && Run.Outcome.Cause->RetryMayHelp) ||
      (Lanes > 1 && !Run.Device.isCpu() &&
       (Run.LackedMemory || (Run.Seen.Timed && Run.Seen.Timed->Contended)));
  if (!MayBeSpoilt || std::exchange(Request.Alone, true))
    return std::move(First);
  return judgeOnce(Lane, Request);
}

RunResult Judges::verdictOn(unsigned Lane, const EvalRequest &Request) {
  Expected<Result> Judged = judge(Lane, Request);
  if (Judged)
    return std::move(*Judged);
  RunResult Failed;
  Failed.Path = Request.Submission;
  Failed.State = Status::Failed;
  bool IsTheirs = Judged.errorIsA<BadSolution>();
  std::string Why = toString(Judged.takeError());
  *Failed.Run = {.Outcome = IsTheirs
                                ? Ruling{Verdict::CompileError, Why}
                                : Ruling::inconclusive(Culprit::Kassay, Why,
                                                       /*RetryMayHelp=*/true),
                 .Problem = Request.Problem,
                 .Under = Request.Under,
                 .Device = {Kind}};
  return Failed;
}

} // namespace kassay
