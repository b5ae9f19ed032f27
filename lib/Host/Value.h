// The interpreter's values. All mutable state is in Slots, so that the effects
// of a branch can be undone.

#ifndef KASSAY_LIB_HOST_VALUE_H
#define KASSAY_LIB_HOST_VALUE_H

#include "kassay/Core/Trace.h"
#include "kassay/Host/IR.h"
#include <map>

namespace kassay::host {

struct Unknown {
  auto operator<=>(const Unknown &) const = default;
};
/// A variable before its first assignment.
struct Unset {
  auto operator<=>(const Unset &) const = default;
};
struct None {
  auto operator<=>(const None &) const = default;
};
struct Pointer;
struct Tuple;
struct List;
struct Object;
struct Closure;
struct Method;
struct External;
struct Kernel;
struct Choice;

class Value {
  using Variant =
      std::variant<Unknown, Unset, None, bool, int64_t, double,
                   const MappedText *, const TensorInfo *, const Pointer *,
                   const Tuple *, List *, Object *, const Closure *,
                   const Method *, const External *, const Kernel *,
                   const Choice *>;

public:
  Value() = default;
  template <typename T>
    requires std::is_constructible_v<Variant, T>
  Value(T Held) : Held(Held) {}
  Value(MaybeInt Number) {
    if (Number)
      Held = *Number;
  }

  template <typename T> bool is() const {
    return std::holds_alternative<T>(Held);
  }
  /// For bool, int64_t and double.
  template <typename T> std::optional<T> scalar() const {
    return is<T>() ? std::optional(std::get<T>(Held)) : std::nullopt;
  }
  /// For everything that is held by pointer; null if it is something else.
  template <typename T> auto *get() const {
    using Target =
        std::conditional_t<std::is_same_v<T, List> || std::is_same_v<T, Object>,
                           T, const T>;
    Target *const *Found = std::get_if<Target *>(&Held);
    return Found ? *Found : nullptr;
  }

  /// Booleans count, as in both languages.
  MaybeInt integer() const {
    return is<bool>() ? MaybeInt(scalar<bool>()) : scalar<int64_t>();
  }
  std::optional<double> number() const {
    return integer() ? std::optional<double>(integer()) : scalar<double>();
  }

  /// Identity, for what is held by pointer.
  bool operator==(const Value &) const = default;

private:
  Variant Held;
};

using Values = std::vector<Value>;

struct Slot {
  Value Held = Unset();
  /// The order in which slots were made.
  uint64_t Age = 0;
};

struct Pointer {
  TensorInfo Into;
};

struct Tuple {
  Values Items;
};

/// Contents is a Tuple, of pairs for a dictionary, or else unknown.
struct List {
  enum Flavour { Plain, Dictionary, Sequential };
  Flavour Kind;
  Slot Contents;
};

struct Object {
  enum Flavour { Scope, Class, Instance, Extension, Layer, File };
  Flavour Kind;
  std::string Name;
  /// The enclosing scope, or an instance's class.
  Object *Parent = nullptr;
  Values Bases;
  std::map<std::string, Slot, std::less<>> Members;
};

struct Closure {
  /// Checked is for a C++ function as Python sees it, through pybind11.
  enum Binding { Plain, Static, OfClass, Property, Checked };
  const Node *Code;
  Object *Scope;
  /// The class that it is defined in, for super().
  Object *Owner;
  /// Indexed like the parameters.
  Values Defaults;
  Binding Binds = Plain;
};

/// Function with Self as its first argument; or, if that is null, the attribute
/// Name of a library's type, which need not be a method at all.
struct Method {
  Value Self;
  const Closure *Function;
  std::string Name;
};

/// Something of a library's, by its dotted name.
struct External {
  std::string Name;
};

struct Kernel {
  unsigned Index;
  /// For Triton, once it has been subscripted.
  Value Grid;
};

/// One of several values, none of which is a Choice.
struct Choice {
  Values Alternatives;
};

struct Arguments {
  Values Positional;
  std::vector<std::pair<std::string, Value>> Keywords;
  /// Whether there may be more, of unknown value.
  bool Open = false;

  /// The argument at \p Position or called \p Name, or else \p Default.
  Value get(size_t Position, StringRef Name = "",
            Value Default = None()) const {
    if (Position < Positional.size())
      return Positional[Position];
    for (const auto &[Key, Given] : Keywords)
      if (Key == Name)
        return Given;
    return Open ? Unknown() : Default;
  }
  static constexpr size_t ByName = SIZE_MAX;
};

} // namespace kassay::host

#endif
