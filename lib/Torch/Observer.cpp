// Watches torch's dispatcher. Torch's releases are built without assertions,
// and one in this header fails against them, so it is read here with NDEBUG and
// not from the precompiled header.

#define NDEBUG
#include "kassay/Runtime/Framework.h"
#include <ATen/record_function.h>
#include <mutex>

namespace kassay {
namespace {

/// The dispatcher's callbacks take no argument of ours.
struct Observer {
  static constexpr size_t MaxOperators = 1 << 17;
  static inline std::function<uint64_t()> Launches;
  static inline std::mutex Lock;
  static inline std::vector<ObservedOperator> Seen;
  static inline at::CallbackHandle Handle = 0;
  static inline thread_local bool Inside = false;

  struct Running : at::ObserverContext {
    ObservedOperator Entry;
  };

  static std::unique_ptr<at::ObserverContext>
  enter(const at::RecordFunction &Call) {
    // An extension's own operator is looked through.
    std::string_view Name = Call.name(), Prefix = "aten::";
    if (Inside || Name.substr(0, Prefix.size()) != Prefix)
      return nullptr;
    Inside = true;
    auto Context = std::make_unique<Running>();
    Context->Entry = {std::string(Name.substr(Prefix.size())), "", Launches()};
    for (const c10::IValue &Argument : Call.inputs())
      if (Argument.isTensor() && Argument.toTensor().defined() &&
          !Argument.toTensor().is_nested())
        Context->Entry.Shapes += c10::str(Argument.toTensor().sym_sizes());
      else if (Argument.isIntList() && Name == "aten::randint")
        Context->Entry.Shapes +=
            c10::str(c10::IntArrayRef(Argument.toIntVector()));
    return Context;
  }

  static void leave(const at::RecordFunction &, at::ObserverContext *Context) {
    if (!Context)
      return;
    Inside = false;
    ObservedOperator &Entry = static_cast<Running *>(Context)->Entry;
    Entry.Kernels = Launches() - Entry.Kernels;
    std::scoped_lock Guard(Lock);
    if (Seen.size() < MaxOperators)
      Seen.push_back(std::move(Entry));
  }
};

} // namespace

void startObserver(std::function<uint64_t()> Launches) {
  Observer::Launches = std::move(Launches);
  Observer::Handle = at::addGlobalCallback(
      at::RecordFunctionCallback(Observer::enter, Observer::leave)
          .needsInputs(true)
          .scopes({at::RecordScope::FUNCTION}));
}

std::vector<ObservedOperator> stopObserver() {
  at::removeCallback(Observer::Handle);
  std::scoped_lock Guard(Observer::Lock);
  return std::exchange(Observer::Seen, {});
}

} // namespace kassay
