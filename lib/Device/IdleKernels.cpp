#include "Cuda.h"

namespace kassay::cuda {

Expected<CUfunction> idleKernel(size_t Index) {
  static std::array<CUfunction, IdleKernels.size()> Functions;
  if (Functions.back())
    return Functions[Index];
  std::string Source;
  for (const char *Name : IdleKernels)
    Source += std::string(".visible .entry ") + Name + "() { ret; }\n";
  KASSAY_LET(Module, loadPtx(Source));
  for (size_t I = 0; I < IdleKernels.size(); ++I)
    KASSAY_CU(cuModuleGetFunction, &Functions[I], Module, IdleKernels[I]);
  return Functions[Index];
}

} // namespace kassay::cuda
