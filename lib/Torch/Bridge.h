// What the files of this folder share. They are the only code that depends on
// torch's ABI, and kassay compiles them on first use for each release of torch.

#ifndef KASSAY_LIB_TORCH_BRIDGE_H
#define KASSAY_LIB_TORCH_BRIDGE_H

#include "kassay/Runtime/Framework.h"
#include <torch/extension.h>

namespace kassay {

/// A member of a module of the kassay package.
py::object package(const char *Module, const char *Name);

[[noreturn]] void raise(const py::error_already_set &Error);

/// Runs \p Body, and turns whatever it throws into a Raised.
template <typename Function> auto guarded(Function Body) {
  try {
    return Body();
  } catch (const py::error_already_set &Error) {
    raise(Error);
  } catch (const c10::OutOfMemoryError &Error) {
    throw Raised{"out-of-memory", Error.what_without_backtrace()};
  } catch (const c10::Error &Error) {
    throw Raised{"exception", Error.what_without_backtrace()};
  } catch (const std::exception &Error) {
    throw Raised{"exception", Error.what()};
  }
}

Tensor describe(const at::Tensor &From, std::string Name);
at::Tensor view(const Tensor &T, at::Device Device);

std::unique_ptr<Problem> wrapProblem(py::object Loaded, at::Device Device,
                                     bool IsStaged);
std::unique_ptr<TensorMath> createMath(at::Device Device);

inline c10::Device pretended() { return {c10::kCUDA, 0}; }
/// From now on, on this thread, the CPU's memory passes for a CUDA device's.
void masquerade();
void labelAsCuda(const at::Tensor &T);
std::vector<Extent> labelledMemory();
void releaseKeptResults();

void startObserver(std::function<uint64_t()> Launches);
std::vector<ObservedOperator> stopObserver();

} // namespace kassay

#endif
