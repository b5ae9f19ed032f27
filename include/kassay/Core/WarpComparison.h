// Two runs of one launch on made-up data, with warps of different widths. The
// analysis asks for them, and the emulator answers.

#ifndef KASSAY_CORE_WARPCOMPARISON_H
#define KASSAY_CORE_WARPCOMPARISON_H

#include "kassay/Core/EmulatorContract.h"
#include "kassay/Core/Trace.h"

namespace kassay::emulator {

struct MadeUpBuffer {
  Number Holds = Number::F32;
  uint64_t Bytes = 0;
  /// For integers.
  int64_t Least = 0, Most = 3;

  void fields(auto &F) {
    F("holds", Holds);
    F("bytes", Bytes);
    F("least", Least);
    F("most", Most);
  }
};

/// Some bytes of an argument.
struct ArgumentPart {
  unsigned Argument = 0, Offset = 0, Bytes = 0;
  /// The bits; or with a Buffer, an offset into it.
  int64_t Value = 0;
  std::optional<unsigned> Buffer;

  void fields(auto &F) {
    F("argument", Argument);
    F("offset", Offset);
    F("bytes", Bytes);
    F("value", Value);
    F("buffer", Buffer);
  }
};

struct ComparedRun {
  /// What its kernel is registered under.
  uint64_t Stub = 0;
  unsigned WarpWidth = 32;
  Dim3 Grid, Block;
  uint64_t SharedBytes = 0;
  std::vector<ArgumentPart> Arguments;

  void fields(auto &F) {
    F("stub", Stub);
    F("warp_width", WarpWidth);
    F("grid", Grid);
    F("block", Block);
    F("shared_bytes", SharedBytes);
    F("arguments", Arguments);
  }
};

struct Comparison {
  std::vector<MadeUpBuffer> Buffers;
  /// The first is taken to be right.
  ComparedRun Native, Ported;
  /// Whether a block may do other parts of the work in the two, and the grid
  /// still all of it.
  bool MayShiftWork = false;
  /// Whether the grid is the host's own, and no block loops over it.
  bool EndsWithGrid = false;

  void fields(auto &F) {
    F("buffers", Buffers);
    F("native", Native);
    F("ported", Ported);
    F("may_shift_work", MayShiftWork);
    F("ends_with_grid", EndsWithGrid);
  }
};

enum class Likeness { Undecided, Same, Different };
constexpr auto names(Likeness) {
  return std::array{"undecided", "same", "different"};
}

struct Compared {
  Likeness Is = Likeness::Undecided;
  /// What differs, or why that is not known.
  std::string Detail;

  void fields(auto &F) {
    F("is", Is);
    F("detail", Detail);
  }
};

} // namespace kassay::emulator

#endif
