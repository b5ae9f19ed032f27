#include "Paths.h"
#include "kassay/Driver/Commands.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/ThreadPool.h"

namespace fs = llvm::sys::fs;

namespace kassay {

static Expected<std::vector<std::string>> expand(ArrayRef<std::string> Paths) {
  std::vector<std::string> Files;
  for (const std::string &Path : Paths) {
    if (!fs::is_directory(Path)) {
      Files.push_back(Path);
      continue;
    }
    std::vector<std::string> Found;
    std::error_code EC;
    for (fs::recursive_directory_iterator
             I(Path, EC, /*follow_symlinks=*/false),
         End;
         I != End && !EC; I.increment(EC)) {
      StringRef Name = llvm::sys::path::filename(I->path());
      if (Name.starts_with("."))
        I.no_push();
      else if ((Name.ends_with(".py") || Name.ends_with(".cu")) &&
               fs::is_regular_file(I->path()))
        Found.push_back(I->path());
    }
    if (EC)
      return fail("cannot list {0}: {1}", Path, EC.message());
    if (Found.empty())
      return fail("{0} holds no .py or .cu file", Path);
    llvm::sort(Found);
    llvm::append_range(Files, Found);
  }
  return Files;
}

Expected<std::vector<Result>> check(const Session &S,
                                    ArrayRef<std::string> Paths,
                                    const CheckOptions &Options,
                                    unsigned Jobs) {
  KASSAY_LET(Files, expand(Paths));
  std::vector<AnalysisJob> Work;
  for (const std::string &File : Files)
    KASSAY_TRY(makeJob(File, Options).moveInto(Work.emplace_back()));
  KASSAY_TRY(S.Machine.requireHeaders());

  std::vector<Result> Results(Files.size());
  std::mutex Lock;
  std::optional<std::string> Fault;
  llvm::DefaultThreadPool Pool(llvm::hardware_concurrency(Jobs));
  for (size_t I = 0; I < Files.size(); ++I)
    Pool.async([&, I] {
      if (std::scoped_lock Guard(Lock); Fault)
        return;
      Expected<Analysis> Done = S.analyze(Work[I]);
      std::scoped_lock Guard(Lock);
      if (!Done)
        Fault = format("{0}: {1}", Files[I], toString(Done.takeError()));
      else if (Done->BrokenProblem)
        Fault = Done->BrokenProblem;
      else
        showAsTyped(Results[I] = std::move(Done->Checked), Files[I]);
    });
  Pool.wait();
  if (Fault)
    return fail("{0}", *Fault);
  return Results;
}

} // namespace kassay
