// Who last read and wrote each piece of a region in this launch.

#ifndef KASSAY_LIB_RUNTIME_EMULATOR_SHADOW_H
#define KASSAY_LIB_RUNTIME_EMULATOR_SHADOW_H

#include "kassay/Core/EmulatorContract.h"
#include <atomic>
#include <memory>
#include <optional>

namespace kassay::emulator {

/// One access, in a word. It is 0 for none.
struct Stamp {
  static constexpr uint64_t MaxBlock = (1 << 21) - 1, MaxClock = (1 << 18) - 1,
                            MaxSite = (1 << 13) - 1;
  /// Counted from 1.
  uint64_t Block : 21 = 0;
  uint64_t Rank : 10 = 0;
  /// The meetings that its block had had.
  uint64_t Clock : 18 = 0;
  uint64_t Site : 13 = 0;
  uint64_t IsAtomic : 1 = 0;
  /// A write of what was there already.
  uint64_t IsEcho : 1 = 0;
};
static_assert(sizeof(Stamp) == sizeof(uint64_t));

/// Zeroed memory that costs nothing until it is touched.
class Pages {
public:
  Pages() = default;
  explicit Pages(size_t Bytes);

  template <typename T> T *as() const { return static_cast<T *>(Data.get()); }

private:
  std::shared_ptr<void> Data;
};

/// Of the readers, the first and one other are kept, the farthest from it.
struct Readers {
  Stamp First, Other;
};

struct Memory : Region {
  uint64_t Size = 0;
  /// As a message names it.
  std::string Name;
  bool IsShared = false;

  /// These are null unless it is watched. Each has an entry for every grain.
  Stamp *Writers = nullptr;
  Readers *Read = nullptr;
  /// What each written grain held before the launch. Shared memory has none.
  char *Before = nullptr;
  /// Whether Read has any entry. Until then its pages are left alone.
  bool WasRead = false;
  /// If it is kept: the offset of each grain that has been written.
  std::optional<std::vector<uint64_t>> Touched;

  void watch(unsigned Grain);
  /// Puts back what the launch has written, and forgets all accesses.
  void undo(unsigned Grain);

private:
  Pages Held;
};

} // namespace kassay::emulator

#endif
