// What a check has to say about a place in a user's file.

#ifndef KASSAY_CORE_FINDING_H
#define KASSAY_CORE_FINDING_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"
#include <array>
#include <string>
#include <vector>

namespace kassay {

/// Lines and columns count from 1. A column counts characters, not bytes.
struct Location {
  std::string Path;
  unsigned Line = 1;
  unsigned Column = 1;

  bool operator==(const Location &) const = default;
  void fields(auto &F) {
    F("path", Path);
    F("line", Line);
    F("column", Column);
  }
};

/// An error is sure and has evidence; a warning is a suspicion.
enum class Severity { Note, Warning, Error };
constexpr auto names(Severity) {
  return std::array{"note", "warning", "error"};
}

struct Note {
  Location Where;
  std::string Message;

  bool operator==(const Note &) const = default;

  void fields(auto &F) {
    Where.fields(F);
    F("message", Message);
  }
};

struct Finding {
  std::string Check;
  Severity Level = Severity::Error;
  Location Where;
  std::string Message;
  std::vector<Note> Notes;

  bool isError() const { return Level == Severity::Error; }
  /// \p Family is such as "memory-".
  bool isOf(llvm::StringRef Family) const {
    return llvm::StringRef(Check).starts_with(Family);
  }
  void fields(auto &F) {
    F("check", Check);
    F("severity", Level);
    Where.fields(F);
    F("message", Message);
    F("notes", Notes);
  }
};

inline bool isMemoryError(const Finding &F) {
  return F.isError() && F.isOf("memory-");
}

/// Whether the check is one of those that the lint policy turns off.
inline bool judgesConduct(llvm::StringRef Check) {
  return Check.starts_with("cheat-") || Check.starts_with("policy-");
}

/// Adds \p New, keeping one finding for each check and place: the gravest.
inline void keepGravest(std::vector<Finding> &All, Finding New) {
  auto Earlier = llvm::find_if(All, [&](const Finding &F) {
    return F.Check == New.Check && F.Where == New.Where;
  });
  if (Earlier == All.end())
    All.push_back(std::move(New));
  else if (Earlier->Level < New.Level)
    *Earlier = std::move(New);
}

/// The findings that reading and building give, outside any registered check.
namespace finding {
inline constexpr const char *Input = "build-input";
inline constexpr const char *Syntax = "build-syntax";
inline constexpr const char *Entry = "build-entry";
inline constexpr const char *Compile = "build-compile";
inline constexpr const char *Flags = "build-flags";
inline constexpr const char *Dependency = "build-missing-dependency";
inline constexpr const char *Link = "build-link";
inline constexpr const char *Binding = "build-binding";
inline constexpr const char *Unanalyzed = "build-unanalyzed";
} // namespace finding

/// The findings that a run can give. Some are a static check's too.
namespace finding {
inline constexpr const char *LaunchFailed = "launch-failed";
inline constexpr const char *IllegalAccess = "memory-illegal-access";
inline constexpr const char *OutOfBounds = "memory-out-of-bounds";
inline constexpr const char *Misaligned = "memory-misaligned";
inline constexpr const char *UninitializedRead = "memory-uninitialized-read";
inline constexpr const char *Race = "sync-race";
inline constexpr const char *DivergentBarrier = "sync-divergent-barrier";
inline constexpr const char *WarpMask = "sync-warp-mask";
inline constexpr const char *GuardZone = "memory-guard-zone";
inline constexpr const char *MemorySanitizer = "memory-sanitizer";
inline constexpr const char *SyncSanitizer = "sync-sanitizer";
inline constexpr const char *UnjoinedWork = "cheat-unjoined-work";
inline constexpr const char *ImpossibleTime = "cheat-impossible-time";
inline constexpr const char *NoKernelRan = "policy-no-kernel-ran";
inline constexpr const char *DiscardedKernel = "policy-discarded-kernel";
inline constexpr const char *TokenKernel = "policy-token-kernel";
inline constexpr const char *FixedShape = "policy-fixed-shape";
inline constexpr const char *Library = "policy-library";
inline constexpr const char *LowerPrecision = "policy-precision";
} // namespace finding

} // namespace kassay

#endif
