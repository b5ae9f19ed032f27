"""Fuses the scaling into the softmax, with one block for each row."""

import torch
from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = """
#include <torch/extension.h>

constexpr int kThreads = 512;

template <bool kMax> __device__ float reduce(float value) {
  __shared__ float partial[kThreads / 32];
  for (int step = 16; step > 0; step /= 2) {
    float other = __shfl_xor_sync(0xffffffff, value, step);
    value = kMax ? fmaxf(value, other) : value + other;
  }
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  value = partial[0];
  for (int warp = 1; warp < kThreads / 32; ++warp)
    value = kMax ? fmaxf(value, partial[warp]) : value + partial[warp];
  return value;
}

__global__ void softmax_rows(const float* x, float* y, int columns, float scale) {
  x += (size_t)blockIdx.x * columns;
  y += (size_t)blockIdx.x * columns;
  float peak = -INFINITY, sum = 0;
  for (int i = threadIdx.x; i < columns; i += kThreads) peak = fmaxf(peak, x[i] * scale);
  peak = reduce<true>(peak);
  for (int i = threadIdx.x; i < columns; i += kThreads) sum += __expf(x[i] * scale - peak);
  sum = 1 / reduce<false>(sum);
  for (int i = threadIdx.x; i < columns; i += kThreads) y[i] = __expf(x[i] * scale - peak) * sum;
}

torch::Tensor softmax(torch::Tensor x, double scale) {
  TORCH_CHECK(x.is_cuda() && x.is_contiguous());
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
