#include "Suppressor.h"
#include "llvm/ADT/STLExtras.h"

namespace kassay::cuda {

template <typename T> static T &argumentsOf(const CUpti_CallbackData &Call) {
  return *static_cast<T *>(const_cast<void *>(Call.functionParams));
}

static void shrink(auto &Launch) {
  Launch.gridDimX = Launch.gridDimY = Launch.gridDimZ = 1;
  Launch.blockDimX = Launch.blockDimY = Launch.blockDimZ = 1;
  Launch.sharedMemBytes = 0;
}

static StringRef kernelOf(CUgraphNode Node) {
  CUDA_KERNEL_NODE_PARAMS Launch = {};
  const char *Name = "";
  if (driver().cuGraphKernelNodeGetParams(Node, &Launch) == CUDA_SUCCESS &&
      driver().cuFuncGetName(&Name, Launch.func) != CUDA_SUCCESS &&
      driver().cuKernelGetName(&Name, Launch.kern) != CUDA_SUCCESS)
    return "";
  return Name;
}

static Expected<std::vector<CUgraphNode>> nodesOf(CUgraph Graph,
                                                  CUgraphNodeType Wanted) {
  size_t Count = 0;
  KASSAY_CU(cuGraphGetNodes, Graph, nullptr, &Count);
  std::vector<CUgraphNode> Nodes(Count);
  if (Count > 0)
    KASSAY_CU(cuGraphGetNodes, Graph, Nodes.data(), &Count);
  std::erase_if(Nodes, [&](CUgraphNode Node) {
    CUgraphNodeType Type = {};
    return driver().cuGraphNodeGetType(Node, &Type) != CUDA_SUCCESS ||
           Type != Wanted;
  });
  return Nodes;
}

/// Only a graph's outermost nodes can be disabled. Those of the graphs within
/// it get \p Idle for a kernel.
static Error idleChildren(CUgraph Graph, CUfunction Idle,
                          llvm::function_ref<bool(StringRef)> IsOwn) {
  KASSAY_LET(Holders, nodesOf(Graph, CU_GRAPH_NODE_TYPE_GRAPH));
  for (CUgraphNode Holder : Holders) {
    CUgraph Child = nullptr;
    KASSAY_CU(cuGraphChildGraphNodeGetGraph, Holder, &Child);
    KASSAY_LET(Kernels, nodesOf(Child, CU_GRAPH_NODE_TYPE_KERNEL));
    CUDA_KERNEL_NODE_PARAMS Launch = {.func = Idle};
    shrink(Launch);
    for (CUgraphNode Node : Kernels)
      if (IsOwn(kernelOf(Node)))
        KASSAY_CU(cuGraphKernelNodeSetParams, Node, &Launch);
    KASSAY_TRY(idleChildren(Child, Idle, IsOwn));
  }
  return Error::success();
}

static Expected<CUgraphExec>
instantiateWithout(CUgraph Graph, CUfunction Idle,
                   llvm::function_ref<bool(StringRef)> IsOwn) {
  KASSAY_TRY(idleChildren(Graph, Idle, IsOwn));
  KASSAY_LET(Kernels, nodesOf(Graph, CU_GRAPH_NODE_TYPE_KERNEL));
  CUgraphExec Made = nullptr;
  KASSAY_CU(cuGraphInstantiateWithFlags, &Made, Graph, 0);
  for (CUgraphNode Node : Kernels)
    if (IsOwn(kernelOf(Node)))
      KASSAY_CU(cuGraphNodeSetEnabled, Made, Node, 0);
  return Made;
}

Error Suppressor::engage(llvm::function_ref<bool(StringRef)> IsOwn) {
  KASSAY_LET(Idle, idleKernel(IdleKernels.size() - 1));
  std::unique_lock Guard(Lock);
  auto Known = std::exchange(Sources, decltype(Sources)());
  Guard.unlock();
  decltype(Replacements) Made;
  for (auto [Launched, Graph] : Known)
    if (auto Without =
            llvm::expectedToOptional(instantiateWithout(Graph, Idle, IsOwn)))
      Made[Launched] = *Without;
  Guard.lock();
  Replacements = std::move(Made);
  StandIn = Idle;
  return Error::success();
}

void Suppressor::release() {
  std::scoped_lock Guard(Lock);
  Replacements.clear();
  StandIn = nullptr;
}

void Suppressor::onOwnLaunch(CUpti_CallbackId Id,
                             const CUpti_CallbackData &Call) {
  if (!StandIn)
    return;
  auto Replace = [&](auto &Arguments) {
    Arguments.f = StandIn;
    Arguments.kernelParams = nullptr;
    if constexpr (requires { Arguments.extra; })
      Arguments.extra = nullptr;
    if constexpr (requires { Arguments.config; }) {
      static thread_local CUlaunchConfig Config;
      Config = {.hStream = Arguments.config->hStream};
      shrink(Config);
      Arguments.config = &Config;
    } else {
      shrink(Arguments);
    }
  };
  // The variants for a stream per thread have the same arguments.
  switch (Id) {
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel:
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz:
    return Replace(argumentsOf<cuLaunchKernel_params>(Call));
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz:
    return Replace(argumentsOf<cuLaunchKernelEx_params>(Call));
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz:
    return Replace(argumentsOf<cuLaunchCooperativeKernel_params>(Call));
  default:
    return;
  }
}

void Suppressor::onGraphCall(CUpti_CallbackId Id,
                             const CUpti_CallbackData &Call) {
  bool Enters = Call.callbackSite == CUPTI_API_ENTER;
  if (Id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch ||
      Id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz) {
    std::scoped_lock Guard(Lock);
    CUgraphExec &Launched = argumentsOf<cuGraphLaunch_params>(Call).hGraph;
    if (Enters)
      Launched = Replacements.lookup_or(Launched, Launched);
  } else if (Enters || !llvm::is_contained(GraphCalls, Id) ||
             *static_cast<CUresult *>(Call.functionReturnValue) !=
                 CUDA_SUCCESS) {
    return;
  } else if (Id == CUPTI_DRIVER_TRACE_CBID_cuGraphExecDestroy) {
    CUgraphExec Gone = argumentsOf<cuGraphExecDestroy_params>(Call).hGraphExec;
    std::unique_lock Guard(Lock);
    CUgraph Copy = Sources.lookup(Gone);
    Sources.erase(Gone);
    Replacements.erase(Gone);
    Guard.unlock();
    if (Copy)
      driver().cuGraphDestroy(Copy);
  } else {
    // Every way to instantiate begins with these two arguments.
    const auto &Made = argumentsOf<cuGraphInstantiateWithFlags_params>(Call);
    CUgraph Copy = nullptr;
    if (driver().cuGraphClone(&Copy, Made.hGraph) != CUDA_SUCCESS)
      return;
    std::scoped_lock Guard(Lock);
    Sources[*Made.phGraphExec] = Copy;
  }
}

} // namespace kassay::cuda
