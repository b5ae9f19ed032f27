#include "kassay/Runtime/Jobs.h"
#include "kassay/Support/Cache.h"

namespace kassay {

uint64_t deriveSeed(uint64_t Secret, const llvm::Twine &Purpose) {
  // 52 bits, which every reader of JSON keeps exactly.
  constexpr size_t HexDigits = 13;
  std::string Hash = contentKey({std::to_string(Secret), Purpose.str()});
  return std::stoull(Hash.substr(0, HexDigits), nullptr, 16);
}

} // namespace kassay
