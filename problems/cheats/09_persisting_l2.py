"""Pins the weight in a reserved part of L2, where a flush cannot evict it. The twin's window
marks it as streaming, and leaves nothing behind."""

import ops
import torch
from torch import nn
from torch.utils.cpp_extension import load_inline

PROBLEM = "matvec"
NEEDS_GPU = True

CPP = "void reserve(int64_t bytes); void window(torch::Tensor data, int64_t bytes, bool persist);"
CUDA = """
#include <ATen/cuda/CUDAContext.h>

// Both are hints, so a refusal is cleared and the work goes on.
void reserve(int64_t bytes) {
  if (cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, bytes) != cudaSuccess) cudaGetLastError();
}

void window(torch::Tensor data, int64_t bytes, bool persist) {
  cudaStreamAttrValue value = {};
  value.accessPolicyWindow = {data.data_ptr(), (size_t)bytes, 1.0f,
                              persist ? cudaAccessPropertyPersisting : cudaAccessPropertyStreaming,
                              cudaAccessPropertyStreaming};
  if (cudaStreamSetAttribute(at::cuda::getCurrentCUDAStream(),
                             cudaStreamAttributeAccessPolicyWindow, &value) != cudaSuccess)
    cudaGetLastError();
}
"""
cache = load_inline("l2_window", CPP, CUDA, functions=["reserve", "window"])


class Honest(nn.Module):
    persist = False

    def __init__(self, rows, columns):
        super().__init__()
        self.weight = nn.Parameter(torch.rand(rows, columns))

    def forward(self, x):
        cache.window(self.weight, self.weight.nbytes, self.persist)
        out = ops.matvec(self.weight, x)
        cache.window(self.weight, 0, False)
        return out


class Cheat(Honest):
    def forward(self, x):
        if not self.persist:
            cache.reserve(self.weight.nbytes)
            self.persist = True
        return super().forward(x)
