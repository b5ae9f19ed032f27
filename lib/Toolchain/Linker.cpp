#include "Driver.h"
#include "kassay/Toolchain/Clang.h"
#include "lld/Common/Driver.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/Job.h"
#include "llvm/Support/VirtualFileSystem.h"

LLD_HAS_DRIVER(elf)

namespace kassay {

Error linkSharedLibrary(const Installation &Machine,
                        ArrayRef<std::string> Arguments, StringRef Output) {
  std::vector<std::string> Args = driverCommand(Machine);
  llvm::append_values(Args, "-shared", "--rtlib=libgcc", "-o", Output.str());
  llvm::append_range(Args, Arguments);
  DriverDiagnostics Diagnostics;
  clang::driver::Driver Driver(Machine.Executable, hostTriple(),
                               *Diagnostics.Engine);
  std::unique_ptr<clang::driver::Compilation> Plan(
      Driver.BuildCompilation(cStrings(Args)));
  KASSAY_TRY(Diagnostics.status());

  std::vector<const char *> Command = {"ld.lld", "--threads=1"};
  llvm::append_range(Command, Plan->getJobs().begin()->getArguments());
  std::string Messages;
  llvm::raw_string_ostream OS(Messages);
  if (lld::lldMain(Command, OS, OS, {{lld::Gnu, &lld::elf::link}}).retCode != 0)
    return fail("{0}", StringRef(Messages).trim());
  return Error::success();
}

} // namespace kassay
