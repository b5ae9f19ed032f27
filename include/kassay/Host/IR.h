// The host IR: what Python and C++ host code both lower to. It is a tree in
// which everything is an expression, with Python's model of values.

#ifndef KASSAY_HOST_IR_H
#define KASSAY_HOST_IR_H

#include "kassay/Core/Source.h"
#include <deque>
#include <variant>

namespace kassay::host {

enum class Op {
  /// Literal.
  Constant,
  /// The variable Name. Assigned to, it is made in the current scope.
  Local,
  /// The same, but assigned where it is already found.
  Outer,
  /// The module or library entity with the dotted Name.
  Import,
  /// The kernel whose index is Literal.
  Kernel,
  /// Kids[0].Name
  Attribute,
  /// Kids[0][Kids[1]]
  Index,
  /// Kids[0][Kids[1]:Kids[2]], either bound being None if absent.
  Slice,
  /// Kids[0](Kids[1...]). An argument may be a Keyword or a Star.
  Call,
  /// Name=Kids[0]; with no Name, **Kids[0].
  Keyword,
  /// *Kids[0]
  Star,
  /// Name, as Python spells it, on one or two Kids. "div" and "rem" are C's.
  Operator,
  /// Python's `Kids[0] Name= Kids[1]`, which changes a tensor or a list in
  /// place.
  Update,
  /// Kids[0] as the C type Name: "bool", "float", "double", or "signed" or
  /// "unsigned" with Literal bits.
  Convert,
  Tuple,
  List,
  /// Kids are Tuples of a key and a value.
  Dict,
  /// The text of all Kids, joined.
  Format,
  /// An unknown value. The Kids are evaluated, and anything may befall them.
  /// With a Name, this is code that could not be lowered, and Name says why.
  Opaque,
  /// Kids are the body and then Parameters. Literal is true for C++, whose Name
  /// is its signature.
  Function,
  /// Name, with a default in Kids[0] if any. Literal is a ParameterKind.
  Parameter,
  /// Name, with the body in Kids[0] and then the bases.
  Class,
  /// Kids[0]<<<Kids[1], Kids[2], Kids[3], Kids[4]>>>(Kids[5...])
  Launch,
  /// Kids in order; the value of the last.
  Block,
  /// Kids[0] = Kids[1], whose value it has.
  Assign,
  /// Kids[0] ? Kids[1] : Kids[2]
  If,
  /// for (; Kids[0]; Kids[2]) Kids[1]
  While,
  /// for Kids[0] in Kids[1]: Kids[2]
  ForEach,
  /// Kids[0], which a Break leaves.
  Breakable,
  /// Kids[0], and the rest as its handlers.
  Try,
  /// Kids[0], and then Kids[1] however that ends.
  Finally,
  /// with Kids[0] as Kids[1]: Kids[2]
  With,
  Return,
  Break,
  Continue,
  Raise
};

/// Ends the name of a variable of C++'s that outlasts a call and can change.
inline constexpr llvm::StringLiteral MutableSuffix = "#static";

/// What `a:b:c` is, inside a subscript.
inline constexpr llvm::StringLiteral SliceName = "%slice";

/// What makes `{a, b}` of the tuple `(a, b)`.
inline constexpr llvm::StringLiteral SetName = "%set";

/// How a parameter is bound, and for C++ what it accepts from Python.
enum ParameterKind : int64_t {
  Anything,
  KeywordOnly,
  RestPositional,
  RestKeywords,
  TakesTensor,
  TakesInteger,
  TakesFloat
};

/// The empty state is Python's None.
using Literal = std::variant<std::monostate, bool, int64_t, double, MappedText>;

struct Node {
  Op Kind;
  Loc Where;
  std::vector<const Node *> Kids;
  std::string Name;
  Literal Payload;

  /// Of a function.
  ArrayRef<const Node *> parameters() const {
    return ArrayRef(Kids).drop_front();
  }
  /// Of a parameter.
  ParameterKind binding() const {
    return ParameterKind(std::get<int64_t>(Payload));
  }
};

/// Owns nodes, which never move.
class Arena {
public:
  Node *make(Op Kind, Loc Where, std::vector<const Node *> Kids = {},
             StringRef Name = "", Literal Payload = {}) {
    return &Nodes.emplace_back(Kind, Where, std::move(Kids), Name.str(),
                               std::move(Payload));
  }
  Node *constant(Loc Where, Literal Payload = {}) {
    return make(Op::Constant, Where, {}, "", std::move(Payload));
  }
  /// A variable that no source can name.
  Node *temporary(Loc Where) {
    return make(Op::Local, Where, {}, format("%{0}", Nodes.size()));
  }

private:
  std::deque<Node> Nodes;
};

} // namespace kassay::host

#endif
