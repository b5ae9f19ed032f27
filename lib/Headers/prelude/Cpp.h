// Precompiled for C++ that does not use torch.
#include <cstddef>
