// Audits problems one after another, in one Python for as long as it lasts.

#include "Server.h"
#include "kassay/Driver/Commands.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace kassay {

namespace fs = llvm::sys::fs;

/// A folder stands for the Python files in and below it, in the order of their
/// numbers.
static Expected<std::vector<std::string>>
listProblems(ArrayRef<std::string> Paths) {
  std::vector<std::string> Files;
  for (const std::string &Path : Paths) {
    if (!fs::exists(Path))
      return fail("{0} does not exist", Path);
    size_t Before = Files.size();
    std::error_code EC;
    if (!fs::is_directory(Path))
      Files.push_back(Path);
    else
      for (fs::recursive_directory_iterator I(Path, EC), End; I != End && !EC;
           I.increment(EC))
        if (StringRef Name = llvm::sys::path::filename(I->path());
            Name.starts_with("."))
          I.no_push();
        else if (Name.ends_with(".py") && !Name.starts_with("_"))
          Files.push_back(I->path());
    if (EC)
      return fail("cannot list {0}: {1}", Path, EC.message());
    if (Files.size() == Before)
      return fail("{0} holds no Python file", Path);
    std::sort(
        Files.begin() + Before, Files.end(),
        [](StringRef A, StringRef B) { return A.compare_numeric(B) < 0; });
  }
  return Files;
}

Expected<std::vector<Audit>> audit(const Session &S,
                                   const AuditRequest &Request) {
  if (!(Request.TimeoutSeconds > 0 && Request.TimeoutSeconds < 1e6) ||
      !(Request.Tolerance.value_or(0) >= 0))
    return fail("--timeout must be positive, and --tolerance not negative");
  KASSAY_LET(Files, listProblems(Request.Paths));
  KASSAY_LET(Environment, environmentFor(Request.Device));
  KASSAY_TRY(S.Machine.requireHeaders());
  KASSAY_LET(Library, S.torchLibrary());
  KASSAY_LET(Secret, drawSeed());
  AuditJob Job = {.Problem = {.Cast = Request.Cast},
                  .Seed = Request.Seed.value_or(Secret),
                  .TimeoutSeconds = Request.TimeoutSeconds};
  Job.Problem.WeightSeed = deriveSeed(Job.Seed, "weights");
  KASSAY_TRY(
      S.findDevice(Request.Device, Environment).moveInto(Job.Problem.Device));

  std::optional<Server> Python;
  std::vector<Audit> Audits;
  for (const std::string &File : Files) {
    if (Files.size() > 1 && llvm::errs().is_displayed())
      llvm::errs() << format("\rkassay: auditing {0} of {1}{2}",
                             Audits.size() + 1, Files.size(),
                             &File == &Files.back() ? "\n" : "");
    KASSAY_LET(Own, Request.Book.lookup(File));
    Job.Problem.Path = absolutePath(File);
    Job.Problem.Overrides = withChanges(Own.Set, Request.Overrides);
    Job.Problem.Layers =
        Request.Layers.value_or(Own.Layers.value_or(Mode::Train));
    Job.Problem.Inputs = Own.Inputs.value_or(Variation::Declared);
    Job.Tolerance = Request.Tolerance ? Request.Tolerance : Own.Tolerance;
    Audit &Result = Audits.emplace_back();
    // Inputs out of their range may be what it failed on.
    for (bool InRange : {false, true}) {
      if (!Python) {
        KASSAY_LET(Started, Server::start(S, Library, Environment));
        Python.emplace(std::move(Started)).open(/*Several=*/false);
      }
      Job.Careful.InRange = InRange;
      KASSAY_TRY(Python->audit(Job).moveInto(Result));
      if (!Result.Failure)
        break;
      Python.reset();
    }
    Result.Path = File;
  }
  return Audits;
}

} // namespace kassay
