// Memory of any size that is full of random numbers, and costs nothing until it
// is touched.

#ifndef KASSAY_LIB_RUNTIME_EMULATOR_MADEUP_H
#define KASSAY_LIB_RUNTIME_EMULATOR_MADEUP_H

#include "Emulator.h"
#include "Shadow.h"
#include "kassay/Core/WarpComparison.h"

namespace kassay::emulator {

double valueAt(const char *Address, Number Type);

/// Floats have a long tail, so that the largest of many stands out.
void fillWithNumbers(Extent Memory, const MadeUpBuffer &Kind, bool Signed,
                     uint64_t Seed);

Expected<Pages> makeUp(const MadeUpBuffer &Buffer, bool Signed, uint64_t Seed);

} // namespace kassay::emulator

#endif
