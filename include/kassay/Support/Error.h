// Short ways to make and to pass on an llvm::Error.

#ifndef KASSAY_SUPPORT_ERROR_H
#define KASSAY_SUPPORT_ERROR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include <cerrno>
#include <cstring>
#include <string>

namespace kassay {

using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;

template <typename... Ts> std::string format(const char *Format, Ts &&...Args) {
  return llvm::formatv(Format, std::forward<Ts>(Args)...).str();
}

/// Such as "1 kernel" or "2 kernels".
inline std::string counted(size_t Count, StringRef Noun) {
  return format("{0} {1}{2}", Count, Noun, Count == 1 ? "" : "s");
}

template <typename... Ts> Error fail(const char *Format, Ts &&...Args) {
  return llvm::createStringError(
      kassay::format(Format, std::forward<Ts>(Args)...));
}

/// The failure of the system call that has just set errno.
inline Error systemError(const llvm::Twine &What) {
  const char *Cause = std::strerror(errno);
  return fail("{0}: {1}", What.str(), Cause);
}

} // namespace kassay

/// Returns from the enclosing function if \p Expr is an Error.
#define KASSAY_TRY(Expr)                                                       \
  do {                                                                         \
    if (::llvm::Error TryError = (Expr))                                       \
      return TryError;                                                         \
  } while (false)

/// Declares \p Name as the value of an Expected, or returns its error.
#define KASSAY_LET(Name, Expr)                                                 \
  auto Name##OrError = (Expr);                                                 \
  if (!Name##OrError)                                                          \
    return Name##OrError.takeError();                                          \
  auto &Name = *Name##OrError

#endif
