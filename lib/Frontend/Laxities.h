// What Clang refuses, and nvcc or its g++ may accept. NVRTC is no witness here:
// it refuses some of this too, and never sees host code.

#ifndef KASSAY_LIB_FRONTEND_LAXITIES_H
#define KASSAY_LIB_FRONTEND_LAXITIES_H

namespace clang {
class Diagnostic;
class FunctionDecl;
} // namespace clang

namespace kassay {

/// \p Info is an error, or one of its notes.
bool nvccMayAccept(const clang::Diagnostic &Info);

/// Whether \p Info is one of those, but in device code is an error to nvcc too.
bool onlyHostAccepts(const clang::Diagnostic &Info);

/// Whether it leaves out the __device__ of its declaration, which nvcc keeps.
bool definesDeviceFunction(const clang::FunctionDecl &Function);

/// Whether nvcc lets the host use \p Function though it is marked __device__.
bool nvccLendsToHost(const clang::FunctionDecl &Function);

} // namespace kassay

#endif
