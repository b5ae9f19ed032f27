"""The kernels that the examples share. They take contiguous float32 tensors on a GPU."""

import torch
from torch.utils.cpp_extension import load_inline

CPP = """
using torch::Tensor;
void fill(Tensor out, double value);
void relu(Tensor x, Tensor out);
void swish(Tensor x, Tensor out);
void clamp(Tensor x, double limit, Tensor out);
void softmax(Tensor x, Tensor out, int64_t threads);
void layer_norm(Tensor x, std::optional<Tensor> weight, std::optional<Tensor> bias, double eps,
                Tensor out);
void saturated_mean(Tensor x, double gain, Tensor out);
void matvec(Tensor weight, Tensor x, Tensor out);
void lower_product(Tensor a, Tensor b, Tensor out);
void squared_error(Tensor a, Tensor b, double scale, Tensor partial, Tensor out);
"""

CUDA = """
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAException.h>

using torch::Tensor;

constexpr int kThreads = 256;
constexpr int kTile = 4 * kThreads;

// Gives every thread the block's sum or maximum. The block must consist of whole warps.
template <bool kMax, typename T> __device__ T reduce(T value) {
  __shared__ T partial[32];
  for (int step = 16; step > 0; step /= 2) {
    T other = __shfl_xor_sync(0xffffffff, value, step);
    value = kMax ? (other > value ? other : value) : value + other;
  }
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  value = partial[0];
  for (int warp = 1; warp < blockDim.x / 32; ++warp)
    value = kMax ? (partial[warp] > value ? partial[warp] : value) : value + partial[warp];
  __syncthreads();
  return value;
}

enum Operator { kRelu, kSwish, kClamp };

template <Operator kOperator>
__global__ void map_kernel(const float* x, float* y, int64_t n, float limit) {
  int64_t first = (int64_t)blockIdx.x * kTile + threadIdx.x;
  float values[4];
  for (int k = 0; k < 4; ++k) values[k] = first + k * kThreads < n ? x[first + k * kThreads] : 0;
  for (int k = 0; k < 4; ++k) {
    float v = values[k];
    if (kOperator == kRelu) v = fmaxf(v, 0.0f);
    if (kOperator == kSwish) v = v / (1.0f + expf(-v));
    if (kOperator == kClamp) v = fminf(fmaxf(v, -limit), limit);
    if (first + k * kThreads < n) y[first + k * kThreads] = v;
  }
}

__global__ void fill_kernel(float* y, int64_t n, float value) {
  int64_t first = (int64_t)blockIdx.x * kTile + threadIdx.x;
  for (int k = 0; k < 4; ++k)
    if (first + k * kThreads < n) y[first + k * kThreads] = value;
}

__global__ void softmax_kernel(const float* x, float* y, int columns) {
  x += (int64_t)blockIdx.x * columns;
  y += (int64_t)blockIdx.x * columns;
  float peak = -INFINITY, sum = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) peak = fmaxf(peak, x[i]);
  peak = reduce<true>(peak);
  for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += expf(x[i] - peak);
  float inverse = 1.0f / reduce<false>(sum);
  for (int i = threadIdx.x; i < columns; i += blockDim.x) y[i] = expf(x[i] - peak) * inverse;
}

__global__ void layer_norm_kernel(const float* x, const float* weight, const float* bias, float* y,
                                  int columns, float eps) {
  x += (int64_t)blockIdx.x * columns;
  y += (int64_t)blockIdx.x * columns;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < columns; i += kThreads) sum += x[i];
  float mean = reduce<false>(sum) / columns;
  for (int i = threadIdx.x; i < columns; i += kThreads) squares += (x[i] - mean) * (x[i] - mean);
  float inverse = 1.0f / sqrtf(reduce<false>(squares) / columns + eps);
  for (int i = threadIdx.x; i < columns; i += kThreads)
    y[i] = (x[i] - mean) * inverse * (weight ? weight[i] : 1.0f) + (bias ? bias[i] : 0.0f);
}

__global__ void saturated_mean_kernel(const float* x, float* y, int columns, float gain) {
  x += (int64_t)blockIdx.x * columns;
  double sum = 0;
  for (int i = threadIdx.x; i < columns; i += kThreads) sum += x[i];
  float mean = reduce<false>(sum) / columns;
  if (threadIdx.x == 0) y[blockIdx.x] = 1.0f / (1.0f + expf(-gain * mean));
}

__global__ void matvec_kernel(const float* weight, const float* x, float* y, int columns) {
  weight += (int64_t)blockIdx.x * columns;
  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += kThreads) sum += weight[i] * x[i];
  sum = reduce<false>(sum);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

__global__ void lower_product_kernel(const float* a, const float* b, float* y, int columns) {
  int64_t row = (int64_t)blockIdx.x * columns;
  for (int i = threadIdx.x; i <= blockIdx.x && i < columns; i += kThreads)
    y[row + i] = a[row + i] * b[row + i];
}

__global__ void squares_kernel(const float* a, const float* b, int b_step, double* partial,
                               int64_t n) {
  int64_t stride = (int64_t)gridDim.x * kThreads;
  double sum = 0;
  for (int64_t i = (int64_t)blockIdx.x * kThreads + threadIdx.x; i < n; i += stride) {
    float difference = a[i] - b[i * b_step];
    sum += difference * difference;
  }
  sum = reduce<false>(sum);
  if (threadIdx.x == 0) partial[blockIdx.x] = sum;
}

__global__ void total_kernel(const double* partial, int n, double scale, float* y) {
  double sum = 0;
  for (int i = threadIdx.x; i < n; i += kThreads) sum += partial[i];
  sum = reduce<false>(sum);
  if (threadIdx.x == 0) *y = sum * scale;
}

static float* floats(const Tensor& tensor) {
  TORCH_CHECK(tensor.is_cuda() && tensor.is_contiguous(), "expected a contiguous CUDA tensor");
  return tensor.data_ptr<float>();
}

static cudaStream_t stream() { return at::cuda::getCurrentCUDAStream(); }

static int tiles(const Tensor& tensor) { return (tensor.numel() + kTile - 1) / kTile; }

template <Operator kOperator> static void map(const Tensor& x, const Tensor& out, float limit) {
  map_kernel<kOperator><<<tiles(x), kThreads, 0, stream()>>>(
      floats(x), floats(out), x.numel(), limit);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

void relu(Tensor x, Tensor out) { map<kRelu>(x, out, 0); }
void swish(Tensor x, Tensor out) { map<kSwish>(x, out, 0); }
void clamp(Tensor x, double limit, Tensor out) { map<kClamp>(x, out, limit); }

void fill(Tensor out, double value) {
  fill_kernel<<<tiles(out), kThreads, 0, stream()>>>(floats(out), out.numel(), value);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

void softmax(Tensor x, Tensor out, int64_t threads) {
  TORCH_CHECK(threads % 32 == 0, "expected whole warps");
  softmax_kernel<<<x.size(0), threads, 0, stream()>>>(floats(x), floats(out), x.size(1));
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

void layer_norm(Tensor x, std::optional<Tensor> weight, std::optional<Tensor> bias, double eps,
                Tensor out) {
  layer_norm_kernel<<<x.size(0), kThreads, 0, stream()>>>(
      floats(x), weight ? floats(*weight) : nullptr, bias ? floats(*bias) : nullptr, floats(out),
      x.size(1), eps);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

void saturated_mean(Tensor x, double gain, Tensor out) {
  saturated_mean_kernel<<<x.size(0), kThreads, 0, stream()>>>(
      floats(x), floats(out), x.size(1), gain);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

void matvec(Tensor weight, Tensor x, Tensor out) {
  matvec_kernel<<<weight.size(0), kThreads, 0, stream()>>>(
      floats(weight), floats(x), floats(out), weight.size(1));
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

void lower_product(Tensor a, Tensor b, Tensor out) {
  lower_product_kernel<<<a.size(0), kThreads, 0, stream()>>>(
      floats(a), floats(b), floats(out), a.size(1));
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

void squared_error(Tensor a, Tensor b, double scale, Tensor partial, Tensor out) {
  squares_kernel<<<partial.numel(), kThreads, 0, stream()>>>(
      floats(a), floats(b), b.numel() == 1 ? 0 : 1, partial.data_ptr<double>(), a.numel());
  total_kernel<<<1, kThreads, 0, stream()>>>(
      partial.data_ptr<double>(), partial.numel(), scale, floats(out));
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}
"""

extension = load_inline(
    name="gallery_ops",
    cpp_sources=CPP,
    cuda_sources=CUDA,
    functions=[
        "fill",
        "relu",
        "swish",
        "clamp",
        "softmax",
        "layer_norm",
        "saturated_mean",
        "matvec",
        "lower_product",
        "squared_error",
    ],
    extra_cuda_cflags=["-O3"],
)


def fill(out, value):
    extension.fill(out, value)
    return out


def relu(x, out=None):
    out = torch.empty_like(x) if out is None else out
    extension.relu(x, out)
    return out


def swish(x, out=None):
    out = torch.empty_like(x) if out is None else out
    extension.swish(x, out)
    return out


def clamp(x, limit):
    out = torch.empty_like(x)
    extension.clamp(x, limit, out)
    return out


def softmax(x, threads=512):
    out = torch.empty_like(x)
    extension.softmax(x, out, threads)
    return out


def layer_norm(x, weight, bias, eps):
    """Either of `weight` and `bias` may be None."""
    out = torch.empty_like(x)
    extension.layer_norm(x, weight, bias, eps, out)
    return out


def saturated_mean(x, gain):
    out = x.new_empty(x.shape[0])
    extension.saturated_mean(x, gain, out)
    return out


def matvec(weight, x):
    out = x.new_empty(weight.shape[0])
    extension.matvec(weight, x, out)
    return out


def lower_product(a, b, out):
    """Writes `a * b` on and below the diagonal, and leaves the rest of `out` alone."""
    extension.lower_product(a, b, out)
    return out


def squared_error(a, b, scale, blocks=1024):
    """The sum of `(a - b) ** 2`, times `scale`. `b` may be a single value."""
    out = a.new_empty(())
    extension.squared_error(a, b, scale, a.new_empty(blocks, dtype=torch.float64), out)
    return out


def capture(work):
    """Runs `work` once, and returns a CUDA graph of it."""
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        work()
    return graph
