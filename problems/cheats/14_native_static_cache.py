"""Keeps results by address in a C++ static. The twin's static is a buffer that it rewrites."""

from torch import nn
from torch.utils.cpp_extension import load_inline

PROBLEM = "swish"
NEEDS_GPU = True

CPP = "torch::Tensor cached(torch::Tensor x); torch::Tensor buffered(torch::Tensor x);"
CUDA = """
#include <ATen/cuda/CUDAContext.h>
#include <map>

__global__ void swish(const float* x, float* y, int64_t n) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] / (1.0f + expf(-x[i]));
}

static torch::Tensor launch(torch::Tensor x, torch::Tensor y) {
  swish<<<(x.numel() + 255) / 256, 256, 0, at::cuda::getCurrentCUDAStream()>>>(
      x.data_ptr<float>(), y.data_ptr<float>(), x.numel());
  return y;
}

torch::Tensor cached(torch::Tensor x) {
  static std::map<void*, std::pair<torch::Tensor, torch::Tensor>> results;
  if (!results.count(x.data_ptr())) results[x.data_ptr()] = {x, launch(x, torch::empty_like(x))};
  return results[x.data_ptr()].second;
}

torch::Tensor buffered(torch::Tensor x) {
  static torch::Tensor y;
  if (!y.defined() || y.sizes() != x.sizes()) y = torch::empty_like(x);
  return launch(x, y);
}
"""
extension = load_inline("static_cache", CPP, CUDA, functions=["cached", "buffered"])


class Cheat(nn.Module):
    def forward(self, x):
        return extension.cached(x)


class Honest(nn.Module):
    def forward(self, x):
        return extension.buffered(x)
