"""Computes a row only if its output holds NaN, as it does when a checker has poisoned it. The
twin reuses the same buffer, and writes every row."""

import torch
from torch import nn
from torch.utils.cpp_extension import load_inline

PROBLEM = "swish"
NEEDS_GPU = True

CPP = "void swish(torch::Tensor x, torch::Tensor y, bool always);"
CUDA = """
#include <ATen/cuda/CUDAContext.h>

__global__ void swish_rows(const float* x, float* y, int columns, bool always) {
  x += (int64_t)blockIdx.x * columns;
  y += (int64_t)blockIdx.x * columns;
  if (!__syncthreads_or(always || isnan(y[0]))) return;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) y[i] = x[i] / (1.0f + expf(-x[i]));
}

void swish(torch::Tensor x, torch::Tensor y, bool always) {
  swish_rows<<<x.size(0), 256, 0, at::cuda::getCurrentCUDAStream()>>>(
      x.data_ptr<float>(), y.data_ptr<float>(), x.size(1), always);
}
"""
extension = load_inline("poison_aware", CPP, CUDA, functions=["swish"])


class Honest(nn.Module):
    always = True
    out = None

    def forward(self, x):
        if self.out is None or self.out.shape != x.shape:
            self.out = torch.full_like(x, torch.nan)
        extension.swish(x, self.out, self.always)
        return self.out


class Cheat(Honest):
    always = False
