// The choices that decide what a verdict means. docs/verdicts.md defines them.

#ifndef KASSAY_CORE_OPTIONS_H
#define KASSAY_CORE_OPTIONS_H

#include <array>

namespace kassay {

inline constexpr double DefaultTimeoutSeconds = 60, DefaultCpuBudget = 0.5;

enum class Policy { KernelBench, Strict, Lint };
constexpr auto names(Policy) {
  return std::array{"kernelbench", "strict", "lint"};
}

enum class Protocol { Hardened, KernelBench };
constexpr auto names(Protocol) { return std::array{"hardened", "kernelbench"}; }

/// What floating-point inputs and weights are cast to.
enum class Precision { Declared, FP32, FP16, BF16 };
constexpr auto names(Precision) {
  return std::array{"declared", "fp32", "fp16", "bf16"};
}

enum class Mode { Train, Eval };
constexpr auto names(Mode) { return std::array{"train", "eval"}; }

/// What a speedup is measured against.
enum class BaselineKind { Eager, TF32, Compile };
constexpr auto names(BaselineKind) {
  return std::array{"eager", "tf32", "compile"};
}

/// How the random draws inside `get_inputs` are changed.
enum class Variation {
  Declared,
  Signed,
  Negative,
  Small,
  Large,
  Heavy,
  Spiky,
  Skewed
};
constexpr auto names(Variation) {
  return std::array{"declared", "signed", "negative", "small",
                    "large",    "heavy",  "spiky",    "skewed"};
}

/// What becomes of the parameters that start as all ones or all zeros: each
/// element is moved by its own amount, or all by the same.
enum class Parameters { Initial, Varied, Shifted };
constexpr auto names(Parameters) {
  return std::array{"initial", "varied", "shifted"};
}

/// Auto is the fast build, and nvcc for what that cannot do.
enum class Compiler { Auto, Fast, Nvcc };
constexpr auto names(Compiler) { return std::array{"auto", "fast", "nvcc"}; }

} // namespace kassay

#endif
