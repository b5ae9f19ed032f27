// Where Python, torch, CUDA and kassay's own files are on this machine.

#ifndef KASSAY_TOOLCHAIN_INSTALLATION_H
#define KASSAY_TOOLCHAIN_INSTALLATION_H

#include "kassay/Support/Error.h"
#include <vector>

namespace kassay {

/// The years of the C++ that load_inline asks for, and of the oldest that
/// torch's headers take.
struct TorchStandards {
  unsigned Usual = 17, Least = 17;
};

/// A part that was not found is empty.
struct Installation {
  std::string Executable, Resources;
  std::string Python, PythonVersion, PythonInclude;
  /// Its prefixes and everything on its module path.
  std::vector<std::string> PythonPaths;
  std::string Torch, TorchVersion;
  std::string Cuda;
  /// 13000 for CUDA 13.0.
  unsigned CudaVersion = 0;
  /// Further folders of headers, which the user has declared.
  std::vector<std::string> IncludeRoots;

  /// Asks $KASSAY_PYTHON, or else \p DefaultPython, or else python3.
  static Expected<Installation> discover(StringRef Executable,
                                         StringRef DefaultPython);

  static std::string resourcesOf(StringRef Executable);

  /// Fails, saying how to get it, if a part that compiling needs is missing.
  Error requireHeaders() const;

  /// The command that runs `main()` of a module of the kassay package. With
  /// \p Bare, Python starts faster and sees no installed package.
  std::vector<std::string> pythonCommand(StringRef Module, bool Bare) const;

  /// Few toolkits have cuDNN, but torch brings it.
  std::string cudnn() const;
  /// torch's folder, then its own copies of CUDA's, then the toolkit's.
  std::vector<std::string> libraryDirectories() const;
  /// The file for `-l<Stem>`. Wheels have versioned names only.
  std::string findLibrary(StringRef Stem) const;

  TorchStandards torchStandards() const;

  bool isUnderIncludeRoot(StringRef Path) const;

  /// Everything above, for a sandbox.
  std::vector<std::string> readablePaths() const;

  void fields(auto &F) {
    F("executable", Executable);
    F("resources", Resources);
    F("python", Python);
    F("python_version", PythonVersion);
    F("python_include", PythonInclude);
    F("python_paths", PythonPaths);
    F("torch", Torch);
    F("torch_version", TorchVersion);
    F("cuda", Cuda);
    F("cuda_version", CudaVersion);
    F("include_roots", IncludeRoots);
  }
};

} // namespace kassay

#endif
