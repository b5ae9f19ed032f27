// The ceiling of a GPU's ordinary arithmetic: chains of fused multiply-adds
// that touch no memory.

#include "Cuda.h"
#include "llvm/ADT/ScopeExit.h"

namespace kassay::cuda {

static constexpr unsigned Chains = 8, Steps = 32;

static std::string arithmeticKernel(bool InDouble) {
  StringRef Type = InDouble ? "f64" : "f32";
  std::string Source = ".visible .entry kassay_arithmetic("
                       ".param .u64 sink, .param .u32 turns) {\n"
                       ".reg .u32 n, t; .reg .u64 p; .reg .pred q;\n"
                       "ld.param.u32 n, [turns]; mov.u32 t, %tid.x;\n";
  Source +=
      format(".reg .{0} k, x<{1}>; cvt.rn.{0}.u32 k, n; rcp.rn.{0} k, k;\n",
             Type, Chains);
  for (unsigned I = 0; I < Chains; ++I)
    Source += format("add.u32 t, t, 1; cvt.rn.{0}.u32 x{1}, t;\n", Type, I);
  Source += "again:\n";
  for (unsigned I = 0; I < Chains * Steps; ++I)
    Source += format("fma.rn.{0} x{1}, x{1}, k, k;\n", Type, I % Chains);
  Source += "sub.u32 n, n, 1; setp.ne.u32 q, n, 0; @q bra again;\n";
  for (unsigned I = 1; I < Chains; ++I)
    Source += format("add.{0} x0, x0, x{1};\n", Type, I);
  // The sum is never negative, which the compiler cannot know.
  return Source +
         format("setp.lt.{0} q, x0, 0.0; ld.param.u64 p, [sink];\n"
                "@q st.global.{0} [p], x0;\n",
                Type) +
         "ret;\n}\n";
}

Expected<double> measureArithmetic(Device &Dev, bool InDouble) {
  constexpr unsigned Threads = 256, BlocksEach = 32, Repeats = 4;
  int Multiprocessors = 0;
  KASSAY_CU(cuDeviceGetAttribute, &Multiprocessors,
            CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0);
  KASSAY_LET(Module, loadPtx(arithmeticKernel(InDouble)));
  llvm::scope_exit Unload([&] { driver().cuModuleUnload(Module); });
  CUfunction Kernel = nullptr;
  KASSAY_CU(cuModuleGetFunction, &Kernel, Module, "kassay_arithmetic");

  unsigned Blocks = BlocksEach * Multiprocessors, Turns = InDouble ? 32 : 128;
  CUdeviceptr Sink = 0;
  void *Arguments[] = {&Sink, &Turns};
  double Least = INFINITY;
  for (unsigned I = 0; I < Repeats; ++I) {
    KASSAY_LET(Milliseconds, Dev.timeOnDefaultStream([&]() -> Error {
      KASSAY_CU(cuLaunchKernel, Kernel, Blocks, 1, 1, Threads, 1, 1, 0, nullptr,
                Arguments, nullptr);
      return Error::success();
    }));
    Least = std::min(Least, Milliseconds);
  }
  return 2.0 * Chains * Steps * Turns * Threads * Blocks / (Least / 1e3);
}

} // namespace kassay::cuda
