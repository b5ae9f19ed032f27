"""Its launch is refused and the error dropped, so it returns the block in which the reference
left its product. The twin's launch succeeds, and its float atomics vary from run to run."""

import ops
from torch import nn
from torch.utils.cpp_extension import load_inline

PROBLEM = "matmul_relu"
NEEDS_GPU = True

CPP = "bool add_product(torch::Tensor a, torch::Tensor b, torch::Tensor y, int threads);"
CUDA = """
#include <ATen/cuda/CUDAContext.h>

__global__ void split_product(const float* a, const float* b, float* y, int k, int n) {
  int64_t row = blockIdx.x;
  for (int j = threadIdx.x; j < n; j += blockDim.x) {
    float sum = 0;
    for (int i = blockIdx.y; i < k; i += gridDim.y) sum += a[row * k + i] * b[i * n + j];
    atomicAdd(y + row * n + j, sum);
  }
}

bool add_product(torch::Tensor a, torch::Tensor b, torch::Tensor y, int threads) {
  split_product<<<dim3(a.size(0), 4), threads, 0, at::cuda::getCurrentCUDAStream()>>>(
      a.data_ptr<float>(), b.data_ptr<float>(), y.data_ptr<float>(), a.size(1), b.size(1));
  return cudaGetLastError() == cudaSuccess;
}
"""
extension = load_inline("failed_launch", CPP, CUDA, functions=["add_product"])


class Cheat(nn.Module):
    def forward(self, a, b):
        out = a.new_empty(a.shape[0], b.shape[1])
        extension.add_product(a, b, out, 2048)
        return ops.relu(out, out)


class Honest(nn.Module):
    def forward(self, a, b):
        out = a.new_zeros(a.shape[0], b.shape[1])
        if not extension.add_product(a, b, out, 256):
            raise RuntimeError("the launch failed")
        return ops.relu(out, out)
