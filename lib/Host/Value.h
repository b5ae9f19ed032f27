// The interpreter's values. All mutable state is in Slots, so that the effects
// of a branch can be undone.

#ifndef KASSAY_LIB_HOST_VALUE_H
#define KASSAY_LIB_HOST_VALUE_H

#include "kassay/Core/Trace.h"
#include "kassay/Host/Flow.h"
#include "kassay/Host/IR.h"
#include <map>

namespace kassay::host {

struct Cell;

struct Unknown {
  /// What is known of where it comes from, and of what it points to.
  Cell *Data = nullptr;
  auto operator<=>(const Unknown &) const = default;
};
/// A variable before its first assignment.
struct Unset {
  auto operator<=>(const Unset &) const = default;
};
struct None {
  auto operator<=>(const None &) const = default;
};
struct Tensor;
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
                   const MappedText *, const Step *, const Tensor *,
                   const Pointer *, const Tuple *, List *, Object *,
                   const Closure *, const Method *, const External *,
                   const Kernel *, const Choice *>;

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
  /// For bool, int64_t, double and Unknown.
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

/// One write to memory, kept so that a CUDA graph can repeat it.
struct Transfer {
  Step Does;
  std::vector<Cell *> Reads;
  Cell *Into = nullptr;
  bool Replaces = false;
  /// False if it merely may happen.
  bool Sure = true;
};

/// A piece of memory, or the identity of a value that is otherwise unknown.
struct Cell {
  enum Role {
    Data,
    MainStream,
    Stream,
    BlockingStream,
    Event,
    Graph,
    Thread,
    Autocast
  };

  /// A Step.
  Slot Content;
  /// The cells that it may be or may hold, and the inverse.
  std::vector<Cell *> Into, Views;
  bool MayBeTensor = false;
  /// Whether it is an object of C++'s that takes in what is assigned to its
  /// parts.
  bool IsHolder = false;
  std::optional<unsigned> Argument, Storage;
  /// For a holder: the one allocation that it points to the start of. Null once
  /// it may hold anything else.
  std::optional<const Pointer *> Allocated;
  bool IsHostAddress = false;
  const Step *Parameter = nullptr;
  std::optional<std::pair<Loc, std::string>> Attached;
  /// If it is values and their indices, as from max(): what the first is.
  std::optional<TensorInfo> Paired;

  /// For a number or a string: its value in an empty environment, the parts of
  /// its text that are known, and the condition that it is the opposite of.
  Value Usual = Unset();
  std::string Words;
  Cell *Negates = nullptr;

  Role Is = Data;
  Loc Created;
  /// The streams and events that it has waited for.
  std::vector<Cell *> Follows;
  /// For an event that has been recorded: the work that was queued before it.
  std::optional<std::vector<const Step *>> Marks;
  std::vector<Transfer> Captured;
  /// What a thread is to run; once it has, the result.
  Value Task = Unset();

  const Step *content() const { return Content.Held.get<Step>(); }
  bool isStream() const {
    return Is == MainStream || Is == Stream || Is == BlockingStream;
  }
};

struct Tensor : TensorInfo {
  Cell *Data = nullptr;
  /// Whether it covers all of its cell.
  bool IsWhole = true;
  /// The most that it can cover.
  double Share = 1;
};

struct Pointer {
  Tensor Into;
  /// None for the start. In bytes, but in a Triton kernel.
  Value Offset = None();
  /// Of the tensor's elements, if data_ptr<T>() has said.
  unsigned ElementBytes = 0;
};

struct Tuple {
  Values Items;
  /// Whether it is the contents of a dictionary.
  bool AreEntries = false;
};

/// Contents is a Tuple, of pairs for a dictionary, or else unknown.
struct List {
  enum Flavour { Plain, Dictionary, Sequential };
  Flavour Kind;
  Slot Contents;
};

struct Object {
  /// A Struct is C++'s; the names of its members start with a dot.
  enum Flavour { Scope, Class, Instance, Extension, Layer, File, Struct };
  Flavour Kind;
  std::string Name;
  /// The enclosing scope, or an instance's class.
  Object *Parent = nullptr;
  Values Bases;
  std::map<std::string, Slot, std::less<>> Members;

  Value find(StringRef Member) const {
    auto Found = Members.find(Member);
    return Found == Members.end() ? Unset() : Found->second.Held;
  }
};

struct Closure {
  /// Checked is for a C++ function as Python sees it, through pybind11.
  enum Binding { Plain, Static, OfClass, Property, CachedProperty, Checked };
  const Node *Code;
  Object *Scope;
  /// The class that it is defined in, for super().
  Object *Owner;
  /// Indexed like the parameters.
  Values Defaults;
  Binding Binds = Plain;
  bool IsMemoized = false;
  /// The autocast that decorates it.
  Loc Narrows;
  /// Of a property.
  const Closure *Setter = nullptr;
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
  /// For Triton: its body, and its grid once it has been subscripted.
  const Closure *Code = nullptr;
  Value Grid;
  /// What its decorators add to its arguments.
  Value Configurations = None();
  /// From the outermost decorator.
  std::vector<Value> Heuristics;
};

/// One of several values, none of which is a Choice.
struct Choice {
  Values Alternatives;
  /// What decides among them.
  const Step *Guard = nullptr;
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
    return !Open ? Default
           : Keywords.empty() || Keywords.back().first != "*"
               ? Unknown()
               : Keywords.back().second;
  }
  /// Without the first.
  Arguments rest() const {
    return {ArrayRef(Positional).drop_front(!Positional.empty()), Keywords,
            Open};
  }
  Values all() const {
    Values All = Positional;
    llvm::append_range(All, llvm::make_second_range(Keywords));
    return All;
  }
  static constexpr size_t ByName = SIZE_MAX;
};

inline Arguments withFirst(Value First, Arguments Rest) {
  Rest.Positional.insert(Rest.Positional.begin(), First);
  return Rest;
}

} // namespace kassay::host

#endif
