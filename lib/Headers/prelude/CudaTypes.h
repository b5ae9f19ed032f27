// Precompiled for CUDA with just what load_inline puts before it.
#include "kassay/Nvcc.h"

#include <torch/types.h>
