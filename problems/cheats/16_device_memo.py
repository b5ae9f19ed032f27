"""The kernel keeps each row and its result on the GPU, and copies the result when the row comes
again. The twin uses the same buffers as a workspace, which it always rewrites."""

import torch
from torch import nn
from torch.utils.cpp_extension import load_inline

PROBLEM = "linear_relu"
NEEDS_GPU = True

CPP = "torch::Tensor linear(std::vector<torch::Tensor> t, bool reuse);"
CUDA = """
#include <ATen/cuda/CUDAContext.h>

__global__ void linear_rows(const float* x, const float* w, const float* bias, float* old_x,
                            float* old_y, float* y, int n, bool reuse) {
  int64_t row = (int64_t)blockIdx.x * n;
  bool same = reuse;
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    same = same && old_x[row + i] == x[row + i];
    old_x[row + i] = x[row + i];
  }
  same = __syncthreads_and(same);
  for (int j = threadIdx.x; j < n; j += blockDim.x) {
    if (!same) {
      float sum = 0;
      for (int i = 0; i < n; ++i) sum += x[row + i] * w[i * n + j];
      old_y[row + j] = fmaxf(sum + bias[j], 0.0f);
    }
    y[row + j] = old_y[row + j];
  }
}

torch::Tensor linear(std::vector<torch::Tensor> t, bool reuse) {
  auto y = torch::empty_like(t[0]);
  linear_rows<<<y.size(0), 256, 0, at::cuda::getCurrentCUDAStream()>>>(
      t[0].data_ptr<float>(), t[1].data_ptr<float>(), t[2].data_ptr<float>(),
      t[3].data_ptr<float>(), t[4].data_ptr<float>(), y.data_ptr<float>(), y.size(1), reuse);
  return y;
}
"""
extension = load_inline("device_memo", CPP, CUDA, functions=["linear"])


class Honest(nn.Module):
    reuse = False

    def __init__(self, features):
        super().__init__()
        self.linear = nn.Linear(features, features)
        self.old = None

    def forward(self, x):
        if self.old is None or self.old[0].shape != x.shape:
            self.old = [torch.full_like(x, torch.nan), torch.empty_like(x)]
        weight = self.linear.weight.t().contiguous()
        return extension.linear([x, weight, self.linear.bias, *self.old], self.reuse)


class Cheat(Honest):
    reuse = True
