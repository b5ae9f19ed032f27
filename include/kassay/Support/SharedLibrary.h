// Libraries that a machine may lack, loaded when they are first needed.

#ifndef KASSAY_SUPPORT_SHAREDLIBRARY_H
#define KASSAY_SUPPORT_SHAREDLIBRARY_H

#include "kassay/Support/Error.h"
#include <dlfcn.h>

namespace kassay {

/// A base for a table of functions. The library stays loaded for good.
///
///   struct Driver : SharedLibrary {
///     using SharedLibrary::SharedLibrary;
///     KASSAY_IMPORT(cuInit);
///   };
class SharedLibrary {
public:
  explicit SharedLibrary(const std::string &Name)
      : Handle(::dlopen(Name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (!Handle)
      Problem = ::dlerror();
  }

  /// Says what kept the library, or one of its functions, from loading.
  Error status() const {
    return Problem.empty() ? Error::success() : fail("{0}", Problem);
  }

protected:
  void *find(const char *Symbol) {
    void *Address = Handle ? ::dlsym(Handle, Symbol) : nullptr;
    if (Handle && !Address)
      Problem = ::dlerror();
    return Address;
  }

private:
  void *Handle;
  std::string Problem;
};

} // namespace kassay

// Two steps, since CUDA's headers rename functions (cuMemAlloc_v2) by macro.
#define KASSAY_SYMBOL_NAME(Function) #Function
#define KASSAY_IMPORT(Function)                                                \
  decltype(&::Function) Function = reinterpret_cast<decltype(&::Function)>(    \
      find(KASSAY_SYMBOL_NAME(Function)))

#endif
