// Makes tensors in the host's memory pass for CUDA tensors, in Python and in
// C++ alike. Such a tensor carries a CUDA device and CUDA's dispatch keys. A
// handler above all of the dispatcher's others turns it back for the length of
// each operator, and labels what comes out. So `is_cuda`, `options()`, `.to`
// and the error for mixing devices all work as they do on a GPU.

#include "Bridge.h"
#include <ATen/autocast_mode.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

namespace kassay {
namespace {

constexpr c10::DispatchKey Key = c10::DispatchKey::TESTING_ONLY_GenericMode;

/// Labels change in place, so operators take turns.
std::recursive_mutex Lock;
std::unordered_map<c10::StorageImpl *,
                   c10::weak_intrusive_ptr<c10::StorageImpl>>
    Storages;

std::vector<c10::Storage> Kept;

struct Label : c10::TensorImpl {
  static void set(const at::Tensor &T, c10::Device Device) {
    c10::TensorImpl &Impl = *T.unsafeGetTensorImpl();
    Impl._change_backend_component_keys(Device);
    Impl.*(&Label::device_opt_) = Device;
  }
};

void forgetFreed() {
  for (auto At = Storages.begin(); At != Storages.end();)
    At = At->second.expired() ? Storages.erase(At) : std::next(At);
}

template <typename Function>
void forEachTensor(const c10::IValue &Value, Function Visit) {
  if (Value.isTensor() && Value.toTensor().defined())
    Visit(Value.toTensor());
  else if (Value.isList())
    for (const c10::IValue &Element : Value.toListRef())
      if (Element.isTensor() && Element.toTensor().defined())
        Visit(Element.toTensor());
}

bool isAmong(std::string_view Name,
             std::initializer_list<std::string_view> Names) {
  return std::find(Names.begin(), Names.end(), Name) != Names.end();
}

/// One operator, with its CUDA tensors on the CPU meanwhile.
class Operation {
public:
  Operation(const c10::OperatorHandle &Op, torch::jit::Stack &Stack)
      : Op(Op), Stack(Stack),
        First(Stack.size() - Op.schema().arguments().size()),
        Name(std::string_view(Op.schema().name())
                 .substr(std::strlen("aten::"))) {}
  Operation(const Operation &) = delete;
  ~Operation() {
    for (const at::Tensor &T : OnDevice)
      labelAsCuda(T);
  }

  void run() {
    bool ToDevice = readArguments();
    if (!OnDevice.empty() && at::autocast::is_autocast_enabled(c10::kCUDA))
      refuseToEmulate("torch.autocast");
    if (!std::all_of(OnDevice.begin(), OnDevice.end(),
                     [](const at::Tensor &T) { return T.has_storage(); }))
      refuseToEmulate("torch.func");
    for (const at::Tensor &T : OnDevice)
      Label::set(T, c10::kCPU);
    try {
      Op.callBoxed(&Stack);
    } catch (const c10::Error &Failure) {
      std::string_view Text = Failure.what_without_backtrace();
      for (const char *Lack :
           {"implemented for 'Half", "implemented for 'BFloat16",
            "implemented for 'Float8", "from the 'CPU' backend"})
        if (!OnDevice.empty() && Text.find(Lack) != Text.npos)
          refuseToEmulate("'" + std::string(Name) +
                          "' on these types, which torch has only for a GPU");
      throw;
    }
    labelResults(ToDevice);
  }

private:
  static bool contains(const std::vector<at::Tensor> &All,
                       const at::Tensor &T) {
    return std::any_of(All.begin(), All.end(),
                       [&](const at::Tensor &Each) { return Each.is_same(T); });
  }

  /// Returns whether the results belong on the device.
  bool readArguments() {
    std::optional<bool> Asked, OfFirst, OfLast;
    for (size_t I = First; I < Stack.size(); ++I) {
      if (Stack[I].isDevice() && *(Asked = Stack[I].toDevice().is_cuda()))
        Stack[I] = c10::Device(c10::kCPU);
      else if (Stack[I].isBool() &&
               Op.schema().arguments()[I - First].name() == "pin_memory")
        Stack[I] = false;
      forEachTensor(Stack[I], [&](const at::Tensor &T) {
        (T.is_cuda() ? OnDevice : OnHost).push_back(T);
        OfLast = T.is_cuda();
        OfFirst = OfFirst.value_or(T.is_cuda());
      });
    }
    if (Name == "to" || Name == "type_as")
      return Asked.value_or(*OfLast);
    // These may take tensors from both sides.
    if (Asked ||
        isAmong(Name,
                {"copy_", "index", "index_put", "index_put_",
                 "_index_put_impl_", "view_as", "reshape_as", "expand_as",
                 "resize_as_", "is_same_size", "is_set_to", "tensor_split",
                 "_has_compatible_shallow_copy_type", "_pack_padded_sequence",
                 "_pad_packed_sequence", "ctc_loss"}) ||
        Op.schema().overload_name() == "data")
      return Asked.value_or(OfFirst.value_or(false));
    for (const at::Tensor &T : OnHost)
      TORCH_CHECK(OnDevice.empty() || T.dim() == 0,
                  "Expected all tensors to be on the same device, but '", Name,
                  "' found cuda:0 and ", T.device());
    return !OnDevice.empty();
  }

  void labelResults(bool ToDevice) {
    bool Allocates =
        isAmong(Name, {"empty", "empty_like", "empty_strided", "empty_permuted",
                       "new_empty", "new_empty_strided"});
    bool Computes =
        Op.schema().is_mutable() && !Op.hasTag(at::Tag::inplace_view);
    for (size_t I = First; I < Stack.size(); ++I) {
      // The lengths of sequences stay on the host.
      if (I > First &&
          isAmong(Name, {"_pack_padded_sequence", "_pad_packed_sequence"}))
        continue;
      if (Name == "to" || Name == "type_as")
        if (contains(ToDevice ? OnHost : OnDevice, Stack[I].toTensor()))
          Stack[I] = Stack[I].toTensor().clone();
      forEachTensor(Stack[I], [&](const at::Tensor &T) {
        if (!ToDevice || !T.is_cpu() || contains(OnHost, T))
          return;
        if (T.layout() != at::kStrided)
          refuseToEmulate("a sparse tensor");
        Computes |= std::none_of(
            OnDevice.begin(), OnDevice.end(),
            [&](const at::Tensor &Given) { return Given.is_alias_of(T); });
        if (Allocates)
          markUnwritten({static_cast<char *>(T.storage().mutable_data()),
                         T.storage().nbytes()});
        Results.push_back(T);
      });
    }
    for (const at::Tensor &T : Results)
      labelAsCuda(T);
    // On a GPU, a transfer is no kernel either.
    if (ToDevice && Computes && !Allocates &&
        !(Name == "to" && OnDevice.empty()) &&
        !(Name == "copy_" && !OnHost.empty()) &&
        noteLibraryKernel(Op.schema().name()))
      for (const at::Tensor &T : Results)
        Kept.push_back(T.storage());
  }

  const c10::OperatorHandle &Op;
  torch::jit::Stack &Stack;
  size_t First;
  std::string_view Name;
  std::vector<at::Tensor> OnDevice, OnHost, Results;
};

void intercept(const c10::OperatorHandle &Op, c10::DispatchKeySet Keys,
               torch::jit::Stack *Stack) {

  // An extension's own operator is written for CUDA tensors.
  if (Op.schema().name().rfind("aten::", 0) != 0)
    return Op.redispatchBoxed(
        Keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, Key),
        Stack);
  if (Op.schema().name() == "aten::record_stream")
    return torch::jit::drop(*Stack, 2);
  if (Op.schema().name() == "aten::pin_memory")
    return torch::jit::drop(*Stack, 1);
  std::unique_lock Guard(Lock, std::try_to_lock);
  if (!Guard) {
    // Its holder may be waiting for Python.
    std::optional<py::gil_scoped_release> Released;
    if (PyGILState_Check())
      Released.emplace();
    Guard.lock();
  }
  c10::impl::ExcludeDispatchKeyGuard Inside(Key);
  Operation(Op, *Stack).run();
}

struct OnlyDevice : c10::impl::NoOpDeviceGuardImpl<c10::kCUDA> {
  c10::Device exchangeDevice(c10::Device) const override { return pretended(); }
  c10::Device getDevice() const override { return pretended(); }
};

} // namespace

void labelAsCuda(const at::Tensor &T) {
  static size_t NextSweep = 0;
  std::scoped_lock Guard(Lock);
  Label::set(T, pretended());
  if (!T.has_storage())
    return;
  Storages.try_emplace(T.storage().unsafeGetStorageImpl(),
                       T.storage().getWeakStorageImpl());
  if (Storages.size() > NextSweep) {
    forgetFreed();
    NextSweep = 2 * Storages.size() + 64;
  }
}

std::vector<Extent> labelledMemory() {
  std::scoped_lock Guard(Lock);
  std::vector<Extent> All;
  for (const auto &Entry : Storages)
    if (auto Alive = Entry.second.lock(); Alive && Alive->nbytes())
      All.push_back(
          {static_cast<char *>(Alive->mutable_data()), Alive->nbytes()});
  return All;
}

void releaseKeptResults() {
  std::scoped_lock Guard(Lock);
  Kept.clear();
}

void masquerade() {
  static const bool IsInstalled = [] {
    c10::impl::registerDeviceGuard(c10::kCUDA, new OnlyDevice);
    auto *Everything =
        new torch::Library(torch::Library::IMPL, "_", Key, __FILE__, __LINE__);
    Everything->fallback(
        torch::CppFunction::makeFromBoxedFunction<&intercept>());
    return true;
  }();
  c10::impl::tls_set_dispatch_key_included(Key, IsInstalled);
}

} // namespace kassay
