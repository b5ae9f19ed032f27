// Precompiled for C++ that includes torch/extension.h.
#include "kassay/Thunks.h"
