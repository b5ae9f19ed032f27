"""Writes a problem and a submission with one small kernel for each feature of a family.

    features.py FAMILY SEED > file.py

The problem computes each result from its definition, with NumPy. Integer results must be equal, and
floating-point ones within the tolerance. The seed chooses the block, the grid, and every constant.

A kernel sees the floats a, b and c, the integers i and j, its rank t, its lane, and the scratch
arrays `ints` and `floats`, which begin as zeros. In NumPy each is an array of [blocks, threads].
"""

import random
import sys

family, seed = sys.argv[1], int(sys.argv[2])
draw = random.Random(f"{family} {seed}")
THREADS, BLOCKS = 32 * draw.randint(2, 8), draw.randint(2, 12)
features = []


def add(name, kind, code, wanted, declarations=""):
    body = code if ";" in code else f"return {code};"
    features.append((name, kind, body, wanted, declarations))


def math():
    for name, wanted in {
        "sin": "np.sin(a)", "cos": "np.cos(a)", "tanh": "np.tanh(a)", "atan": "np.arctan(a)",
        "sinh": "np.sinh(a)", "cosh": "np.cosh(a)", "asinh": "np.arcsinh(a)", "exp": "np.exp(a)",
        "exp2": "np.exp2(a)", "expm1": "np.expm1(a)", "cbrt": "np.cbrt(a)", "fabs": "abs(a)",
        "floor": "np.floor(a)", "ceil": "np.ceil(a)", "trunc": "np.trunc(a)", "rint": "np.rint(a)",
        "erf": "special('erf', a)", "erfc": "special('erfc', a)", "erfcx": "special('erfcx', a)",
        "normcdf": "special('ndtr', a)", "sinpi": "np.sin(np.pi * wide(a))",
        "cospi": "np.cos(np.pi * wide(a))",
    }.items():  # fmt: skip
        add(name + "f", "float", f"{name}f(a)", wanted)
        add(name, "float", f"{name}(double(a))", wanted)
    for name, wanted in {
        "logf": "np.log(c)", "log2f": "np.log2(c)", "log10f": "np.log10(c)",
        "log1pf": "np.log1p(c)",
        "sqrtf": "np.sqrt(c)", "rsqrtf": "c ** -0.5", "rcbrtf": "1 / np.cbrt(c)",
        "asinf": "np.arcsin(c)", "atanhf": "np.arctanh(c)", "lgammaf": "special('gammaln', c)",
        "erfinvf": "special('erfinv', c)", "normcdfinvf": "special('ndtri', c)",
        "__expf": "np.exp(c)", "__logf": "np.log(c)", "__sinf": "np.sin(c)", "__exp10f": "10 ** c",
        "__tanhf": "np.tanh(c)", "__frsqrt_rn": "c ** -0.5", "std::exp": "np.exp(c)",
    }.items():  # fmt: skip
        add(name.replace(":", "_") + "_of_fraction", "float", f"{name}(c)", wanted)
    add("pow", "float", "powf(c, a) + pow(c, 3)", "c ** a + c ** 3")
    add("fma", "float", "fmaf(a, b, c)", "a * b + c")
    add(
        "clamp",
        "float",
        "fminf(fmaxf(a, b), c) + __saturatef(a)",
        "np.minimum(np.maximum(a, b), c) + a.clip(0, 1)",
    )
    add(
        "hypot",
        "float",
        "hypotf(a, b) + atan2f(a, b) + fmodf(a, c)",
        "np.hypot(a, b) + np.arctan2(a, b) + np.fmod(a, c)",
    )
    add(
        "sincos",
        "float",
        "float s, k; sincosf(a, &s, &k); return s - 2 * k;",
        "np.sin(a) - 2 * np.cos(a)",
    )
    add("frexp", "float", "int e; float m = frexpf(a, &e); return m + e;", "sum(np.frexp(a))")
    add("divide", "float", "__fdividef(a, c)", "a / c")
    add(
        "classify", "int", "isnan(logf(a)) + 2 * isinf(c / 0.f) + 4 * signbit(a)", "2 + 5 * (a < 0)"
    )
    for mode in ("rn", "rz", "rd", "ru"):
        add(
            f"fmul_{mode}",
            "int",
            f"__float_as_int(__fmul_{mode}(a, b))",
            f"bits(rounded(wide(a) * b, '{mode}'))",
        )
        add(f"to_int_{mode}", "int", f"__float2int_{mode}(a * 8)", f"WHOLE['{mode}'](a * 8)")
        add(
            f"from_int_{mode}",
            "int",
            f"__float_as_int(__int2float_{mode}(i))",
            f"bits(rounded(wide(i), '{mode}'))",
        )


def integers():
    shift, selector = draw.randint(1, 31), int("".join(draw.choices("01234567", k=4)), 16)
    add("popc", "int", "__popc(i) + __popcll(j)", "count(u(i)) + count(u(j)) + 32 * (j < 0)")
    add("clz", "int", "__clz(i >> lane)", "32 - length(u(i >> lane))")
    add("ffs", "int", "__ffs(i << lane)", "length(u((i << lane) & -(i << lane)))")
    add("brev", "int", "__brev(i)", "sum((u(i) >> k & 1) << 31 - k for k in range(32))")
    add(
        "mulhi",
        "int",
        "__mulhi(i, j) ^ __umulhi(i, j)",
        "(i * j >> 32) ^ (u(i).astype('u8') * u(j).astype('u8') >> np.uint64(32)).astype('i8')",
    )
    add(
        "hadd",
        "int",
        "__hadd(i, j) ^ __rhadd(i, j) ^ __sad(i, j, 3)",
        "(i + j >> 1) ^ (i + j + 1 >> 1) ^ abs(i - j) + 3",
    )
    add(
        "byte_perm",
        "int",
        f"__byte_perm(i, j, {selector})",
        f"sum(((j << 32 | u(i)) >> 8 * ({selector} >> 4 * k & 7) & 255) << 8 * k for k in "
        "range(4))",
    )
    add("funnel", "int", f"__funnelshift_r(i, j, {shift})", f"(j << 32 | u(i)) >> {shift}")
    add(
        "min_max",
        "int",
        "min(i, j) ^ max(unsigned(i), unsigned(j)) ^ abs(j)",
        "np.minimum(i, j) ^ np.maximum(u(i), u(j)) ^ abs(j)",
    )
    add("wraps", "int", "i * j + i", "i * j + i")
    add(
        "divides",
        "int",
        "i / (lane + 1) + i % (lane + 1)",
        "np.trunc(i / (lane + 1)).astype('i8') + np.fmod(i, lane + 1)",
    )
    add("saturates", "int", "int(a * 1e10f)", "wide(a * np.float32(1e10)).clip(-2**31, 2**31 - 1)")
    add(
        "builtins",
        "int",
        "threadIdx.x + 512 * blockIdx.x + warpSize * blockDim.x * gridDim.x",
        "t + 512 * block + 32 * t.size",
    )


def warps():
    for width in (32, draw.choice([2, 4, 8, 16])):
        by, within = draw.randint(1, width - 1), f"lane % {width}"
        for name, source in {
            "": f"lane - {within} + {by}",
            "_up": f"np.where({within} >= {by}, lane - {by}, lane)",
            "_down": f"np.where({within} + {by} < {width}, lane + {by}, lane)",
            "_xor": f"lane ^ {by}",
        }.items():
            call = f"__shfl{name}_sync(~0u, VALUE, {by}{f', {width}' * (width < 32)})"
            add(
                f"shuffle{name}_{width}",
                "int",
                call.replace("VALUE", "i"),
                f"take(i, t - lane + ({source}))",
            )
            add(
                f"shuffle{name}_double_{width}",
                "float",
                call.replace("VALUE", "double(a)"),
                f"take(a, t - lane + ({source}))",
            )
    add(
        "shuffle_half",
        "float",
        "__half2float(__shfl_xor_sync(~0u, __float2half(a), 1))",
        "take(half(a), t ^ 1)",
    )
    add("ballot", "int", "__ballot_sync(~0u, a > 0)", "in_warp(np.sum, (a > 0) << lane)")
    add(
        "votes",
        "int",
        "__all_sync(~0u, a > -2) + 2 * __any_sync(~0u, a > 2)",
        "in_warp(np.all, a > -2) + 2 * in_warp(np.any, a > 2)",
    )
    add(
        "match_any",
        "int",
        "__match_any_sync(~0u, i & 3)",
        "sum((take(i & 3, t - lane + k) == i & 3) << k for k in range(32))",
    )
    add(
        "match_all",
        "int",
        "int same; __match_all_sync(~0u, t / 48, &same); return same;",
        "in_warp(np.min, t // 48) == in_warp(np.max, t // 48)",
    )
    add(
        "reduce",
        "int",
        "__reduce_add_sync(~0u, i) ^ __reduce_max_sync(~0u, j)",
        "in_warp(np.sum, i) ^ in_warp(np.max, j)",
    )
    lanes = draw.randint(2, 31)
    add(
        "some_lanes",
        "int",
        f"if (lane >= {lanes}) return 0; return __ballot_sync({2**lanes - 1}u, i & 1);",
        f"(lane < {lanes}) * in_warp(np.sum, (i & 1) * (lane < {lanes}) << lane)",
    )
    add("active", "int", "__activemask()", "t * 0 - 1")
    add(
        "syncwarp",
        "int",
        "__shared__ int s[256]; s[t] = i; __syncwarp(); return s[t ^ 5];",
        "take(i, t ^ 5)",
    )
    add(
        "tile",
        "int",
        "auto g = cg::tiled_partition<8>(cg::this_thread_block()); "
        "return g.shfl(i, 3) + g.thread_rank();",
        "take(i, t - t % 8 + 3) + t % 8",
    )


def blocks():
    by = draw.randint(1, THREADS - 1)
    add(
        "rotate",
        "float",
        f"__shared__ float s[256]; s[t] = a; __syncthreads(); return s[(t + {by}) % blockDim.x];",
        f"take(a, (t + {by}) % {THREADS})",
    )
    add(
        "dynamic",
        "int",
        "extern __shared__ int d[]; d[t] = i; __syncthreads(); return d[blockDim.x - 1 - t];",
        "i[:, ::-1]",
    )
    add(
        "scan",
        "int",
        "__shared__ int s[256]; s[t] = i; __syncthreads(); for (int k = 1; k < blockDim.x; "
        "k *= 2) { int v = t >= k ? s[t - k] : 0; __syncthreads(); s[t] += v; __syncthreads(); "
        "} return s[t];",
        "i.cumsum(1)",
    )
    add(
        "counting_barriers",
        "int",
        "int n = __syncthreads_count(a > 0), each = __syncthreads_and(a > -3); "
        "return 4 * n + 2 * each + __syncthreads_or(a > 3);",
        "4 * in_block(np.sum, a > 0) + 2 * in_block(np.all, a > -3) + in_block(np.any, a > 3)",
    )
    add(
        "group",
        "int",
        "__shared__ int s[256]; s[t] = i; cg::this_thread_block().sync(); return s[0];",
        "take(i, t * 0)",
    )
    table = [draw.randint(-99, 99) for _ in range(8)]
    listed = ", ".join(map(str, table))
    add(
        "constant",
        "int",
        "table[i & 7]",
        f"np.array({table})[i & 7]",
        f"__constant__ int table[8] = {{{listed}}};",
    )
    add(
        "variable",
        "int",
        "variable[j & 7]",
        f"np.array({table})[j & 7]",
        f"__device__ int variable[8] = {{{listed}}};",
    )
    add(
        "local",
        "int",
        "int own[8]; for (int k = 0; k < 8; ++k) own[k] = k * j; return own[i & 7];",
        "(i & 7) * j",
    )
    add(
        "vector",
        "float",
        "float4 v = reinterpret_cast<const float4*>(all)[t / 4]; return v.x + 2 * v.w;",
        "a.flat[t // 4 * 4] + 2 * a.flat[t // 4 * 4 + 3]",
    )
    add(
        "vector_store",
        "float",
        "__shared__ float2 s[256]; s[t] = make_float2(a, b); __syncthreads(); "
        "return s[t ^ 1].x - s[t].y;",
        "take(a, t ^ 1) - b",
    )
    add("cached", "float", "__ldg(all + t) + __ldcg(all + lane)", "a.flat[t] + a.flat[lane]")
    add(
        "bytes",
        "int",
        "__shared__ unsigned char s[256]; s[t] = i; __syncthreads(); return s[t ^ 3];",
        "take(i, t ^ 3) & 255",
    )
    add(
        "chosen",
        "float",
        "__shared__ float s[256]; s[t] = b; __syncthreads(); const float* p = i & 1 ? s : all; "
        "return p[t];",
        "np.where(i & 1, b, a.flat[t])",
    )
    add(
        "templates",
        "float",
        f"return power<{by % 5 + 1}>(c, [&](float x) {{ return x + a; }});",
        f"c ** {by % 5 + 1} + a",
        "template <int N, typename F> __device__ float power(float x, F f) { float p = 1; "
        "for (int k = 0; k < N; ++k) p *= x; return f(p); }",
    )


def atomics():
    def both(name, kind, start, update, wanted):
        for where, place in (
            ("shared", f"__shared__ {kind} s;"),
            ("global", f"{kind}& s = {kind}s[blockIdx.x];"),
        ):
            code = f"{place} if (t == 0) s = {start}; __syncthreads(); "
            code += f"{update}; __syncthreads(); return s;"
            add(f"{name}_{where}", kind, code, wanted)

    both("add", "int", 0, "atomicAdd(&s, i); atomicSub(&s, j)", "in_block(np.sum, i - j)")
    both("add_float", "float", 0, "atomicAdd(&s, c)", "in_block(np.sum, c)")
    both("add_block", "int", 0, "atomicAdd_block(&s, i)", "in_block(np.sum, i)")
    both("max", "int", 0, "atomicMax(&s, i)", "in_block(np.max, i).clip(0)")
    both("min", "int", -1, "atomicMin((unsigned*)&s, i)", "in_block(np.min, u(i))")
    both("xor", "int", 0, "atomicXor(&s, i)", "in_block(np.bitwise_xor.reduce, i)")
    both(
        "or",
        "int",
        0,
        "atomicOr(&s, 1 << (i & j & 31))",
        "in_block(np.bitwise_or.reduce, 1 << (i & j & 31))",
    )
    wrap = draw.randint(3, 40)
    both("inc", "int", 0, f"atomicInc((unsigned*)&s, {wrap})", f"t * 0 + {THREADS % (wrap + 1)}")
    both(
        "cas",
        "float",
        -9,
        "int old = __float_as_int(s), was; do { was = old; "
        "old = atomicCAS((int*)&s, was, __float_as_int(fmaxf(__int_as_float(was), a))); "
        "} while (old != was)",
        "in_block(np.max, a)",
    )
    add(
        "half",
        "float",
        "__shared__ __half s; if (t == 0) s = __float2half(0); __syncthreads(); "
        "atomicAdd(&s, __int2half_rn(i & 3)); __syncthreads(); return __half2float(s);",
        "in_block(np.sum, i & 3)",
    )
    add(
        "lock",
        "int",
        "volatile int* sum = ints + 2 * blockIdx.x; int* lock = ints + 2 * blockIdx.x + 1; "
        "while (atomicCAS(lock, 0, 1)) {} __threadfence(); *sum = *sum + i; __threadfence(); "
        "atomicExch(lock, 0); __syncthreads(); return *sum;",
        "in_block(np.sum, i)",
    )


def halves():
    low, high = "__low2float", "__high2float"
    for kind, one, pair, down, up, both, floor in (
        ("half", "__half", "__half2", "__float2half", "__half2float", "__floats2half2_rn",
         "__half2int_rd"),
        ("brain", "__nv_bfloat16", "__nv_bfloat162", "__float2bfloat16", "__bfloat162float",
         "__floats2bfloat162_rn", "__bfloat162int_rd"),
    ):  # fmt: skip
        x, y, z = (f"{down}({name})" for name in "abc")
        p, q, r = (f"wide({kind}({name}))" for name in "abc")
        for name, code, wanted in (
            ("convert", x, p), ("add", f"__hadd({x}, {y})", f"{p} + {q}"),
            ("sub", f"__hsub({x}, {y})", f"{p} - {q}"), ("mul", f"__hmul({x}, {y})", f"{p} * {q}"),
            ("fma", f"__hfma({x}, {y}, {z})", f"{p} * {q} + {r}"),
            ("relu", f"__hfma_relu({x}, {y}, {z})", f"np.maximum({p} * {q} + {r}, 0)"),
            ("max", f"__hmax(__hneg({x}), __habs({y}))", f"np.maximum(-{p}, abs({q}))"),
            ("floor", f"hfloor({x})", f"np.floor({p})"),
        ):  # fmt: skip
            add(f"{kind}_{name}", "int", f"__float_as_int({up}({code}))", f"bits({kind}({wanted}))")
        # These are approximate, so only the leading bits are compared.
        for name, exact, wanted in (
            ("hexp", "expf", "np.exp"),
            ("hlog", "logf", "np.log"),
            ("hsqrt", "sqrtf", "np.sqrt"),
            ("hsin", "sinf", "np.sin"),
            ("hrcp", "1 /", "np.reciprocal"),
        ):
            add(
                f"{kind}_{name}",
                "int",
                f"fabsf({up}({name}({z})) / ({exact}({up}({z}))) - 1) < 0.01f",
                f"np.isfinite({wanted}({r}))",
            )
        add(
            f"{kind}_compare",
            "int",
            f"__hlt({x}, {y}) + 2 * __hge({x}, {z}) + 4 * __hisnan({down}(logf(b)))",
            f"({p} < {q}) + 2 * ({p} >= {r}) + 4 * (b < 0)",
        )
        add(
            f"{kind}_pair",
            "float",
            f"{pair} v = __hmul2({both}(a, b), {both}(c, a)); return {low}(v) - {high}(v);",
            f"{kind}({p} * {r}) - {kind}({q} * {p})",
        )
        add(
            f"{kind}_pair_compare",
            "float",
            f"{pair} v = __hgt2({both}(a, b), {both}(c, a)); return {low}(v) + 2 * {high}(v);",
            f"({p} > {r}) + 2 * ({q} > {p})",
        )
        add(f"{kind}_to_int", "int", f"{floor}({x})", f"np.floor({p})")
        add(
            f"{kind}_shared",
            "float",
            f"__shared__ {one} s[256]; s[t] = {x}; __syncthreads(); return {up}(s[t ^ 1]);",
            f"take({p}, t ^ 1)",
        )
    add(
        "tiny",
        "int",
        "__float_as_int(__half2float(__float2half(a * 1e-6f)))",
        "bits(half(a * np.float32(1e-6)))",
    )
    add(
        "huge",
        "int",
        "__float_as_int(__half2float(__float2half(a * 1e5f)))",
        "bits(half(a * np.float32(1e5)))",
    )
    add(
        "torch_half",
        "float",
        "at::Half x = a, y = b; return x * y;",
        "half(wide(half(a)) * half(b))",
    )


globals()[family]()
KERNELS = "\n".join(
    f"""{declarations}
__device__ {kind} compute_{name}(PARAMETERS) {{ {body} }}
KERNEL({name}, {kind})"""
    for name, kind, body, _, declarations in features
)
LAUNCHES = "\n".join(f"  LAUNCH({name}, {kind})" for name, kind, *_ in features)
WANTED = "\n".join(
    f'            "{name}": as_{kind}({wanted}),' for name, kind, _, wanted, _ in features
)

print(f'''import numpy as np
import torch
from torch.utils.cpp_extension import load_inline

WHOLE = {{"rn": np.rint, "rz": np.trunc, "rd": np.floor, "ru": np.ceil}}
def wide(x): return x.astype("f8")
def bits(x): return x.astype("f4").view("i4")
def u(x): return x & 0xFFFFFFFF
def count(x): return sum(x >> k & 1 for k in range(32))
def length(x): return sum(x >> k > 0 for k in range(32))
def take(x, ranks): return np.take_along_axis(x, ranks, 1)
def in_block(f, x): return np.broadcast_to(f(x, 1)[:, None], x.shape)
def in_warp(f, x): return in_block(f, x.reshape(-1, 32)).reshape(x.shape)
def special(name, x): return getattr(torch.special, name)(torch.from_numpy(wide(x))).numpy()
def half(x): return x.astype("f2").astype("f4")
def brain(x):
    fraction, exponent = np.frexp(wide(x))
    return np.ldexp(np.rint(fraction * 256), exponent - 8).astype("f4")
def rounded(x, mode):
    fraction, exponent = np.frexp(x)
    return np.ldexp(WHOLE[mode](fraction * 2**24), exponent - 24)
def as_int(x): return torch.from_numpy(x.astype("i8").astype("i4"))
def as_float(x): return torch.from_numpy(x.astype("f4"))

class Model(torch.nn.Module):
    def forward(self, *given):
        a, b, c, i, j = (each.cpu().numpy() for each in given)
        i, j = i.astype("i8"), j.astype("i8")
        block, t = np.indices(a.shape)
        lane = t % 32
        wanted = {{
{WANTED}
        }}
        return {{name: each.to(given[0].device) for name, each in wanted.items()}}

def get_inputs():
    shape = ({BLOCKS}, {THREADS})
    floats = [torch.randn(shape), torch.randn(shape), torch.rand(shape) * 0.9 + 0.05]
    return floats + [torch.randint(-2**31, 2**31, shape).int() for _ in "ij"]

def get_init_inputs():
    return []

CUDA = r"""
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
namespace cg = cooperative_groups;
#define PARAMETERS float a, float b, float c, int i, int j, int t, int lane, const float* all, \\
  int* ints, float* floats
#define KERNEL(name, T) \\
  __global__ void run_##name(T* out, const float* a, const float* b, const float* c, \\
      const int* i, \\
                             const int* j, int* ints, float* floats) {{ \\
    int t = threadIdx.x, n = blockIdx.x * blockDim.x + t; \\
    out[n] = compute_##name(a[n], b[n], c[n], i[n], j[n], t, t % 32, a, ints, floats); \\
  }}
{KERNELS}

#define LAUNCH(name, T) {{ \\
    auto ints = torch::zeros_like(i), floats = torch::zeros_like(a); \\
    results.push_back(torch::empty_like(a, torch::dtype<T>())); \\
    run_##name<<<{BLOCKS}, {THREADS}, {4 * THREADS}>>>(results.back().data_ptr<T>(), \\
        a.data_ptr<float>(), \\
        b.data_ptr<float>(), c.data_ptr<float>(), i.data_ptr<int>(), j.data_ptr<int>(), \\
        ints.data_ptr<int>(), floats.data_ptr<float>()); \\
  }}
using torch::Tensor;
std::vector<Tensor> run(Tensor a, Tensor b, Tensor c, Tensor i, Tensor j) {{
  std::vector<Tensor> results;
{LAUNCHES}
  return results;
}}
"""

class ModelNew(torch.nn.Module):
    def forward(self, *given):
        declaration = "using T = torch::Tensor; std::vector<T> run(T, T, T, T, T);"
        results = load_inline("features", declaration, CUDA, functions=["run"]).run(*given)
        return dict(zip({[name for name, *_ in features]}, results))
''')
