// Problems and models, over the kassay Python package.

#include "Bridge.h"

namespace kassay {
namespace {

using NamedTensors = std::vector<std::pair<std::string, at::Tensor>>;

class TorchModel : public Model {
public:
  TorchModel(py::object Module, at::Device Device, bool IsOperator)
      : Module(std::move(Module)), Device(Device), IsOperator(IsOperator) {}

  std::vector<Tensor> state() override { return held("state"); }
  std::vector<Tensor> attributes() override { return held("attributes"); }

  bool fillOffDevice(const Tensor &Values, int Constant) override {
    return guarded([&] {
      return package("construction", "fill_off_device")(
                 Module, Device, view(Values, sharingDevice()), Constant)
          .cast<bool>();
    });
  }

  std::string traits() override {
    return guarded([&] {
      return package("construction", "traits")(Module).cast<std::string>();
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
        Tensors.push_back(bring(T));
      Arguments = package("trees", "join")(Bound.Skeleton, Tensors);
      if (IsOperator)
        Arguments = Module.attr("prepare")(*Arguments);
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

  std::string callGuarded(unsigned Fill) override {
    return guarded([&] {
      py::tuple Both =
          package("guards", "call")(Module, Arguments, Device, Fill);
      Output = Both[0];
      return Both[1].cast<std::string>();
    });
  }

  std::vector<Tensor> takeOutput() override {
    return guarded([&] {
      std::vector<Tensor> Taken = leaves(std::exchange(Output, py::none()));
      Handed.clear();
      for (const Tensor &T : Taken)
        Handed.push_back(
            static_cast<c10::Storage *>(T.Owner.get())->getWeakStorageImpl());
      return Taken;
    });
  }

  void dropOutput() override { Output = py::none(); }

  bool outputLives() override {
    return std::any_of(Handed.begin(), Handed.end(),
                       [](const auto &Weak) { return !Weak.expired(); });
  }

  std::vector<double> timeBetweenEvents(unsigned Most,
                                        double Seconds) override {
    return guarded([&] {
      return package("events", "time_calls")(Module, Arguments, Most, Seconds)
          .cast<std::vector<double>>();
    });
  }

  Rerun rerun(uint64_t Seed, double Share, bool AllowTF32,
              bool InFP64) override {
    return guarded([&] {
      py::tuple Both =
          IsOperator ? Module.attr("rerun")(Seed)
                     : package("precision", "rerun")(Module, Arguments, Seed,
                                                     Share, AllowTF32, InFP64);
      return Rerun{leaves(Both[0]), leaves(Both[1])};
    });
  }

  std::vector<std::string> idleSteps() override {
    return guarded([&] {
      return package("steps", "idle")(Module, Arguments)
          .cast<std::vector<std::string>>();
    });
  }

  double products() override {
    return guarded([&] {
      return package("products", "count")(Module, Arguments).cast<double>();
    });
  }

protected:
  virtual at::Device sharingDevice() const { return Device; }
  /// These two take a tensor from the shared memory to the model, and back.
  virtual at::Tensor bring(const Tensor &T) { return view(T, Device); }
  virtual at::Tensor expose(const at::Tensor &T, bool IsState) { return T; }

private:
  std::vector<Tensor> held(const char *Function) {
    return guarded([&] {
      std::vector<Tensor> Held;
      for (auto &[Name, T] :
           package("construction", Function)(Module).cast<NamedTensors>())
        if (T.device() == Device)
          Held.push_back(describe(expose(T, /*IsState=*/true), Name));
      return Held;
    });
  }

  std::vector<Tensor> leaves(const py::object &Tree) {
    // The referee's clock is running, so the usual result takes no Python.
    if (THPVariable_CheckExact(Tree.ptr()))
      if (const at::Tensor &T = THPVariable_Unpack(Tree.ptr());
          T.layout() == at::kStrided && T.device() == Device && !T.is_conj() &&
          !T.is_neg())
        return {describe(expose(T, /*IsState=*/false), "output")};
    py::list Leaves = package("trees", "leaves")(Tree, Device);
    std::vector<Tensor> Found;
    for (auto &[Name, T] : Leaves.cast<NamedTensors>())
      Found.push_back(describe(
          expose(T.to(Device).resolve_conj().resolve_neg(), /*IsState=*/false),
          Name));
    return Found;
  }

  py::object Module, Output = py::none();
  py::tuple Arguments;
  at::Device Device;
  bool IsOperator;
  std::vector<c10::weak_intrusive_ptr<c10::StorageImpl>> Handed;
};

/// Its device shares no memory, so the host has a twin of each of its tensors.
class StagedModel : public TorchModel {
public:
  StagedModel(py::object Module, at::Device Device, bool IsOperator)
      : TorchModel(std::move(Module), Device, IsOperator), Device(Device) {}

  void bind(const Case &Bound) override {
    guarded([&] {
      // Whoever was given the state may have changed it.
      for (auto &[Key, Each] : std::exchange(State, {}))
        if (!Each.OnHost.equal(Each.OnDevice.cpu()))
          Each.OnDevice.detach().copy_(Each.OnHost);
    });
    Inputs.clear();
    TorchModel::bind(Bound);
  }

  void receive() override {
    guarded([&] {
      for (auto &[Key, Each] : Inputs)
        Each.OnDevice.copy_(Each.OnHost);
    });
  }

  std::vector<Tensor> takeOutput() override {
    guarded([&] {
      for (auto &[Key, Each] : Inputs)
        Each.OnHost.copy_(Each.OnDevice);
    });
    return TorchModel::takeOutput();
  }

private:
  struct Twins {
    at::Tensor OnHost, OnDevice;
  };

  at::Device sharingDevice() const override { return at::kCPU; }

  /// Whole storages travel, so that views of one stay views of one.
  at::Tensor bring(const Tensor &T) override {
    at::Tensor Shared = view(T, at::kCPU);
    if (T.StorageBytes == 0)
      return Shared.to(Device);
    Twins &Whole = Inputs[{T.Storage, T.DType}];
    if (!Whole.OnHost.defined()) {
      Whole.OnHost =
          Shared.as_strided({int64_t(T.StorageBytes) / T.ElementBytes}, {1}, 0);
      Whole.OnDevice = at::empty_like(Whole.OnHost, at::device(Device));
    }
    return Whole.OnDevice.as_strided(T.Sizes, T.Strides, T.Offset);
  }

  at::Tensor expose(const at::Tensor &T, bool IsState) override {
    if (!IsState)
      return T.detach().cpu();
    Twins &Each = State[{T.data_ptr(), T.numel()}];
    if (!Each.OnHost.defined())
      Each = {T.detach().cpu(), T};
    return Each.OnHost;
  }

  at::Device Device;
  std::map<std::pair<const char *, std::string>, Twins> Inputs;
  std::map<std::pair<const void *, int64_t>, Twins> State;
};

class TorchProblem : public Problem {
public:
  TorchProblem(py::object Loaded, at::Device Device, bool IsStaged)
      : Loaded(std::move(Loaded)), Device(Device), IsStaged(IsStaged),
        IsOperator(py::hasattr(this->Loaded, "rules")) {}

  Case draw(const std::string &Options) override {
    return guarded([&] {
      auto [Skeleton, Tensors] =
          Loaded.attr("draw")(Options)
              .cast<std::pair<std::string, std::vector<at::Tensor>>>();
      Case Drawn = {Skeleton, {}};
      for (const at::Tensor &T : Tensors)
        Drawn.Tensors.push_back(describe(
            T, "input tensor " + std::to_string(Drawn.Tensors.size() + 1)));
      if (IsOperator)
        Drawn.Rules = Loaded.attr("rules").cast<std::string>();
      return Drawn;
    });
  }

  std::unique_ptr<Model> reference(const std::string &How) override {
    return guarded([&] { return wrap(Loaded.attr("reference")(How)); });
  }

  std::unique_ptr<Model> submission(const std::string &How,
                                    const std::string &Options,
                                    BuildService Build) override {
    return guarded([&] {
      return wrap(
          Loaded.attr("submission")(How, Options, py::cpp_function(Build)));
    });
  }

  std::string baseline() override {
    return guarded(
        [&] { return Loaded.attr("baseline")().cast<std::string>(); });
  }

  std::vector<Tensor> canonical(const std::vector<Tensor> &Outputs) override {
    return guarded([&] {
      NamedTensors Given;
      for (const Tensor &T : Outputs)
        Given.emplace_back(T.Name, view(T, Device));
      std::vector<Tensor> Shared;
      for (auto &[Name, T] :
           Loaded.attr("canonical")(Given).cast<NamedTensors>())
        Shared.push_back(describe(T, Name));
      return Shared;
    });
  }

private:
  std::unique_ptr<Model> wrap(py::object Module) const {
    if (IsStaged)
      return std::make_unique<StagedModel>(std::move(Module), Device,
                                           IsOperator);
    return std::make_unique<TorchModel>(std::move(Module), Device, IsOperator);
  }

  py::object Loaded;
  at::Device Device;
  bool IsStaged, IsOperator;
};

} // namespace

std::unique_ptr<Problem> wrapProblem(py::object Loaded, at::Device Device,
                                     bool IsStaged) {
  return std::make_unique<TorchProblem>(std::move(Loaded), Device, IsStaged);
}

} // namespace kassay
