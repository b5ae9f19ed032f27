// Precompiled for the analysis of device code.
#include "kassay/Nvcc.h"

#include <algorithm>
#include <cassert>
#include <cfloat>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <type_traits>

#include "kassay/device/Torch.h"
