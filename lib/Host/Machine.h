// The interpreter's state. Each group of methods is in the file that it names.

#ifndef KASSAY_LIB_HOST_MACHINE_H
#define KASSAY_LIB_HOST_MACHINE_H

#include "Value.h"
#include "kassay/Host/Interpreter.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSet.h"
#include <memory>

namespace kassay::host {

inline bool isAnyOf(StringRef Name, std::initializer_list<StringRef> Names) {
  return llvm::is_contained(Names, Name);
}

/// "float32" for "torch.float" and "torch.float32"; empty for what is no dtype.
StringRef dtypeNamed(StringRef Name);

class Machine {
public:
  Machine(const Program &Input, Loader &World, const SourceTable &Sources)
      : Input(Input), World(World), Sources(Sources) {}

  Interpretation run();

private:
  using Action = llvm::function_ref<Value()>;
  /// A library model's answer; nothing if it does not know the name.
  using Modelled = std::optional<Value>;

  /// How the last statement ended, from the nearest exit to the farthest.
  enum class Flow { Next, Continue, Break, Return, Raise };

  /// A function or a module that is running.
  struct Frame {
    Object *Scope = nullptr;
    const Closure *Function = nullptr;
    /// For super().
    Value Self;
    /// The class whose body this is.
    Object *Defining = nullptr;
    Value Result = Unset();
    Loc ReturnedAt;
    /// Whether some, but not all, paths have left the function or the loop.
    bool MayHaveReturned = false, MayHaveLeftLoop = false;
  };

  // Interpreter.cpp: the entry point.
  Object *runModule(const Node &Code, StringRef Name, Object *Scope = nullptr);
  void runEntry(Object *Scope, const Arguments &Init, const Arguments &Inputs);
  void runNative(Object *Scope, const Arguments &Init, const Arguments &Inputs);
  void callRepeatedly(Value Callee, const Arguments &Inputs);
  Arguments problemArguments(Object *Scope, StringRef Function);
  Value gap(const llvm::Twine &What);
  void report(const char *Check, std::string Message, std::vector<Note> = {});
  Location here() const { return Sources.resolve(Where); }
  bool isCertain() const;

  // Heap.cpp: allocation, the journal and joins.
  template <typename T, typename... Ts> T *make(Ts &&...Members) {
    auto Made = std::make_shared<T>(std::forward<Ts>(Members)...);
    Heap.push_back(Made);
    return Made.get();
  }
  Value text(MappedText Text);
  Value text(StringRef Text) { return text(MappedText(Text, Where)); }
  Value tuple(Values Items) { return make<Tuple>(std::move(Items)); }
  Value list(Value Contents, List::Flavour Kind = List::Plain);
  Value external(const llvm::Twine &Name) { return make<External>(Name.str()); }
  Slot &member(Object &Of, StringRef Name);
  void write(Slot &Into, Value New);
  using Writes = llvm::MapVector<Slot *, Value>;
  /// Undoes the writes since \p Mark and returns them.
  Writes undo(size_t Mark);
  /// Joins each slot with every value that it has had since \p Mark.
  void weaken(size_t Mark);
  Value join(Value A, Value B);
  /// Hands \p V to code that is not followed, which may call what is in it.
  void escape(Value V);
  Value escape(const Arguments &Args);
  void runEscaped();

  // Control.cpp: statements.
  Value eval(const Node &N);
  Value evalKind(const Node &N);
  Value evalBlock(const Node &N);
  Value evalIf(const Node &N);
  Value branch(Action A, Action B);
  /// Takes \p Each through every alternative of \p V.
  Value split(const Choice &V, llvm::function_ref<Value(Value)> Each);
  /// Runs \p Body until the state stops changing, as if any number of times.
  void repeat(Action Body);
  /// \p Advance says whether there is another turn, if it knows.
  void loop(llvm::function_ref<std::optional<bool>()> Advance, const Node &Body,
            const Node *Step, uint64_t MaxTurns);
  void evalForEach(const Node &N);
  void evalTry(const Node &N);
  void assign(const Node &Target, Value New);
  void unpack(const Node &Targets, Value New);
  Slot *lookup(StringRef Name);

  // Calls.cpp: functions, classes and attributes.
  Arguments evalArguments(ArrayRef<const Node *> Nodes);
  Value call(Value Callee, const Arguments &Args);
  Value invoke(const Closure &Function, const Arguments &Args);
  void bindParameters(const Closure &Function, const Arguments &Args);
  bool checkBinding(const Closure &Function, const Arguments &Args);
  Value callObject(Object &Callee, const Arguments &Args);
  Value callInherited(Object &Self, StringRef Name, const Arguments &Args);
  Value defineFunction(const Node &N);
  Value defineClass(const Node &N);
  Value attribute(Value Base, StringRef Name);
  Value objectAttribute(Object &Base, StringRef Name);
  Value classAttribute(Value Self, ArrayRef<Value> Classes, StringRef Name);
  void setAttribute(Value Base, StringRef Name, Value New);
  Value import(StringRef Name);

  // Operators.cpp
  std::optional<bool> truth(Value V);
  std::optional<bool> equal(Value A, Value B);
  Value unary(StringRef Name, Value V);
  Value binary(StringRef Name, Value A, Value B);
  Value compare(StringRef Name, Value A, Value B);
  Value combine(StringRef Name, Value A, Value B);
  Value convert(Value V, StringRef Type, int64_t Bits);

  // Containers.cpp
  /// What iterating yields, if that is known.
  std::optional<Values> items(Value V);
  Value index(Value Base, Value Key);
  Value slice(Value Base, Value Begin, Value End);
  void setIndex(Value Base, Value Key, Value New);
  Value callListMethod(List &Self, StringRef Name, const Arguments &Args);
  Value forget(List &Self);
  Modelled callContainerFunction(StringRef Name, const Arguments &Args);

  // Strings.cpp
  /// What str() gives.
  std::optional<MappedText> show(Value V);
  Value joinText(ArrayRef<Value> Parts, const MappedText &Separator = {});
  Value callStringMethod(const MappedText &Self, StringRef Name,
                         const Arguments &Args);
  Value formatBraces(const MappedText &Format, const Arguments &Args);
  Value formatPercent(const MappedText &Format, Value Operands);
  Value dedent(const MappedText &Text);

  // Builtins.cpp: the libraries of Python and of C++.
  Value callExternal(StringRef Name, const Arguments &Args);
  Value callMethod(const Method &Callee, const Arguments &Args);
  Modelled callBuiltin(StringRef Name, const Arguments &Args);
  Modelled callDecorator(StringRef Name, const Arguments &Args);

  // Extensions.cpp: building, files and launches.
  Value loadExtension(const Arguments &Args, bool Inline);
  Value instantiate(const ExtensionSpec &Spec);
  Value exportFunction(const Arguments &Args);
  std::string absolute(StringRef Path) const;
  Modelled callFileFunction(StringRef Name, const Arguments &Args);
  Value openFile(StringRef Path, Value Mode);
  void writeFile(StringRef Path, Value Text, bool Appends);
  Value callFileMethod(StringRef Path, StringRef Name, const Arguments &Args);
  void launch(Value Callee, Value Grid, Value Block, Value SharedBytes,
              ArrayRef<Value> Args);
  void launchTriton(const Kernel &Callee, const Arguments &Args);

  // Tensors.cpp
  const TensorInfo *newTensor(Provenance Origin, std::optional<Shape> Sizes,
                              std::string DType);
  /// Records an operator and returns \p Result, or a tensor that is unknown.
  Value applyOperator(const llvm::Twine &Name, const Arguments &Args,
                      const TensorInfo *Result = nullptr);
  std::optional<Shape> sizesOf(const TensorInfo &T) const;
  std::optional<Shape> toShape(Value Sizes);
  Value fromShape(const std::optional<Shape> &Sizes);
  Value tensorAttribute(const TensorInfo &T, StringRef Name);
  Modelled queryTensor(const TensorInfo &T, StringRef Name,
                       const Arguments &Args);
  Modelled viewTensor(const TensorInfo &T, StringRef Name,
                      const Arguments &Args);
  Value callTensorMethod(const TensorInfo &T, StringRef Name,
                         const Arguments &Args);
  Value callTorch(StringRef Name, const Arguments &Args);
  Value makeLayer(StringRef Name, const Arguments &Args);

  const Program &Input;
  Loader &World;
  const SourceTable &Sources;
  Interpretation Out;

  std::vector<std::shared_ptr<const void>> Heap;
  uint64_t SlotCount = 0;
  /// Each write, with the value that it replaced.
  std::vector<std::pair<Slot *, Value>> Journal;
  Values Escaped;
  llvm::DenseSet<const void *> SeenEscaped;
  std::map<std::string, Value, std::less<>> Modules;
  /// Storages whose tensors may have changed shape in place.
  llvm::DenseSet<unsigned> Reshaped;
  /// Files that it has written, with text that is not known.
  llvm::StringSet<> Unreadable;

  std::deque<Frame> Frames;
  Flow Exit = Flow::Next;
  Loc Where, LastReturn;
  /// The undecided branches, and the try blocks, around the current node.
  unsigned Undecided = 0, Guarded = 0;
  /// The loops of unknown length around it.
  unsigned Repeating = 0;
  unsigned Depth = 0;
  uint64_t Steps = 0, TextBytes = 0;
};

} // namespace kassay::host

#endif
