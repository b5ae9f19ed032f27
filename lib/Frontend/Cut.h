// Cuts a unit's device code out of its host code.
//
// The cut is the user's own text with the host's declarations blanked, so that
// macros, pragmas and code under __CUDA_ARCH__ reach NVRTC as they were
// written.

#ifndef KASSAY_LIB_FRONTEND_CUT_H
#define KASSAY_LIB_FRONTEND_CUT_H

#include "UserFiles.h"
#include "kassay/Frontend/Unit.h"

namespace clang {
class ASTContext;
class Decl;
class FunctionDecl;
class Preprocessor;
} // namespace clang

namespace kassay {

/// Whether \p D was declared __global__, or __device__ and not __host__.
bool isDeviceOnly(const clang::Decl &D);

class Cutter {
public:
  explicit Cutter(const Installation &Machine);
  ~Cutter();

  /// To be called before parsing.
  void observe(clang::Preprocessor &PP, UserFiles &Files);
  /// Fills Device and WithoutDeviceBodies. Returns the declarations of the
  /// kernels, in the same order.
  std::vector<const clang::FunctionDecl *> run(clang::ASTContext &Context,
                                               HostUnit &Out);
  bool isInDeviceCode(UserFiles::Place Where) const;
  /// Whether it is in a device function that nvcc lets the host use too.
  bool isLentToHost(UserFiles::Place Where) const;

private:
  class Implementation;
  std::unique_ptr<Implementation> Self;
};

} // namespace kassay

#endif
