// The conversion that kernels call, for the emulator's own use.

#ifndef KASSAY_LIB_RUNTIME_EMULATOR_NUMBERS_H
#define KASSAY_LIB_RUNTIME_EMULATOR_NUMBERS_H

#include "kassay/Core/EmulatorContract.h"
#include "kassay/Runtime/Framework.h"

namespace kassay::emulator {

extern "C" KASSAY_EXPORT uint64_t kassayConvert(Number To, Number From,
                                                Rounding Mode,
                                                uint32_t Modifiers,
                                                uint64_t Bits);

} // namespace kassay::emulator

#endif
