// The C and C++ libraries: CUDA's runtime, the vendors' kernels, and CPython.

#include "Machine.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay::host {

Machine::Modelled Machine::callCudaRuntime(StringRef Name,
                                           const Arguments &Args) {
  Value First = Args.get(0);
  auto Write = [&](Step Does, Value From) {
    for (Cell *Into : cellsOf(First))
      apply({Does, cellsOf(From), Into});
  };
  if (Name.starts_with("cudaStreamCreate")) {
    constexpr int64_t NonBlocking = 1;
    if (Cell *Variable = cellOf(First); Variable && isCertain())
      llvm::erase_if(Variable->Into,
                     [](Cell *Old) { return Old->Is == Cell::MainStream; });
    absorb(First,
           handle(Args.get(1).integer() == NonBlocking ? Cell::Stream
                                                       : Cell::BlockingStream));
  } else if (Name.starts_with("cudaEventCreate")) {
    absorb(First, handle(Cell::Event));
  } else if (Name.starts_with("cudaEventRecord")) {
    recordEvent(First, sideStream(Args.get(1)) ? Args.get(1)
                                               : handle(Cell::MainStream));
  } else if (Name == "cudaStreamWaitEvent") {
    await(Args.get(1), sideStream(First));
  } else if (Name.ends_with("Synchronize") || Name.ends_with("Query")) {
    await(First);
  } else if (Name == "cudaStreamBeginCapture") {
    NativeGraph = NativeGraph ? NativeGraph : cellOf(handle(Cell::Graph));
    Around.Capture = NativeGraph;
  } else if (Name == "cudaStreamEndCapture") {
    Around.Capture = nullptr;
  } else if (Name == "cudaGraphLaunch") {
    llvm::SaveAndRestore On(Around.Stream, sideStream(Args.get(1)));
    replay(NativeGraph ? ArrayRef(NativeGraph) : ArrayRef<Cell *>());
  } else if (Name == "cudaStreamIsCapturing" ||
             Name == "cudaStreamGetCaptureInfo") {
    absorb(Args.get(1), outside(Topic::Mode, Name));
  } else if (Name == "cudaGetLastError" || Name == "cudaPeekAtLastError") {
    return outside(Topic::Exception, Name);
  } else if (Name == "cudaEventElapsedTime") {
    absorb(First, outside(Topic::Clock, Name));
  } else if (Name.starts_with("cudaMalloc") || Name == "cudaHostAlloc") {
    allocateOnDevice(First, Args.get(1), Name);
  } else if (Name == "cudaHostRegister") {
    RegistersHostMemory = true;
  } else if (Name == "cudaGetSymbolAddress") {
    absorb(First, Args.get(1));
  } else if (Name.starts_with("cudaMemcpy") || Name == "memcpy") {
    Write({Step::Move, Name.str()}, Args.get(Name.contains("2D") ? 2 : 1));
  } else if (Name.starts_with("cudaMemset")) {
    Storage *Filled = isAnyOf(Name, {"cudaMemset", "cudaMemsetAsync"})
                          ? noteFill(First, Args.get(2).integer())
                          : nullptr;
    bool HadOtherWriters = Filled && Filled->HasOtherWriters;
    Write({Step::Constant, Name.str()}, None());
    if (Filled)
      Filled->HasOtherWriters = HadOtherWriters;
  } else if (Name.starts_with("cudaLaunch") && Name.contains("Kernel")) {
    bool Configured = Name.contains("KernelEx");
    Value Callee = Args.get(Configured);
    Values Configuration = {Configured ? Unknown() : Args.get(1),
                            Configured ? Unknown() : Args.get(2), Unknown(),
                            Configured ? Unknown() : Args.get(5)};
    escape(Callee.get<Kernel>() || Callee.get<Choice>() ? None() : Callee);
    // What follows the array of arguments may be left to its default.
    ArrayRef<Value> Rest = ArrayRef(Args.Positional)
                               .drop_front(std::min<size_t>(
                                   Configured ? 2 : 3, Args.Positional.size()));
    launch(Callee, Configuration,
           Name == "cudaLaunchKernelEx" ? Rest : Rest.take_front());
  } else if (!Name.starts_with("cudaOccupancy") &&
             !Name.starts_with("cudaFunc") && !Name.starts_with("cudaFree")) {
    return std::nullopt;
  }
  return Unknown();
}

Machine::Modelled Machine::callPythonApi(StringRef Name,
                                         const Arguments &Args) {
  static constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral>
      Builtins[] = {{"PyImport_ImportModule", "importlib.import_module"},
                    {"PyImport_AddModule", "importlib.import_module"},
                    {"PyImport_Import", "importlib.import_module"},
                    {"pybind11::module_::import", "importlib.import_module"},
                    {"PyObject_GetAttrString", "getattr"},
                    {"PyObject_GetAttr", "getattr"},
                    {"pybind11::getattr", "getattr"},
                    {"PyObject_SetAttrString", "setattr"},
                    {"PyObject_SetAttr", "setattr"},
                    {"pybind11::setattr", "setattr"},
                    {"PyModule_AddObject", "setattr"},
                    {"PyModule_AddObjectRef", "setattr"},
                    {"PyDict_SetItemString", "operator.setitem"},
                    {"PyDict_GetItemString", "operator.getitem"},
                    {"PyModule_GetDict", "vars"},
                    {"PyUnicode_FromString", "str"},
                    {"PyRun_SimpleStringFlags", "%run"},
                    {"PyRun_SimpleString", "%run"},
                    {"PyRun_StringFlags", "%run"},
                    {"pybind11::exec", "%run"},
                    {"pybind11::eval", "%run"},
                    {"getenv", "os.getenv"},
                    {"system", "os.system"},
                    {"popen", "os.system"}};
  for (auto [Native, Builtin] : Builtins)
    if (Name == Native)
      return callExternal(Builtin, {Args.Positional});
  if (Name == "PyImport_GetModuleDict")
    return external("sys.modules");
  if (Name.starts_with("PyObject_Call"))
    return call(Args.get(0), {Args.rest().Positional, {}, /*Open=*/true});
  return std::nullopt;
}

Machine::Modelled Machine::callNative(StringRef Name, const Arguments &Args) {
  if (Modelled Result = callAddressFunction(Name, Args))
    return Result;
  if (Name == "%holder")
    return holder(Args.get(0));
  if (Name == "%symbol")
    return symbol(Args.get(0).get<MappedText>()->text());
  if (Name == "async" && !Args.Positional.empty()) {
    Arguments Rest = Args.get(0).integer() ? Args.rest() : Args;
    return holder(call(Rest.get(0), Rest.rest()));
  }
  // Kernels that a header library makes from the submission's types.
  if (Name.consume_front("%template ")) {
    if (Name.ends_with("::run") || Name.ends_with("::operator()") ||
        !Name.starts_with("cutlass")) {
      record(Name, {});
      gap(format("the kernels that {0} instantiates are not analysed",
                 Name.split(':').first));
      applyAnyEffect(Name, Args.Positional);
    } else if (!Args.Positional.empty() && cellOf(Args.get(0)) &&
               cellOf(Args.get(0))->IsHolder) {
      absorb(Args.get(0), tuple(Args.rest().Positional));
    }
    return escape(Args);
  }
  if (Modelled Result = callPythonApi(Name, Args))
    return Result;
  if (Modelled Result = Name.starts_with("cuda") || Name == "memcpy"
                            ? callCudaRuntime(Name, Args)
                            : std::nullopt) {
    record(Name, Args);
    return Result;
  }

  MaybeInt Writable = Args.get(Arguments::ByName, "%writes").integer();
  if (!Writable)
    return std::nullopt;
  record(Name, Args);
  StringRef Provider;
  for (StringRef Library :
       {"cublas", "cudnn", "cufft", "cusparse", "cusolver", "curand"})
    if (Name.starts_with(Library))
      Provider = Library;
  Values Data;
  llvm::copy_if(Args.Positional, std::back_inserter(Data),
                [&](Value V) { return isAddress(V); });
  bool Computes = !Provider.empty() && Data.size() > 1;
  if (Computes)
    recordOperator(Name, {Args.Positional}, {});
  Value Result = topicOf(Name) == Topic::None
                     ? escape(Arguments{Args.Positional})
                     : outside(topicOf(Name), Name);
  for (auto [Position, Arg] : llvm::enumerate(Args.Positional)) {
    if (Position >= 63 || !(*Writable >> Position & 1))
      continue;
    if (!llvm::is_contained(Data, Arg)) {
      // A descriptor, say, which from now on stands for the tensors.
      if (cellOf(Arg) && cellOf(Arg)->IsHolder && !Computes)
        absorb(Arg, topicOf(Name) == Topic::None ? tuple(Data) : Result);
      continue;
    }
    Step Does = {.Kind = Computes ? Step::Library : Step::Move,
                 .Name = Name.str(),
                 .Provider = Provider.str()};
    // CUBLAS_COMPUTE_32F_FAST_16F and _16BF.
    if (MaybeInt Type = Args.get(Args.Positional.size() - 2).integer();
        Name.contains("Gemm") && Name.ends_with("Ex") &&
        (Type == 74 || Type == 75))
      Does.Narrows = Where;
    for (Cell *Into : cellsOf(Arg))
      apply({Does, cellsOf(tuple(Args.Positional)), Into, false,
             /*Sure=*/Computes});
  }
  // The driver's launches take their arguments in a way that is not followed.
  Lost |= Name.starts_with("cuLaunch") || Name.starts_with("cuGraphLaunch");
  return Result;
}

} // namespace kassay::host
