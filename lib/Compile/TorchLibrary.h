// What an extension and our own binding to torch are both linked with.

#ifndef KASSAY_LIB_COMPILE_TORCHLIBRARY_H
#define KASSAY_LIB_COMPILE_TORCHLIBRARY_H

#include "kassay/Compile/Extension.h"

namespace kassay {

/// The arguments that link against torch, our runtime and the libraries \p
/// Stems.
std::vector<std::string> libraryArguments(const Installation &Machine,
                                          std::vector<std::string> Stems);

} // namespace kassay

#endif
