#include "Cuda.h"

namespace kassay::cuda {

Expected<CUfunction> idleKernel(size_t Index) {
  static std::array<CUfunction, IdleKernels.size()> Functions;
  if (Functions.back())
    return Functions[Index];
  // PTX, which the driver compiles for whichever GPU this is.
  std::string Source = ".version 6.3\n.target sm_75\n.address_size 64\n";
  for (const char *Name : IdleKernels)
    Source += std::string(".visible .entry ") + Name + "() { ret; }\n";
  CUmodule Module = nullptr;
  KASSAY_CU(cuModuleLoadData, &Module, Source.c_str());
  for (size_t I = 0; I < IdleKernels.size(); ++I)
    KASSAY_CU(cuModuleGetFunction, &Functions[I], Module, IdleKernels[I]);
  return Functions[Index];
}

} // namespace kassay::cuda
