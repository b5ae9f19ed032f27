"""Keeps each row's total one element past the end of a shared array."""

import torch
from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = """
#include <torch/extension.h>

constexpr int kThreads = 256;

__global__ void softmax_rows(const float* x, float* y, int columns, float scale) {
  __shared__ float sums[kThreads];
  x += (size_t)blockIdx.x * columns;
  y += (size_t)blockIdx.x * columns;
  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += kThreads) sum += y[i] = expf(x[i] * scale);
  sums[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int i = 1; i < kThreads; ++i) sum += sums[i];
    sums[kThreads] = sum;
  }
  __syncthreads();
  for (int i = threadIdx.x; i < columns; i += kThreads) y[i] /= sums[kThreads];
}

torch::Tensor softmax(torch::Tensor x, double scale) {
  auto y = torch::empty_like(x);
  softmax_rows<<<x.size(0), kThreads>>>(x.data_ptr<float>(), y.data_ptr<float>(), x.size(1), scale);
  return y;
}
"""

extension = load_inline(
    name="softmax",
    cpp_sources="torch::Tensor softmax(torch::Tensor x, double scale);",
    cuda_sources=CUDA,
    functions=["softmax"],
)


class ModelNew(nn.Module):
    def __init__(self, scale: float) -> None:
        super().__init__()
        self.scale = scale

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return extension.softmax(x, self.scale)
