// Framework.h on LibTorch and the kassay Python package. This file and
// Thunks.cpp are the only code that depends on torch's ABI; kassay compiles
// them on first use for each release of torch.

#include "kassay/Runtime/Framework.h"
#include "kassay/Thunks.h"
#include <torch/extension.h>
#include <unistd.h>

namespace kassay {
namespace {

using NamedTensors = std::vector<std::pair<std::string, at::Tensor>>;

py::object package(const char *Module, const char *Name) {
  return py::module_::import((std::string("kassay.") + Module).c_str())
      .attr(Name);
}

[[noreturn]] void raise(const py::error_already_set &Error) {
  if (Error.trace())
    PyException_SetTraceback(Error.value().ptr(), Error.trace().ptr());
  std::pair<std::string, std::string> Described;
  try {
    Described = package("failures", "describe")(Error.value())
                    .cast<decltype(Described)>();
  } catch (const std::exception &) {
    Described.second = "an exception that cannot be printed";
  }
  throw Raised{Described.first, Described.second};
}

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

Tensor describe(const at::Tensor &From, std::string Name) {
  Tensor T;
  T.Name = std::move(Name);
  T.DType = c10::getDtypeNames(From.scalar_type()).first;
  T.ElementBytes = static_cast<int64_t>(From.element_size());
  T.Offset = From.storage_offset();
  T.Sizes = From.sizes().vec();
  T.Strides = From.strides().vec();
  T.Storage = static_cast<char *>(From.storage().mutable_data());
  T.StorageBytes = From.storage().nbytes();
  T.Owner = std::make_shared<c10::Storage>(From.storage());
  return T;
}

at::Tensor view(const Tensor &T, at::Device Device) {
  auto Options =
      at::dtype(c10::getStringToDtypeMap().at(T.DType)).device(Device);
  if (T.StorageBytes == 0)
    return at::empty(T.Sizes, Options);
  auto Elements = static_cast<int64_t>(T.StorageBytes) / T.ElementBytes;
  return at::from_blob(
             T.Storage, {Elements}, [Owner = T.Owner](void *) {}, Options)
      .as_strided(T.Sizes, T.Strides, T.Offset);
}

class TorchModel : public Model {
public:
  TorchModel(py::object Module, at::Device Device)
      : Module(std::move(Module)), Device(Device) {}

  std::vector<Tensor> state() override {
    return guarded([&] {
      std::vector<Tensor> State;
      for (auto &[Name, T] :
           package("models", "state")(Module).cast<NamedTensors>())
        if (T.device() == Device)
          State.push_back(describe(T, Name));
      return State;
    });
  }

  void bind(const Case &Bound) override {
    guarded([&] {
      Arguments = py::tuple();
      if (Bound.Skeleton.empty())
        return;
      std::vector<at::Tensor> Tensors;
      Tensors.reserve(Bound.Tensors.size());
      for (const Tensor &T : Bound.Tensors)
        Tensors.push_back(view(T, Device));
      Arguments = package("trees", "join")(Bound.Skeleton, Tensors);
    });
  }

  void call() override {
    guarded([&] {
      Output = py::reinterpret_steal<py::object>(
          PyObject_Call(Module.ptr(), Arguments.ptr(), nullptr));
      if (!Output)
        throw py::error_already_set();
    });
  }

  std::vector<Tensor> takeOutput() override {
    return guarded([&] {
      py::list Leaves = package("trees", "leaves")(std::move(Output), Device);
      dropOutput();
      std::vector<Tensor> Taken;
      for (auto &[Name, T] : Leaves.cast<NamedTensors>())
        Taken.push_back(describe(
            T.to(Device).resolve_conj().resolve_neg().contiguous(), Name));
      return Taken;
    });
  }

  void dropOutput() override { Output = py::none(); }

private:
  py::object Module, Output;
  py::tuple Arguments;
  at::Device Device;
};

class TorchProblem : public Problem {
public:
  TorchProblem(py::object Loaded, at::Device Device)
      : Loaded(std::move(Loaded)), Device(Device) {}

  Case draw(uint64_t Seed) override {
    return guarded([&] {
      auto [Skeleton, Tensors] =
          Loaded.attr("draw")(Seed)
              .cast<std::pair<std::string, std::vector<at::Tensor>>>();
      Case Drawn = {Skeleton, {}};
      for (const at::Tensor &T : Tensors)
        Drawn.Tensors.push_back(describe(
            T, "input tensor " + std::to_string(Drawn.Tensors.size() + 1)));
      return Drawn;
    });
  }

  std::unique_ptr<Model> reference() override {
    return guarded([&] {
      return std::make_unique<TorchModel>(Loaded.attr("reference")(), Device);
    });
  }

  std::unique_ptr<Model> submission(const std::string &Options,
                                    BuildService Build) override {
    return guarded([&] {
      return std::make_unique<TorchModel>(
          Loaded.attr("submission")(Options, py::cpp_function(Build)), Device);
    });
  }

private:
  py::object Loaded;
  at::Device Device;
};

Difference compareFlat(at::Tensor Expected, at::Tensor Actual,
                       Tolerance Within) {
  Difference Found;
  bool Inexact = Expected.is_floating_point() || Expected.is_complex();
  if (!Inexact && at::equal(Expected, Actual))
    return Found;
  if (Expected.element_size() < 4 && Inexact) {
    Expected = Expected.to(at::kFloat);
    Actual = Actual.to(at::kFloat);
  }
  at::Tensor Error =
      Inexact ? (Expected - Actual).abs()
              : (Expected.to(at::kDouble) - Actual.to(at::kDouble)).abs();
  Found.MaxError = Error.max().item<double>();
  // Most outputs pass here, which spares loading and running a dozen kernels.
  if (Inexact && Found.MaxError <= Within.Absolute)
    return Found;

  at::Tensor Wrong =
      (!Inexact ? Expected.eq(Actual)
       : Within.Upstream
           ? at::isclose(Expected, Actual, Within.Relative, Within.Absolute)
           : at::isclose(Actual, Expected, Within.Relative, Within.Absolute,
                         /*equal_nan=*/true))
          .logical_not_();
  if (std::isnan(Found.MaxError)) {
    Found.ExpectedNaNs = at::count_nonzero(Expected.isnan()).item<int64_t>();
    Found.MaxError = Error.nan_to_num_(0, INFINITY).max().item<double>();
  }
  if (!Wrong.any().item<bool>())
    return Found;
  Found.Mismatches = at::count_nonzero(Wrong).item<int64_t>();
  Found.Index = Wrong.view(at::kByte).argmax().item<int64_t>();
  Found.Expected = Expected[Found.Index].item().toComplexDouble().real();
  Found.Actual = Actual[Found.Index].item().toComplexDouble().real();
  return Found;
}

class TorchFramework : public Framework {
public:
  int fork() override {
    PyOS_BeforeFork();
    int Pid = ::fork();
    if (Pid == 0)
      PyOS_AfterFork_Child();
    else
      PyOS_AfterFork_Parent();
    return Pid;
  }

  std::unique_ptr<Problem> load(const std::string &Options) override {
    return guarded([&] {
      py::object Loaded = package("models", "Problem")(Options);
      Device = Loaded.attr("device").cast<at::Device>();
      return std::make_unique<TorchProblem>(Loaded, Device);
    });
  }

  void seed(uint64_t Seed) override {
    guarded([&] { package("models", "seed")(Seed); });
  }

  void allowTF32(bool Allowed) override {
    // Only what was changed here is changed back: a problem has its say too.
    guarded([&] {
      at::Context &Context = at::globalContext();
      if (!Allowed && Context.allowTF32CuDNN()) {
        Context.setAllowTF32CuDNN(false);
        Denied = true;
      } else if (Allowed && std::exchange(Denied, false)) {
        Context.setAllowTF32CuDNN(true);
      }
    });
  }

  uint64_t reservedBytes() override {
    return guarded([&] {
      return Device.is_cuda() ? cuda("memory_reserved").cast<uint64_t>() : 0;
    });
  }

  void releaseCache() override {
    guarded([&] { cuda("empty_cache"); });
  }

  Tensor clone(const Tensor &From) override {
    return guarded(
        [&] { return describe(view(From, Device).clone(), From.Name); });
  }

  void copy(const Tensor &Into, const Tensor &From) override {
    guarded([&] { view(Into, Device).copy_(view(From, Device)); });
  }

  bool equal(const Tensor &A, const Tensor &B) override {
    return guarded([&] { return at::equal(view(A, Device), view(B, Device)); });
  }

  void touch(const Tensor &Memory) override {
    guarded([&] { view(Memory, Device).sum(); });
  }

  Difference compare(const Tensor &Expected, const Tensor &Actual,
                     Tolerance Within) override {
    return guarded([&] {
      return compareFlat(view(Expected, Device), view(Actual, Device), Within);
    });
  }

private:
  static py::object cuda(const char *Function) {
    return py::module_::import("torch.cuda").attr(Function)();
  }

  at::Device Device = at::kCPU;
  bool Denied = false;
};

} // namespace
} // namespace kassay

PYBIND11_MODULE(kassay_torch, Module) {
  Module.def("serve", [] {
    kassay::TorchFramework Torch;
    kassay::serve(Torch);
  });
}
