// Names for declarations: for people, for the linker and for NVRTC.

#ifndef KASSAY_LIB_FRONTEND_ENTITIES_H
#define KASSAY_LIB_FRONTEND_ENTITIES_H

#include "kassay/Frontend/Unit.h"

namespace clang {
class FunctionDecl;
class ValueDecl;
} // namespace clang

namespace kassay {

/// The symbol of a function that is no constructor or destructor, or of a
/// variable. For a kernel, it is the one on the device.
std::string symbolOf(const clang::ValueDecl &D);

/// As in `scale(at::Tensor x, float factor)`.
std::string signatureOf(const clang::FunctionDecl &Function);

DeviceEntity describeDeviceEntity(const clang::ValueDecl &D, Loc Where);

} // namespace kassay

#endif
