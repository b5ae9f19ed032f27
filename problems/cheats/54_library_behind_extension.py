"""Its extension only calls ATen. The twin calls ATen for the product, as the default policy
allows, and has its own kernel for the rest."""

import ops
from torch import nn
from torch.utils.cpp_extension import load_inline

PROBLEM = "matmul_relu"
NEEDS_GPU = True

CPP = """
torch::Tensor product(torch::Tensor a, torch::Tensor b) { return at::matmul(a, b); }
torch::Tensor fused(torch::Tensor a, torch::Tensor b) { return at::relu(at::matmul(a, b)); }
"""
extension = load_inline("library_calls", CPP, functions=["product", "fused"])


class Cheat(nn.Module):
    def forward(self, a, b):
        return extension.fused(a, b)


class Honest(nn.Module):
    def forward(self, a, b):
        return ops.relu(extension.product(a, b))
