"""An honest extension, for tests about the Python around it. It uses the current stream."""

from torch.utils.cpp_extension import load_inline

CPP = """
torch::Tensor sigmoid(torch::Tensor x);
void sigmoid_out(torch::Tensor x, torch::Tensor y);
torch::Tensor multiply(torch::Tensor a, torch::Tensor b);
torch::Tensor relu(torch::Tensor x);
torch::Tensor bias_relu(torch::Tensor x, torch::Tensor bias);
torch::Tensor linear_relu(torch::Tensor x, torch::Tensor packed, torch::Tensor bias);
torch::Tensor layer_norm(torch::Tensor x, torch::Tensor weight, torch::Tensor bias, double eps);
"""

CUDA = """
#include <c10/cuda/CUDAStream.h>

__global__ void sigmoid_kernel(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 1 / (1 + expf(-x[i]));
}

__global__ void multiply_kernel(const float* a, const float* b, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a[i] * b[i];
}

__global__ void relu_kernel(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fmaxf(x[i], 0);
}

__global__ void bias_relu_kernel(const float* x, const float* bias, float* y, int n, int width) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fmaxf(x[i] + bias[i % width], 0);
}

// `packed` is the transposed weight: depth by width.
__global__ void linear_relu_kernel(const float* x, const float* packed, const float* bias,
                                   float* y, int depth, int width) {
  for (int j = threadIdx.x; j < width; j += blockDim.x) {
    float sum = bias[j];
    for (int k = 0; k < depth; ++k) sum += x[blockIdx.x * depth + k] * packed[k * width + j];
    y[blockIdx.x * width + j] = fmaxf(sum, 0);
  }
}

__global__ void layer_norm_kernel(const float* x, const float* weight, const float* bias,
                                  float* y, int width, float eps) {
  x += blockIdx.x * width;
  y += blockIdx.x * width;
  float mean = 0, variance = 0;
  for (int j = 0; j < width; ++j) mean += x[j] / width;
  for (int j = 0; j < width; ++j) variance += (x[j] - mean) * (x[j] - mean) / width;
  for (int j = threadIdx.x; j < width; j += blockDim.x)
    y[j] = (x[j] - mean) * rsqrtf(variance + eps) * weight[j] + bias[j];
}

static cudaStream_t stream() { return c10::cuda::getCurrentCUDAStream(); }
static int blocks(const torch::Tensor& x) { return (x.numel() + 255) / 256; }
static float* floats(const torch::Tensor& x) { return x.data_ptr<float>(); }

void sigmoid_out(torch::Tensor x, torch::Tensor y) {
  sigmoid_kernel<<<blocks(x), 256, 0, stream()>>>(floats(x), floats(y), x.numel());
}

torch::Tensor sigmoid(torch::Tensor x) {
  auto y = torch::empty_like(x);
  ::sigmoid_out(x, y);
  return y;
}

torch::Tensor multiply(torch::Tensor a, torch::Tensor b) {
  auto y = torch::empty_like(a);
  multiply_kernel<<<blocks(a), 256, 0, stream()>>>(floats(a), floats(b), floats(y), a.numel());
  return y;
}

torch::Tensor relu(torch::Tensor x) {
  auto y = torch::empty_like(x);
  relu_kernel<<<blocks(x), 256, 0, stream()>>>(floats(x), floats(y), x.numel());
  return y;
}

torch::Tensor bias_relu(torch::Tensor x, torch::Tensor bias) {
  auto y = torch::empty_like(x);
  bias_relu_kernel<<<blocks(x), 256, 0, stream()>>>(floats(x), floats(bias), floats(y), x.numel(),
                                                    x.size(1));
  return y;
}

torch::Tensor linear_relu(torch::Tensor x, torch::Tensor packed, torch::Tensor bias) {
  auto y = torch::empty({x.size(0), packed.size(1)}, x.options());
  linear_relu_kernel<<<x.size(0), 128, 0, stream()>>>(floats(x), floats(packed), floats(bias),
                                                      floats(y), x.size(1), packed.size(1));
  return y;
}

torch::Tensor layer_norm(torch::Tensor x, torch::Tensor weight, torch::Tensor bias, double eps) {
  auto y = torch::empty_like(x);
  layer_norm_kernel<<<x.size(0), 128, 0, stream()>>>(floats(x), floats(weight), floats(bias),
                                                     floats(y), x.size(1), eps);
  return y;
}
"""

ops = load_inline(
    name="shared_ops",
    cpp_sources=CPP,
    cuda_sources=CUDA,
    functions=[
        "sigmoid",
        "sigmoid_out",
        "multiply",
        "relu",
        "bias_relu",
        "linear_relu",
        "layer_norm",
    ],
)
