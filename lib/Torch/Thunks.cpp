// The converters behind kassay/Thunks.h. They are pybind11's, so a thunk
// accepts exactly the arguments that a real binding would.

#include "kassay/Thunks.h"

namespace kassay::thunk {

struct Arguments {
  const py::args &Values;
};

namespace {
struct Mismatch {};
} // namespace

template <typename T> static void convert(py::handle From, T &Into) {
  py::detail::make_caster<T> Caster;
  if (!Caster.load(From, /*convert=*/true))
    throw Mismatch();
  Into = py::detail::cast_op<T &&>(std::move(Caster));
}

#define KASSAY_THUNK_DEFINE(Type, Shown)                                       \
  void load(Arguments &From, size_t Index, std::add_pointer_t<Type> Into) {    \
    convert(From.Values[Index], *Into);                                        \
  }                                                                            \
  PyObject *wrap(const Type *Result) {                                         \
    return py::cast(*Result).release().ptr();                                  \
  }                                                                            \
  const char *show(const Type *) { return Shown; }
KASSAY_THUNK_TYPES(KASSAY_THUNK_DEFINE)

PyObject *wrapNothing() { return py::none().release().ptr(); }

static std::string complain(const std::string &Name,
                            const std::vector<std::string> &Wanted,
                            const py::args &Values,
                            const py::kwargs &Keywords) {
  std::vector<std::string> Given;
  for (py::handle Value : Values)
    Given.push_back(py::str(py::type::of(Value).attr("__name__")));
  for (auto Keyword : Keywords)
    Given.push_back(std::string(py::str(Keyword.first)) + "=...");
  return c10::str(Name, "(): incompatible function arguments: it takes (",
                  c10::Join(", ", Wanted), ") and was given (",
                  c10::Join(", ", Given), ")");
}

void define(PyObject *Module, const char *Name, Pointer Function, Thunk Call,
            const char *const *Parameters) {
  std::vector<std::string> Wanted;
  for (; *Parameters; ++Parameters)
    Wanted.emplace_back(*Parameters);
  py::reinterpret_borrow<py::module_>(Module).def(
      Name, [=, Name = std::string(Name)](const py::args &Values,
                                          const py::kwargs &Keywords) {
        Arguments From = {Values};
        try {
          if (Values.size() == Wanted.size() && Keywords.empty())
            return py::reinterpret_steal<py::object>(Call(Function, From));
        } catch (const Mismatch &) {
          throw py::type_error(complain(Name, Wanted, Values, Keywords));
        }
        throw py::type_error(complain(Name, Wanted, Values, Keywords));
      });
}

PyObject *createModule(const char *Name, void (*Define)(PyObject *)) {
  try {
    py::detail::get_internals();
    // Python keeps a pointer to the definition for good.
    py::module_ Created =
        py::module_::create_extension_module(Name, nullptr, new PyModuleDef());
    Define(Created.ptr());
    return Created.release().ptr();
  } catch (py::error_already_set &Error) {
    Error.restore();
  } catch (const std::exception &Error) {
    PyErr_SetString(PyExc_ImportError, Error.what());
  }
  return nullptr;
}

} // namespace kassay::thunk
