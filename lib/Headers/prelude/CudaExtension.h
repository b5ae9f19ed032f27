// Precompiled for CUDA that includes torch/extension.h.
#include "kassay/Nvcc.h"

#include "kassay/Thunks.h"
