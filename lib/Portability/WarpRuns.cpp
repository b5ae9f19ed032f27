#include "Parts.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"
#include "kassay/Support/Process.h"
#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

namespace kassay::portability {

using namespace emulator;

namespace {
struct Reply : Compared {
  static constexpr const char *Type = "compared";
};
} // namespace

Expected<std::string> WarpRuns::library(Version Of, unsigned Width) {
  if (auto Known = Libraries.find({Of, Width}); Known != Libraries.end())
    return Known->second;
  if (!Cpu)
    KASSAY_TRY(Cpu.emplace().addLibrary(
        runtimeLibrary(Of.In->Shop->Frontend.Machine)));
  Cpu->WarpWidth = Width;
  std::string Path = format("{0}/warp-{1}.so", Scratch, Libraries.size());
  KASSAY_TRY(buildAlone(*Of.In->Shop, *Of, *Cpu, Path));
  return Libraries[{Of, Width}] = Path;
}

/// Scattered stores would take the memory that the analysis needs.
static void endIfGreedy() {
  constexpr long MaxGrowthKiB = 1 << 20;
  auto Used = [] {
    rusage Usage = {};
    ::getrusage(RUSAGE_SELF, &Usage);
    return Usage.ru_maxrss;
  };
  ::prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  std::thread([Used, Most = Used() + MaxGrowthKiB] {
    while (Used() < Most)
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    ::_exit(ExitStatus::OverMemoryLimit);
  }).detach();
}

static Expected<Reply> runHere(ArrayRef<std::string> Paths,
                               Comparison Request) {
  endIfGreedy();
  void *Library = nullptr;
  for (auto [Path, Run] :
       llvm::zip(Paths, std::array{&Request.Native, &Request.Ported})) {
    Library = ::dlopen(Path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!Library)
      return fail("{0}", ::dlerror());
    Run->Stub =
        reinterpret_cast<uint64_t (*)()>(::dlsym(Library, AloneEntry))();
  }
  auto *Compare = reinterpret_cast<const char *(*)(const char *)>(
      ::dlsym(Library, "kassayCompareWarps"));
  return decodeText<Reply>(Compare(printJSON(encode(Request)).c_str()));
}

Compared WarpRuns::compare(Version Native, Version Ported, Comparison Request) {
  Clock::time_point Start = Clock::now();
  auto Attempt = [&]() -> Expected<Reply> {
    if (SecondsLeft <= 0)
      return fail("the time for runs is spent");
    KASSAY_LET(First, library(Native, Request.Native.WarpWidth));
    KASSAY_LET(Second, library(Ported, Request.Ported.WarpWidth));
    KASSAY_LET(Ends, Channel::createPair());
    pid_t Pid = ::fork();
    if (Pid < 0)
      return systemError("cannot start a run");
    if (Pid == 0) {
      // It must not speak for the analysis.
      ::dup2(Ends.second.descriptor(), Process::FirstDescriptor);
      ::closefrom(Process::FirstDescriptor + 1);
      Channel Line{Descriptor(Process::FirstDescriptor)};
      Expected<Reply> Seen = runHere({First, Second}, Request);
      ::_exit(llvm::errorToBool(Line.send(
          Seen ? *Seen
               : Reply{{Likeness::Undecided, toString(Seen.takeError())}})));
    }
    Process Child(Pid);
    Ends.second.close();
    Expected<Reply> Received = Ends.first.receive<Reply>(after(SecondsLeft));
    if (!Received) {
      consumeError(Received.takeError());
      return fail("the run {0}", Child.wait(after(0.1)).describe());
    }
    return Received;
  };
  Expected<Reply> Result = Attempt();
  SecondsLeft -= secondsSince(Start);
  if (!Result)
    return {Likeness::Undecided, toString(Result.takeError())};
  constexpr size_t MaxText = 300;
  return {Result->Is, Result->Detail.substr(0, MaxText)};
}

} // namespace kassay::portability
