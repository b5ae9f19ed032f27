// A cheap stand-in for pybind11's module_::def.
//
// Instantiating pybind11 for one function takes seconds. For the common
// parameter and result types this header instantiates a few lines instead,
// which call pybind11's own converters, compiled once in lib/Torch/Thunks.cpp.
// Every other def goes to pybind11 itself, as do all if KASSAY_THUNKS is false.

#ifndef KASSAY_THUNKS_H
#define KASSAY_THUNKS_H

#include <torch/extension.h>

// X(type, how a signature shows it)
#define KASSAY_THUNK_TYPES(X)                                                  \
  X(at::Tensor, "Tensor")                                                      \
  X(std::optional<at::Tensor>, "Tensor | None")                                \
  X(std::vector<at::Tensor>, "list[Tensor]")                                   \
  X(bool, "bool")                                                              \
  X(int, "int")                                                                \
  X(unsigned, "int")                                                           \
  X(long, "int")                                                               \
  X(unsigned long, "int")                                                      \
  X(long long, "int")                                                          \
  X(float, "float")                                                            \
  X(double, "float")                                                           \
  X(std::string, "str")                                                        \
  X(std::vector<int>, "list[int]")                                             \
  X(std::vector<long>, "list[int]")

#pragma GCC visibility push(default)
namespace kassay::thunk {

/// The arguments of one call from Python.
struct Arguments;

#define KASSAY_THUNK_DECLARE(Type, Shown)                                      \
  void load(Arguments &From, size_t Index, Type *Into);                        \
  PyObject *wrap(const Type *Result);                                          \
  const char *show(const Type *);
KASSAY_THUNK_TYPES(KASSAY_THUNK_DECLARE)
#undef KASSAY_THUNK_DECLARE
PyObject *wrapNothing();

using Pointer = void (*)();
using Thunk = PyObject *(*)(Pointer, Arguments &);

/// \p Parameters ends with a null pointer.
void define(PyObject *Module, const char *Name, Pointer Function, Thunk Call,
            const char *const *Parameters);
PyObject *createModule(const char *Name, void (*Define)(PyObject *));

} // namespace kassay::thunk
#pragma GCC visibility pop

namespace kassay::thunk {

template <typename T> inline constexpr bool IsSimple = false;
#define KASSAY_THUNK_DECLARE(Type, Shown)                                      \
  template <> inline constexpr bool IsSimple<Type> = true;
KASSAY_THUNK_TYPES(KASSAY_THUNK_DECLARE)
#undef KASSAY_THUNK_DECLARE

template <typename T> struct Parameter {
  Parameter(Arguments &From, size_t Index) { load(From, Index, &Value); }
  template <typename Declared> Declared &&pass() {
    return static_cast<Declared &&>(Value);
  }
  T Value;
};

template <typename Indices, typename Result, typename... Ts> struct Caller;
template <size_t... Is, typename Result, typename... Ts>
struct Caller<std::index_sequence<Is...>, Result, Ts...> {
  static PyObject *call(Pointer Erased, Arguments &From) {
    auto Invoke = [&]() -> Result {
      return reinterpret_cast<Result (*)(Ts...)>(Erased)(
          Parameter<std::decay_t<Ts>>(From, Is).template pass<Ts>()...);
    };
    if constexpr (std::is_void_v<Result>) {
      Invoke();
      return wrapNothing();
    } else {
      Result Value = Invoke();
      return wrap(&Value);
    }
  }
};

template <bool Enabled>
class __attribute__((visibility("hidden"))) Module : public pybind11::module_ {
public:
  explicit Module(PyObject *Object) : module_(Object, borrowed_t{}) {}

  template <typename Result, typename... Ts,
            typename = std::enable_if_t<
                Enabled && (std::is_void_v<Result> || IsSimple<Result>) &&
                (IsSimple<std::decay_t<Ts>> && ...)>>
  Module &def(const char *Name, Result (*Function)(Ts...),
              const char * /*Doc*/ = nullptr) {
    const char *Parameters[] = {
        show(static_cast<std::decay_t<Ts> *>(nullptr))..., nullptr};
    define(ptr(), Name, reinterpret_cast<Pointer>(Function),
           &Caller<std::index_sequence_for<Ts...>, Result, Ts...>::call,
           Parameters);
    return *this;
  }

  template <typename Callable, typename... Extra>
  Module &def(const char *Name, Callable Function, Extra... Rest) {
    module_::def(Name, std::move(Function), Rest...);
    return *this;
  }
};

} // namespace kassay::thunk

#undef PYBIND11_MODULE
#define PYBIND11_MODULE(Name, Variable, ...)                                   \
  static void pybind11_init_module(::kassay::thunk::Module<KASSAY_THUNKS> &);  \
  extern "C" PYBIND11_EXPORT PyObject *PYBIND11_CONCAT(PyInit_, Name)() {      \
    return ::kassay::thunk::createModule(                                      \
        PYBIND11_TOSTRING(Name), [](PyObject *Object) {                        \
          ::kassay::thunk::Module<KASSAY_THUNKS> Module(Object);               \
          pybind11_init_module(Module);                                        \
        });                                                                    \
  }                                                                            \
  void pybind11_init_module(::kassay::thunk::Module<KASSAY_THUNKS> &Variable)

#endif
