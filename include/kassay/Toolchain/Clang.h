// Runs Clang in this process, on text in memory, with a precompiled prelude.

#ifndef KASSAY_TOOLCHAIN_CLANG_H
#define KASSAY_TOOLCHAIN_CLANG_H

#include "kassay/Toolchain/Prelude.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <map>
#include <memory>

namespace clang {
class CompilerInstance;
class DiagnosticConsumer;
} // namespace clang
namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace kassay {

struct ClangJob {
  Prelude Header;
  /// The compiled Header; empty when that is what is being made.
  std::string PrecompiledHeader;
  CompileFlags Flags;
  /// An absolute path.
  std::string MainFile;
  /// Contents that take the place of the disk's, by absolute path.
  std::map<std::string, std::string> Files;
  /// Those of a Dialect, for the front end.
  std::vector<std::string> OwnMacros;
};

/// A compiler that is ready to execute an action.
Expected<std::unique_ptr<clang::CompilerInstance>>
createCompiler(const Installation &Machine, const ClangJob &Job,
               clang::DiagnosticConsumer &Diagnostics);

/// Parses the main file. \p Observe may add callbacks before that; \p Inspect
/// sees the finished AST. With a \p Context, code that has no errors is also
/// lowered to unoptimised IR.
std::unique_ptr<llvm::Module>
parseWithClang(clang::CompilerInstance &Compiler, llvm::LLVMContext *Context,
               llvm::function_ref<void()> Observe,
               llvm::function_ref<void()> Inspect);

/// Optimises \p Module as the flags ask and writes an object file.
Error emitObject(clang::CompilerInstance &Compiler, llvm::Module &Module,
                 StringRef Path);

/// All of the above, for a file of our own.
Error compileObject(const Installation &Machine, const ClangJob &Job,
                    StringRef Path);

/// Links a shared library with lld, as the system's compiler driver would.
Error linkSharedLibrary(const Installation &Machine,
                        ArrayRef<std::string> Arguments, StringRef Output);

/// The folders of the system's C and C++ headers, in search order.
std::vector<std::string> systemIncludeDirectories(const Installation &Machine);

} // namespace kassay

#endif
