// Lowers the JSON that kassay/parse.py prints to the host IR.

#include "PythonTree.h"
#include "kassay/Frontend/Python.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay {

using namespace host;

namespace {

using Nodes = std::vector<const Node *>;

class Lowering {
public:
  Lowering(const SourceTable &Sources, Loc File, Arena &Pool, bool InFile)
      : Sources(Sources), File(File), Where(File), Pool(Pool), InFile(InFile) {}

  const Node *block(Tree Statements) {
    return make(Op::Block, all(Statements));
  }

private:
  Node *make(Op Kind, Nodes Kids = {}, StringRef Name = "",
             Literal Payload = {}) {
    return Pool.make(Kind, Where, std::move(Kids), Name, std::move(Payload));
  }
  const Node *none() { return Pool.constant(Where); }
  const Node *assign(const Node *Target, const Node *Value) {
    return make(Op::Assign, {Target, Value});
  }
  const Node *variable(StringRef Name) {
    return make(Outer.contains(Name) ? Op::Outer : Op::Local, {}, Name);
  }
  Nodes all(Tree Items) {
    Nodes Result;
    for (Tree Item : Items.list())
      Result.push_back(lower(Item));
    return Result;
  }
  Loc place(Tree T, size_t Corner) const {
    std::vector<Tree> Span = T["@"].list();
    return Span.empty() || !InFile ? Where
                                   : Sources.at(File, Span[Corner].number(),
                                                Span[Corner + 1].number());
  }

  const Node *lower(Tree T) {
    if (!T)
      return none();
    llvm::SaveAndRestore Here(Where, place(T, 0));
    for (auto Family :
         {&Lowering::expression, &Lowering::statement, &Lowering::definition})
      if (const Node *Lowered = (this->*Family)(T, T.kind()))
        return Lowered;
    return make(Op::Opaque, {},
                format("Python's {0} is not modelled", T.kind()));
  }

  // Strings.

  MappedText literalMap(Tree T) const {
    Loc Begin = place(T, 0);
    return mapStringLiterals(
        Sources.text(File).slice(Begin.Offset, place(T, 2).Offset), Begin);
  }

  const Node *string(StringRef Value, const MappedText &Map, size_t &Position) {
    MappedText Mapped = Map.slice(Position, Position + Value.size());
    Position += Value.size();
    return Pool.constant(
        Where, Mapped.text() == Value ? Mapped : MappedText(Value, Where));
  }

  const Node *constant(Tree T) {
    const json::Value &Value = *T["value"].Json;
    size_t Position = 0;
    if (std::optional<StringRef> Text = Value.getAsString())
      return string(*Text, literalMap(T), Position);
    if (std::optional<bool> Flag = Value.getAsBoolean())
      return Pool.constant(Where, *Flag);
    if (std::optional<int64_t> Whole = Value.getAsInteger())
      return Pool.constant(Where, *Whole);
    if (double Real = 0; !T["value"]["float"].text().getAsDouble(Real))
      return Pool.constant(Where, Real);
    if (T["value"]["ellipsis"])
      return variable("Ellipsis");
    if (T["value"]["bytes"])
      return make(Op::Call, {variable("%bytes")});
    return Value.getAsNull() ? none() : make(Op::Opaque);
  }

  const Node *formatted(Tree T) {
    MappedText Map = literalMap(T);
    size_t Position = 0;
    Nodes Parts;
    for (Tree Part : T["values"].list()) {
      if (Part.kind() == "Constant") {
        Parts.push_back(string(Part["value"].text(), Map, Position));
        continue;
      }
      // `{x:.3f}` is `"%.3f" % x`, and `{x!r}` is `"%r" % x`.
      const Node *Field = lower(Part["value"]);
      const Node *Style = Part["format_spec"] ? lower(Part["format_spec"])
                          : Part["conversion"].number() == 'r'
                              ? Pool.constant(Where, MappedText("r"))
                              : nullptr;
      if (Style)
        Field = make(
            Op::Operator,
            {make(Op::Format, {Pool.constant(Where, MappedText("%")), Style}),
             make(Op::Tuple, {Field})},
            "%");
      Parts.push_back(Field);
    }
    return make(Op::Format, std::move(Parts));
  }

  // Expressions.

  const Node *apply(Tree Operator, Nodes Operands) {
    static constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral>
        Spellings[] = {
            {"Add", "+"},        {"Sub", "-"},    {"Mult", "*"},
            {"MatMult", "@"},    {"Div", "/"},    {"FloorDiv", "//"},
            {"Mod", "%"},        {"Pow", "**"},   {"LShift", "<<"},
            {"RShift", ">>"},    {"BitOr", "|"},  {"BitXor", "^"},
            {"BitAnd", "&"},     {"Invert", "~"}, {"Not", "not"},
            {"UAdd", "+"},       {"USub", "-"},   {"Eq", "=="},
            {"NotEq", "!="},     {"Lt", "<"},     {"LtE", "<="},
            {"Gt", ">"},         {"GtE", ">="},   {"Is", "is"},
            {"IsNot", "not is"}, {"In", "in"},    {"NotIn", "not in"}};
    StringRef Name;
    for (auto [Kind, Spelling] : Spellings)
      if (Kind == Operator.kind())
        Name = Spelling;
    bool Negated = Name.consume_front("not ");
    const Node *Applied = make(Op::Operator, std::move(Operands), Name);
    return Negated ? make(Op::Operator, {Applied}, "not") : Applied;
  }

  const Node *shortCircuit(bool IsAnd, const Nodes &Operands) {
    const Node *Result = Operands.back();
    for (const Node *Operand : llvm::reverse(ArrayRef(Operands).drop_back())) {
      const Node *Held = Pool.temporary(Where);
      Result = make(Op::If, {assign(Held, Operand), IsAnd ? Result : Held,
                             IsAnd ? Held : Result});
    }
    return Result;
  }

  const Node *comparison(Tree T) {
    Nodes Links;
    const Node *Left = lower(T["left"]);
    for (auto [Operator, Right] :
         llvm::zip(T["ops"].list(), all(T["comparators"]))) {
      const Node *Held = Pool.temporary(Where);
      Links.push_back(apply(Operator, {Left, assign(Held, Right)}));
      Left = Held;
    }
    return shortCircuit(/*IsAnd=*/true, Links);
  }

  const Node *comprehension(Tree T) {
    bool IsDict = T.kind() == "DictComp";
    const Node *Result = Pool.temporary(Where);
    const Node *Body =
        IsDict ? assign(make(Op::Index, {Result, lower(T["key"])}),
                        lower(T["value"]))
               : make(Op::Call, {make(Op::Attribute, {Result}, "append"),
                                 lower(T["elt"])});
    std::vector<Tree> Clauses = T["generators"].list();
    for (Tree Clause : llvm::reverse(Clauses)) {
      Nodes Filters = all(Clause["ifs"]);
      for (const Node *Filter : llvm::reverse(Filters))
        Body = make(Op::If, {Filter, Body, none()});
      Body = make(Op::ForEach,
                  {lower(Clause["target"]), lower(Clause["iter"]), Body});
    }
    Body = make(Op::Block, {assign(Result, make(IsDict ? Op::Dict : Op::List)),
                            Body, make(Op::Return, {Result})});
    return make(Op::Call, {make(Op::Function, {Body})});
  }

  const Node *subscript(Tree T) {
    Tree Key = T["slice"];
    if (Key.kind() == "Slice" && !Key["step"])
      return make(Op::Slice, {lower(T["value"]), lower(Key["lower"]),
                              lower(Key["upper"])});
    bool Reverses = Key.kind() == "Slice" && !Key["lower"] && !Key["upper"] &&
                    Key["step"]["op"].kind() == "USub" &&
                    Key["step"]["operand"]["value"].number() == 1;
    return make(Op::Index, {lower(T["value"]),
                            Reverses ? variable("%reversed") : lower(Key)});
  }

  const Node *expression(Tree T, StringRef Kind) {
    if (Kind == "Constant")
      return constant(T);
    if (Kind == "JoinedStr")
      return formatted(T);
    if (Kind == "Name")
      return variable(T["id"].text());
    if (Kind == "Attribute")
      return make(Op::Attribute, {lower(T["value"])}, T["attr"].text());
    if (Kind == "Subscript")
      return subscript(T);
    if (Kind == "Call") {
      Nodes Kids = {lower(T["func"])};
      llvm::append_range(Kids, all(T["args"]));
      llvm::append_range(Kids, all(T["keywords"]));
      return make(Op::Call, std::move(Kids));
    }
    if (Kind == "keyword" || Kind == "Starred")
      return make(Kind == "keyword" ? Op::Keyword : Op::Star,
                  {lower(T["value"])}, T["arg"].text());
    if (Kind == "BinOp")
      return apply(T["op"], {lower(T["left"]), lower(T["right"])});
    if (Kind == "UnaryOp")
      return apply(T["op"], {lower(T["operand"])});
    if (Kind == "BoolOp")
      return shortCircuit(T["op"].kind() == "And", all(T["values"]));
    if (Kind == "Compare")
      return comparison(T);
    if (Kind == "IfExp")
      return make(Op::If,
                  {lower(T["test"]), lower(T["body"]), lower(T["orelse"])});
    if (Kind == "NamedExpr")
      return assign(lower(T["target"]), lower(T["value"]));
    if (Kind == "Set")
      return make(Op::Call,
                  {variable(host::SetName), make(Op::Tuple, all(T["elts"]))});
    if (Kind == "Tuple" || Kind == "List")
      return make(Kind == "List" ? Op::List : Op::Tuple, all(T["elts"]));
    if (Kind == "Dict") {
      Nodes Entries;
      for (auto [Key, Value] : llvm::zip(T["keys"].list(), all(T["values"])))
        Entries.push_back(
            Key ? make(Op::Tuple, {lower(Key), Value})
                : make(Op::Star, {make(Op::Call, {make(Op::Attribute, {Value},
                                                       "items")})}));
      return make(Op::Dict, std::move(Entries));
    }
    if (Kind == "ListComp" || Kind == "GeneratorExp" || Kind == "DictComp")
      return comprehension(T);
    if (Kind == "SetComp")
      return make(Op::Opaque, {comprehension(T)});
    if (Kind == "Slice")
      return make(Op::Call, {variable(host::SliceName), lower(T["lower"]),
                             lower(T["upper"]), lower(T["step"])});
    if (Kind == "Yield" || Kind == "YieldFrom" || Kind == "Await") {
      Yields = true;
      return make(Op::Opaque,
                  {make(Op::Call,
                        {make(Op::Attribute, {variable("%yielded")}, "append"),
                         lower(T["value"])})});
    }
    return nullptr;
  }

  // Statements.

  const Node *import(Tree T) {
    Nodes Steps;
    StringRef From = T["module"].text();
    for (Tree Alias : T["names"].list()) {
      StringRef Name = Alias["name"].text(), As = Alias["asname"].text();
      if (Name == "*") {
        if (!From.starts_with("torch") && From != "typing" && From != "math")
          Steps.push_back(make(Op::Opaque, {}, "'import *' is not followed"));
      } else if (T.kind() == "ImportFrom") {
        Steps.push_back(
            assign(variable(As.empty() ? Name : As),
                   make(Op::Attribute, {make(Op::Import, {}, From)}, Name)));
      } else {
        StringRef Bound = As.empty() ? Name.split('.').first : Name;
        Steps.push_back(assign(variable(As.empty() ? Bound : As),
                               make(Op::Import, {}, Bound)));
      }
    }
    return make(Op::Block, std::move(Steps));
  }

  /// \p Body, on some paths.
  const Node *perhaps(const Node *Body) {
    return make(Op::If, {make(Op::Opaque), Body, none()});
  }

  const Node *tryStatement(Tree T) {
    Nodes Kids = {make(Op::Block, {block(T["body"]), block(T["orelse"])})};
    for (Tree Handler : T["handlers"].list())
      Kids.push_back(
          Pool.make(Op::Block, place(Handler, 0),
                    {assign(variable(Handler["name"].text()), make(Op::Opaque)),
                     block(Handler["body"])}));
    const Node *Guarded = Kids.size() == 1 ? Kids[0] : make(Op::Try, Kids);
    if (T["finalbody"].list().empty())
      return Guarded;
    return make(Op::Finally, {Guarded, block(T["finalbody"])});
  }

  const Node *statement(Tree T, StringRef Kind) {
    if (Kind == "Expr")
      return lower(T["value"]);
    if (Kind == "Assign") {
      const Node *Value = lower(T["value"]);
      for (const Node *Target : all(T["targets"]))
        Value = assign(Target, Value);
      return Value;
    }
    if (Kind == "AnnAssign")
      return T["value"] ? assign(lower(T["target"]), lower(T["value"]))
                        : none();
    if (Kind == "AugAssign") {
      const Node *Target = lower(T["target"]);
      return assign(Target, make(Op::Update, {Target, lower(T["value"])},
                                 apply(T["op"], {})->Name));
    }
    if (Kind == "Return")
      return make(Op::Return, {lower(T["value"])});
    if (Kind == "If")
      return make(Op::If,
                  {lower(T["test"]), block(T["body"]), block(T["orelse"])});
    if (Kind == "While" || Kind == "For") {
      const Node *Loop =
          Kind == "For"
              ? make(Op::ForEach,
                     {lower(T["target"]), lower(T["iter"]), block(T["body"])})
              : make(Op::While, {lower(T["test"]), block(T["body"]), none()});
      return T["orelse"].list().empty()
                 ? Loop
                 : make(Op::Block, {Loop, perhaps(block(T["orelse"]))});
    }
    if (Kind == "With") {
      const Node *Body = block(T["body"]);
      std::vector<Tree> Items = T["items"].list();
      for (Tree Item : llvm::reverse(Items))
        Body =
            make(Op::With, {lower(Item["context_expr"]),
                            Item["optional_vars"] ? lower(Item["optional_vars"])
                                                  : Pool.temporary(Where),
                            Body});
      return Body;
    }
    if (Kind == "Try" || Kind == "TryStar")
      return tryStatement(T);
    if (Kind == "Assert")
      return make(Op::If, {lower(T["test"]), none(), make(Op::Raise)});
    if (Kind == "Import" || Kind == "ImportFrom")
      return import(T);
    if (Kind == "Delete") {
      Nodes Removals;
      for (Tree Target : T["targets"].list())
        if (Target.kind() == "Subscript")
          Removals.push_back(make(
              Op::Call,
              {make(Op::Attribute, {lower(Target["value"])}, "__delitem__"),
               lower(Target["slice"])}));
      return make(Op::Block, std::move(Removals));
    }
    if (Kind == "Global" || Kind == "Nonlocal")
      for (Tree Name : T["names"].list())
        Outer.insert(Name.text());
    std::optional<Op> Bare =
        llvm::StringSwitch<std::optional<Op>>(Kind)
            .Case("Raise", Op::Raise)
            .Case("Break", Op::Break)
            .Case("Continue", Op::Continue)
            .Cases({"Pass", "Global", "Nonlocal"}, Op::Block)
            .Default(std::nullopt);
    return Bare ? make(*Bare) : nullptr;
  }

  // Functions and classes.

  Nodes parameters(Tree Arguments) {
    Nodes Result;
    auto Add = [&](Tree Parameter, Tree Default, ParameterKind Kind) {
      if (Parameter)
        Result.push_back(make(Op::Parameter,
                              Default ? Nodes{lower(Default)} : Nodes(),
                              Parameter["arg"].text(), int64_t(Kind)));
    };
    std::vector<Tree> Plain = Arguments["posonlyargs"].list();
    llvm::append_range(Plain, Arguments["args"].list());
    std::vector<Tree> Defaults = Arguments["defaults"].list();
    Defaults.insert(Defaults.begin(), Plain.size() - Defaults.size(), nullptr);
    for (auto [Parameter, Default] : llvm::zip(Plain, Defaults))
      Add(Parameter, Default, Anything);
    Add(Arguments["vararg"], nullptr, RestPositional);
    for (auto [Parameter, Default] : llvm::zip(Arguments["kwonlyargs"].list(),
                                               Arguments["kw_defaults"].list()))
      Add(Parameter, Default, KeywordOnly);
    Add(Arguments["kwarg"], nullptr, RestKeywords);
    return Result;
  }

  /// \p Body up to its one `yield`, where it returns a `%context` with what
  /// comes after it, \p Rest last. Null if the `yield` is in a branch or a
  /// loop.
  const Node *upToYield(std::vector<Tree> Body, std::vector<Tree> Rest,
                        Tree Context) {
    Nodes Steps;
    for (auto [Position, Statement] : llvm::enumerate(Body)) {
      const Node *Lowered = lower(Statement);
      if (!std::exchange(Yields, false)) {
        Steps.push_back(Lowered);
        continue;
      }
      std::vector<Tree> After = Statement["finalbody"].list(),
                        Items = Statement["items"].list();
      After.insert(After.end(),
                   Body.begin() + static_cast<ptrdiff_t>(Position) + 1,
                   Body.end());
      llvm::append_range(After, Rest);
      if (Statement.kind() == "Try" ||
          (Items.size() == 1 && !Context && !Items[0]["optional_vars"])) {
        Steps.push_back(
            upToYield(Statement["body"].list(), After,
                      Items.empty() ? Context : Items[0]["context_expr"]));
      } else if (Statement.kind() == "Expr" &&
                 Statement["value"].kind() == "Yield") {
        Nodes Later;
        for (Tree Next : After)
          Later.push_back(lower(Next));
        Steps.push_back(make(
            Op::Return,
            {make(Op::Call, {variable("%context"),
                             lower(Statement["value"]["value"]), lower(Context),
                             make(Op::Function, {make(Op::Block, Later)})})}));
      } else {
        break;
      }
      return Steps.back() ? make(Op::Block, std::move(Steps)) : nullptr;
    }
    return nullptr;
  }

  const Node *function(Tree T) {
    Nodes Kids = parameters(T["args"]);
    llvm::SaveAndRestore Names(Outer, {});
    llvm::SaveAndRestore Generator(Yields, false);
    const Node *Body = T.kind() == "Lambda"
                           ? make(Op::Return, {lower(T["body"])})
                           : block(T["body"]);
    // Triton widens a parameter to the type that it is annotated with.
    for (Tree Parameter : T["args"]["args"].list())
      if (Tree Type = Parameter["annotation"];
          Type["value"]["id"].text() == "tl" &&
          StringRef(Type["attr"].text()).ends_with("int64")) {
        const Node *Given = variable(Parameter["arg"].text());
        Body = make(
            Op::Block,
            {assign(Given, make(Op::Call, {make(Op::Attribute, {Given}, "to"),
                                           lower(Type)})),
             Body});
      }
    bool IsContext = llvm::any_of(T["decorator_list"].list(), [](Tree Name) {
      return Name["attr"].text() == "contextmanager" ||
             Name["id"].text() == "contextmanager";
    });
    bool IsGenerator = std::exchange(Yields, false);
    if (const Node *Half =
            IsContext ? upToYield(T["body"].list(), {}, nullptr) : nullptr)
      Body = Half;
    else if (IsGenerator)
      Body =
          make(Op::Block,
               {assign(variable("%yielded"), make(Op::List)),
                perhaps(make(Op::Call, {make(Op::Function, {Body})})),
                make(Op::Return, {make(Op::Opaque, {variable("%yielded")})})});
    Kids.insert(Kids.begin(), Body);
    return make(Op::Function, std::move(Kids), T["name"].text());
  }

  const Node *definition(Tree T, StringRef Kind) {
    if (Kind == "Lambda")
      return function(T);
    const Node *Defined = nullptr;
    if (Kind == "FunctionDef") {
      Defined = function(T);
    } else if (Kind == "ClassDef") {
      Nodes Kids = all(T["bases"]);
      llvm::append_range(Kids, all(T["keywords"]));
      // What a dataclass takes for its fields.
      Nodes Fields;
      for (Tree Statement : T["body"].list())
        if (Statement.kind() == "AnnAssign")
          Fields.push_back(Pool.constant(
              Where, MappedText(Statement["target"]["id"].text())));
      Kids.insert(Kids.begin(),
                  make(Op::Block,
                       {block(T["body"]), assign(make(Op::Local, {}, "%fields"),
                                                 make(Op::Tuple, Fields))}));
      Defined = make(Op::Class, std::move(Kids), T["name"].text());
    } else {
      return nullptr;
    }
    Nodes Decorators = all(T["decorator_list"]);
    for (const Node *Decorator : llvm::reverse(Decorators))
      Defined = make(Op::Call, {Decorator, Defined});
    return assign(variable(T["name"].text()), Defined);
  }

  const SourceTable &Sources;
  Loc File, Where;
  Arena &Pool;
  bool InFile;
  /// Of the current function: its global and nonlocal names, and its kind.
  llvm::StringSet<> Outer;
  bool Yields = false;
};

} // namespace

const Node *lowerPython(Tree Statements, const SourceTable &Sources, Loc File,
                        Arena &Pool, bool InFile) {
  return Lowering(Sources, File, Pool, InFile).block(Statements);
}

} // namespace kassay
