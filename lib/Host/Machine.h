// The interpreter's state. Each group of methods is in the file that it names.

#ifndef KASSAY_LIB_HOST_MACHINE_H
#define KASSAY_LIB_HOST_MACHINE_H

#include "Shapes.h"
#include "kassay/Host/Interpreter.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include <memory>
#include <set>

namespace kassay::host {

inline bool isAnyOf(StringRef Name, std::initializer_list<StringRef> Names) {
  return llvm::is_contained(Names, Name);
}

/// "float32" for "torch.float" and "torch.float32"; empty for what is no dtype.
StringRef dtypeNamed(StringRef Name);

/// The dtype among \p Args; \p Default if there is surely none.
std::string chosenDType(const Arguments &Args, StringRef Default);
MaybeInt elementCount(const TensorInfo &T);
std::optional<Shape> contiguousStrides(const std::optional<Shape> &Sizes);
bool isContiguous(const TensorInfo &T);
/// Null if \p V has none of its own.
Cell *cellOf(Value V);
/// The dictionary in an instance of a class that is derived from dict;
/// otherwise \p V.
Value containerOf(Value V);
/// Whether forgetting \p V could hide a call.
bool mayLeadToCode(Value V);
/// What the library's function or variable \p Name tells of the process.
Topic topicOf(StringRef Name);

inline constexpr uint64_t MaxSteps = 2'000'000;

struct TritonLaunch;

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

  using Writes = llvm::MapVector<Slot *, Value>;

  /// What an undecided branch turns on.
  struct Condition {
    const Step *Guard = nullptr;
    Loc Where;
    /// The unknown value that is tested, or whose opposite is.
    Cell *Subject = nullptr;
    bool Negated = false;
    std::optional<unsigned> Usual;

    Condition opposite() const {
      return {Guard, Where, Subject, !Negated,
              Usual ? std::optional(1 - *Usual) : Usual};
    }
  };

  /// Two paths that are being joined, each as what it has written.
  struct Meeting {
    std::array<const Writes *, 2> Sides;
    Condition Test;

    Value valueOn(unsigned Side, Slot &Of) const {
      const auto *Found = Sides[Side]->find(&Of);
      return Found == Sides[Side]->end() ? Of.Held : Found->second;
    }
  };

  /// A function or a module that is running.
  struct Frame {
    Object *Scope = nullptr;
    const Closure *Function = nullptr;
    /// For super().
    Value Self;
    /// The class whose body this is.
    Object *Defining = nullptr;
    /// The lengths of the journal and of Branches when it began.
    size_t Mark = 0, Branch = 0;
    /// The state at each return, and what led there.
    std::vector<std::pair<Writes, Condition>> Returns;
    Loc ReturnedAt;
    /// Whether some, but not all, paths have left the function or the loop.
    bool MayHaveReturned = false, MayHaveLeftLoop = false;
  };

  /// What the code that is running is inside of.
  struct Surroundings {
    Cell *Stream = nullptr, *Thread = nullptr, *Capture = nullptr;
    /// An autocast, and an exception handler.
    Loc Narrows, Handler;
  };

  // Interpreter.cpp: the entry point.
  Object *runModule(const Node &Code, StringRef Name, Object *Scope = nullptr);
  void runOperator(const Arguments &Inputs);
  void runProblem(Arguments &Init, Arguments &Inputs);
  void runEntry(const Arguments &Init, const Arguments &Inputs);
  void runNative(const Arguments &Init, const Arguments &Inputs);
  Arguments makeInputs(Value Forward, const Arguments &Given);
  bool callOnce(Value Callee, const Arguments &Inputs);
  void callRepeatedly(Value Callee, Value Model, const Arguments &Given);
  Value widen(Value Old, Value New);
  void settleEscaped();
  Arguments problemArguments(StringRef Function);
  Value gap(const llvm::Twine &What);
  void report(const char *Check, std::string Message, std::vector<Note> = {});
  Location here() const { return Sources.resolve(Where); }
  bool isCertain() const;

  // Trials.cpp
  Arguments trialArguments(const Closure &Function, bool IsMethod,
                           bool TakesTensors);

  // Heap.cpp: allocation, the journal, and values that are lost from sight.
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
  Writes changesSince(size_t Mark) const;
  /// Undoes the writes since \p Mark and returns them.
  Writes undo(size_t Mark);
  void redo(const Writes &Changes);
  /// Joins each slot with every value that it has had since \p Mark.
  void weaken(size_t Mark);
  /// Hands \p V to code that is not followed, which may call what is in it.
  void escape(Value V);
  /// Returns what such code may make of them.
  Value escape(const Arguments &Args);
  void runEscaped();

  // Joins.cpp
  Writes meet(Writes First, Writes Second, const Condition &Test);
  Value join(Value A, Value B);
  Modelled joinAlike(Value A, Value B);
  Value joinTensors(const Tensor &A, const Tensor &B);
  Value joinTuples(const Tuple &A, const Tuple &B);
  Cell *joinCells(Value A, Value B);
  const Step *joinSteps(const Step *A, const Step *B);
  /// Whether \p New, which is a join with \p Old, has added nothing to it.
  bool isSettled(Value Old, Value New);

  // CustomOperators.cpp
  /// A decorator. \p How says whether it returns the function or the operator.
  Value registrar(StringRef How, StringRef Operator, Value Devices);
  Modelled callRegistrar(StringRef Name, const Arguments &Args);
  Value callRegistered(StringRef Name, const Arguments &Args);

  // DataFlow.cpp
  const Step *step(Step New);
  /// Null if all of \p Parts are.
  const Step *merge(std::vector<const Step *> Parts, StringRef Name = "");
  Cell *newCell(const Step *Content, bool MayBeTensor = false);
  Value outside(Topic About, const llvm::Twine &Name);
  Value opaque();
  /// Visits what is in \p V, through containers and choices.
  void forEachPart(Value V, llvm::function_ref<void(Value)> Visit);
  std::vector<Cell *> cellsOf(Value V);
  bool holdsCode(Value V);
  /// Whether anything in \p V may lead to a tensor's memory.
  bool isAddress(Value V);
  const Step *dataOf(Value V);
  /// An unknown number or string that is worked out from \p Operands.
  Value computed(ArrayRef<Value> Operands, StringRef Name = "");
  /// An unknown value that may be, or hold, any of \p Operands.
  Value derived(Value Operands);
  void alias(Cell &View, Cell &Of);
  std::vector<Cell *>
  reachable(ArrayRef<Cell *> Start,
            std::initializer_list<std::vector<Cell *> Cell::*> Links);
  void store(Cell &Into, const Step *New);
  const Step *apply(const Transfer &T);
  Value holder(Value First);
  /// Assigns \p New to some part of \p Target.
  void absorb(Value Target, Value New);
  /// From now on, each of \p Objects may hold what any of the others does.
  void mingle(const Values &Objects);
  Operand describe(Value V);
  void record(const llvm::Twine &Name, const Arguments &Args);

  // Control.cpp: statements.
  Value eval(const Node &N);
  Value evalKind(const Node &N);
  Value evalBlock(const Node &N);
  Value evalIf(const Node &N);
  Condition conditionOn(Value Test);
  Value branch(const Condition &Test, Action A, Action B);
  /// Takes \p Each through every alternative of \p V.
  Value split(const Choice &V, llvm::function_ref<Value(Value)> Each);
  /// Runs \p Body until the state stops changing, as if any number of times.
  void repeat(Action Body);
  /// \p Advance says whether there is another turn, if it knows.
  void loop(llvm::function_ref<std::optional<bool>()> Advance, const Node &Body,
            const Node *Next, uint64_t MaxTurns);
  void evalForEach(const Node &N);
  void evalTry(const Node &N);
  /// Runs \p Body, and as the alternative \p Handler, which is told whether the
  /// body has run the submission's own kernels or has raised.
  void attempt(Action Body, llvm::function_ref<Value(bool)> Handler);
  void assign(const Node &Target, Value New);
  void assignMember(Object &Owner, StringRef Name, Value New);
  void unpack(const Node &Targets, Value New);
  Slot *lookup(StringRef Name);

  // Calls.cpp: functions and classes.
  bool inNativeCode() const;
  /// C++ names a memory format among a tensor's options, where it is not
  /// followed.
  bool hasNativeFormats() const { return ChangesFormats && inNativeCode(); }
  Arguments evalArguments(ArrayRef<const Node *> Nodes);
  Value call(Value Callee, const Arguments &Args);
  /// Code that is not known may read and write all that is in \p Operands.
  Value callUnknown(Value Operands);
  Value invoke(const Closure &Function, const Arguments &Args);
  Value invokeMemoized(const Closure &Function, const Arguments &Args);
  void leave(Value Result, bool FromStatement = true);
  void bindParameters(const Closure &Function, const Arguments &Args);
  bool checkBinding(const Closure &Function, const Arguments &Args);
  void initializeFields(Object &Made, const Arguments &Args);
  Value callObject(Object &Callee, const Arguments &Args);
  Value callInherited(Object &Self, StringRef Name, const Arguments &Args);
  Value defineFunction(const Node &N);
  Value defineClass(const Node &N);
  Value import(StringRef Name);

  // Attributes.cpp
  Value attribute(Value Base, StringRef Name);
  Value objectAttribute(Object &Base, StringRef Name);
  Value classAttribute(Value Self, ArrayRef<Value> Classes, StringRef Name);
  /// Unset unless \p Self is an instance whose class defines \p Name.
  Value specialMethod(Value Self, StringRef Name);
  Value probeAttribute(Value Base, StringRef Name, Value Default,
                       bool Required);
  Object *extrasOf(Value Base);
  void setAttribute(Value Base, StringRef Name, Value New);

  // Operators.cpp
  std::optional<bool> truth(Value V);
  bool mayAlias(Value A, Value B);
  std::optional<bool> equal(Value A, Value B);
  /// What \p V is in an empty environment; Unset if that is not known.
  Value usual(Value V);
  /// An unknown \p Result, given the origins and the usual values of \p
  /// Operands.
  Value trace(Value Result, Values Operands, StringRef Name,
              llvm::function_ref<Value(const Values &)> Again);
  Value unary(StringRef Name, Value V);
  Value arithmetic(StringRef Name, Value A, Value B);
  Value binary(StringRef Name, Value A, Value B);
  Value compare(StringRef Name, Value A, Value B);
  Value combine(StringRef Name, Value A, Value B);
  Value convert(Value V, StringRef Type, int64_t Bits);

  // Containers.cpp
  /// What iterating yields, if that is known.
  std::optional<Values> items(Value V);
  Value index(Value Base, Value Key);
  /// The value of any entry of \p Entries whose key may be \p Key; Unset if
  /// none.
  Value lookUp(const Tuple &Entries, Value Key);
  Value slice(Value Base, Value Begin, Value End);
  void setIndex(Value Base, Value Key, Value New);
  Value callListMethod(List &Self, StringRef Name, const Arguments &Args);
  Value forget(List &Self, Value Added);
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

  // Reflection.cpp
  Modelled callReflection(StringRef Name, const Arguments &Args);
  Modelled callDecoder(StringRef Name, const Arguments &Args);
  /// \p Source, or if most of it was decoded, a value that says so.
  Value encodingOf(Value Source);
  Value execute(StringRef Name, const Arguments &Args);
  void rebind(Value Owner, StringRef Name, Value New);
  Value indexExternal(const External &Base, Value Key);
  Object *globals();

  // Structs.cpp
  Value copyStruct(Value Source);
  Modelled callStructFunction(StringRef Name, const Arguments &Args);

  // NativeLibraries.cpp
  Modelled callNative(StringRef Name, const Arguments &Args);
  Modelled callCudaRuntime(StringRef Name, const Arguments &Args);
  Modelled callPythonApi(StringRef Name, const Arguments &Args);

  // Concurrency.cpp
  Value handle(Cell::Role Is);
  std::vector<Cell *> handlesIn(Value V,
                                std::initializer_list<Cell::Role> Roles);
  /// Null unless \p V is sure to be a stream other than the caller's.
  Cell *sideStream(Value V);
  Value currentStream();
  void queue(const Step *Work);
  /// Has the side stream \p Waiter, or else the caller, wait for \p What.
  void await(Value What, Cell *Waiter = nullptr);
  void awaitThreads();
  void recordEvent(Value Event, Value Stream);
  void replay(ArrayRef<Cell *> Graphs);
  Value spawn(Value Function, const Arguments &Args);
  Modelled callConcurrent(StringRef Name, const Arguments &Args);
  Modelled callThreadMethod(ArrayRef<Cell *> Threads, StringRef Name,
                            const Arguments &Args);
  Modelled callHandleMethod(Value Self, StringRef Name, const Arguments &Args);
  // Contexts.cpp
  Value evalWith(const Node &N);
  void within(Value Context, llvm::function_ref<void(Value)> Body);

  // Extensions.cpp
  Value loadExtension(const Arguments &Args, bool Inline);
  Value instantiate(const ExtensionSpec &Spec);
  Value exportFunction(const Arguments &Args);

  // Files.cpp
  std::string absolute(StringRef Path) const;
  Modelled callFileFunction(StringRef Name, const Arguments &Args);
  Value openFile(StringRef Path, Value Mode);
  void writeFile(StringRef Path, Value Text, bool Appends);
  /// Whatever may have been saved to any file.
  Value readSaved(StringRef Name);
  Value callFileMethod(StringRef Path, StringRef Name, const Arguments &Args);

  // Launches.cpp
  /// \p Configuration is the grid, the block, the shared bytes and the stream.
  void launch(Value Callee, ArrayRef<Value> Configuration,
              ArrayRef<Value> Args);
  Launch recordLaunch(const Kernel &Callee, Value Grid, Value Block,
                      Value SharedBytes, ArrayRef<Value> Args);
  void applyEffect(StringRef Name, const KernelEffect &Effect,
                   ArrayRef<Value> Args, Value Extents);
  void applyAnyEffect(StringRef Name, ArrayRef<Value> Args);
  Value symbol(StringRef Name);

  // Addresses.cpp
  /// Gives \p T, whose contents are \p Data, a storage of its own.
  void allocate(TensorInfo &T, Cell &Data, Provenance Origin, Residence In);
  Storage *storageOf(const TensorInfo &T);
  Residence residenceOf(Value V);
  std::vector<unsigned> storagesBehind(ArrayRef<Cell *> Cells);
  void noteWrite(Cell &Into, bool ByKnownLaunch);
  /// Notes how far a memset reaches. Null if that, or its storage, is unknown.
  Storage *noteFill(Value Target, MaybeInt Bytes);
  /// Notes that all elements of the tensors in \p Used are read.
  void noteUse(Value Used);
  Modelled addressArithmetic(StringRef Name, Value A, Value B);
  void allocateOnDevice(Value Variable, Value Bytes, StringRef Function);
  Modelled callAddressFunction(StringRef Name, const Arguments &Args);
  LaunchArgument describeArgument(Value V, bool InElements = false);

  // TritonCalls.cpp
  Value tune(const Method &Decorator, Value Decorated);
  TritonValue describeForTriton(Value V);
  void collectGlobals(const Node &Code, const Object *Scope, TritonCall &Into);
  std::optional<Launch> recordConfiguration(const Kernel &Callee,
                                            Arguments Args,
                                            Value Configuration);
  std::optional<Launch> recordTritonLaunches(const Kernel &Callee,
                                             const Arguments &Args);

  // Triton.cpp
  Value tritonIndex(Value Block, Value Key);
  Value launchTriton(const Kernel &Callee, const Arguments &Args);
  Value callTriton(StringRef Name, const Arguments &Args);
  Value tritonArithmetic(StringRef Name, Value A, Value B);
  Value tritonBlock();
  Value tritonLoad(Value Address);
  void tritonStore(Value Address, Value Stored);
  /// Notes that \p V is put into a variable, or is taken from one.
  void tritonVariable(Value V, bool IsRead);

  // Tensors.cpp
  const Tensor *newTensor(Provenance Origin, std::optional<Shape> Sizes,
                          std::string DType, Step Content,
                          Residence In = Residence::Unknown);
  /// Null unless \p V is or may be a tensor.
  const Tensor *asTensor(Value V);
  std::optional<Shape> sizesOf(const TensorInfo &T) const;
  std::optional<Shape> toShape(Value Sizes);
  /// Sizes and type, for an operator that is modelled.
  std::optional<ResultShape> inferShape(StringRef Name, const Arguments &Args);
  MaybeShape inferView(StringRef Name, const Arguments &Args);
  /// \p T without what may have changed in place.
  TensorInfo layoutOf(const Tensor &T) const;
  MaybeShape operandSizes(Value Operand);
  TensorInfo describeResult(const ResultShape &Inferred, const Arguments &Args);
  Value fromShape(const std::optional<Shape> &Sizes);
  Value tensorAttribute(const Tensor &T, StringRef Name);
  Modelled queryTensor(const Tensor &T, StringRef Name, const Arguments &Args);

  // Views.cpp
  Modelled viewTensor(const Tensor &T, StringRef Name, const Arguments &Args);
  Modelled viewSeveral(StringRef Name, const Arguments &Args);
  Value cutTensor(const Tensor &T, StringRef Name, const Arguments &Args);
  Value perhapsCopied(const Tensor &T, Tensor View);
  Cell *viewOf(Cell &Whole);
  Value indexTensor(const Tensor &T, Value Key);
  Value sliceTensor(const Tensor &T, Value Begin, Value End);

  // TorchCalls.cpp
  void recordOperator(const llvm::Twine &Name, const Arguments &Args,
                      const TensorInfo &Result);
  Transfer transferOf(StringRef Name, const Arguments &Args);
  const Tensor *applyOperator(const llvm::Twine &Name, const Arguments &Args,
                              TensorInfo Result = {});
  Value applyInPlace(StringRef Name, const Tensor &Target,
                     const Arguments &Args);
  Value convertTensor(const Tensor &T, StringRef Name, const Arguments &Args);
  Residence residenceAsked(const Arguments &Args, Residence Default);
  Modelled makeTensor(StringRef Name, const Arguments &Args);
  Value callTensorMethod(const Tensor &T, StringRef Name,
                         const Arguments &Args);
  Value callForEach(StringRef Name, const Arguments &Args);
  Value callTorch(StringRef Name, const Arguments &Args);
  Value attach(Value Target, const llvm::Twine &What);

  // SequenceLayers.cpp
  void describeRecurrence(Object &Layer, StringRef Name, const Arguments &Args);
  /// What the layer returns, all of which is in \p Data.
  Value sequenceResult(Object &Layer, const Arguments &Args, Cell &Data);

  // Layers.cpp
  const Tensor *newParameter(std::optional<Shape> Sizes,
                             const Step *From = nullptr);
  Value optionalParameter(Value Wanted, std::optional<Shape> Sizes);
  void describeLinear(Object &Layer, StringRef Name, const Arguments &Args);
  Value makeLayer(StringRef Name, const Arguments &Args);
  void describePooling(Object &Layer, StringRef Name, const Arguments &Args);
  std::optional<ResultShape> inferLayer(Object &Layer, const Tensor &Input);
  Value callLayer(Object &Layer, const Arguments &Args);
  std::vector<std::pair<std::string, Cell *>> parametersOf(Value Model);
  Value callWithHooks(Object &Module, Arguments Args,
                      llvm::function_ref<Value(const Arguments &)> Forward);
  /// For an instance of a class that is derived from one of torch's layers.
  Modelled callBaseLayer(Object &Self, StringRef Name, const Arguments &Args);
  Modelled callModuleMethod(Value Self, StringRef Name, const Arguments &Args);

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

  /// Operators that it has registered with torch, by their last names: how
  /// well the best kernel of each fits CUDA tensors, and that kernel.
  std::map<std::string, std::pair<int, Value>, std::less<>> Registered;
  llvm::DenseMap<const void *, Object *> Extras;
  llvm::StringMap<Cell *> Symbols;
  /// Slots that were assigned on one side of a branch only.
  llvm::DenseSet<const Slot *> MaybeUnset;
  llvm::DenseMap<const Step *, Condition> Decisions;
  /// The calls of decoders whose text is known.
  std::set<Loc> Decoded;
  llvm::DenseSet<unsigned> Launched;
  std::vector<std::pair<Cell *, const Step *>> Pending;
  Cell *NativeGraph = nullptr;
  /// Outcome::Work, so far.
  Slot Worked;
  /// Libraries' attributes of which it has asked whether they exist, with the
  /// answers.
  llvm::StringMap<Cell *> Probed;

  Object *ProblemScope = nullptr;
  Value DrawInputs;
  Loc EntryPoint;
  /// The numbers among the problem's arguments.
  std::vector<double> GivenNumbers;
  unsigned CallNumber = 0;
  bool InUsual = false, InProblem = false, ModeIsKnown = false,
       HasWorker = false, HasReplayed = false;
  /// Whether a write has gone where it cannot be followed.
  bool Lost = false;
  /// Counts what a handler may be there for; and the imports and builds that
  /// are known to succeed.
  uint64_t Hazards = 0, Successes = 0;

  /// Whether it has named a memory format or a default device, after which what
  /// torch makes need not be contiguous, or on the host.
  bool ChangesFormats = false, ChangesDevice = false;
  /// Kernels may then reach some of the host's memory.
  bool RegistersHostMemory = false;

  TritonLaunch *Triton = nullptr;
  Value LastGrid;
  std::vector<std::tuple<std::string, Value, Value, Value>> TritonSums;

  const Meeting *Meets = nullptr;
  /// The undecided branches around the current node.
  std::vector<Condition> Branches;
  Surroundings Around;
  std::deque<Frame> Frames;
  Flow Exit = Flow::Next;
  Loc Where, LastReturn;
  /// The undecided branches, and the try blocks, around the current node.
  unsigned Undecided = 0, Guarded = 0;
  /// The loops of unknown length around it.
  unsigned Repeating = 0;
  /// The product of the lengths of the other loops around it.
  uint64_t Unrolled = 1;
  unsigned Depth = 0;
  uint64_t Steps = 0, TextBytes = 0;
};

} // namespace kassay::host

#endif
