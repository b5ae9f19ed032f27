// Precompiled for CUDA that does not use torch.
#include "kassay/Nvcc.h"
