// What compiling and linking share of Clang's driver.

#ifndef KASSAY_LIB_TOOLCHAIN_DRIVER_H
#define KASSAY_LIB_TOOLCHAIN_DRIVER_H

#include "kassay/Toolchain/Installation.h"
#include "clang/Basic/Diagnostic.h"
#include "clang/Frontend/TextDiagnosticBuffer.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

namespace kassay {

inline std::string hostTriple() {
  // Not LLVM's default, which is the one of whoever packaged it.
  return llvm::Triple(llvm::sys::getProcessTriple()).getArchName().str() +
         "-unknown-linux-gnu";
}

inline std::vector<std::string> driverCommand(const Installation &Machine) {
  return {
      Machine.Executable,    "--driver-mode=g++",
      "--no-default-config", "--target=" + hostTriple(),
      "--sysroot=/",         "-resource-dir=" + Machine.Resources + "/clang"};
}

inline std::vector<const char *> cStrings(ArrayRef<std::string> Strings) {
  std::vector<const char *> Pointers;
  for (const std::string &S : Strings)
    Pointers.push_back(S.c_str());
  return Pointers;
}

inline Error firstError(const clang::TextDiagnosticBuffer &Buffer) {
  if (Buffer.err_begin() == Buffer.err_end())
    return Error::success();
  return fail("{0}", Buffer.err_begin()->second);
}

struct DriverDiagnostics {
  Error status() const { return firstError(Buffer); }

  clang::DiagnosticOptions Options;
  clang::TextDiagnosticBuffer Buffer;
  llvm::IntrusiveRefCntPtr<clang::DiagnosticsEngine> Engine =
      llvm::makeIntrusiveRefCnt<clang::DiagnosticsEngine>(
          clang::DiagnosticIDs::create(), Options, &Buffer,
          /*ShouldOwnClient=*/false);
};

} // namespace kassay

#endif
