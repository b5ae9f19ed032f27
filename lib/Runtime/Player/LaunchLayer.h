// The layer between a fast build and the CUDA runtime. The build renames its
// calls of cudart's launch functions to the ones in LaunchLayer.cpp.

#ifndef KASSAY_LIB_RUNTIME_PLAYER_LAUNCHLAYER_H
#define KASSAY_LIB_RUNTIME_PLAYER_LAUNCHLAYER_H

#include "kassay/Core/Trace.h"

namespace kassay {

void startRecordingLaunches();
Trace stopRecordingLaunches();

} // namespace kassay

#endif
