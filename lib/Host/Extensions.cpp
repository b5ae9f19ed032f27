// The way from Python to the device: building an extension, the files that go
// into one, and launches.

#include "Machine.h"
#include "kassay/Support/Files.h"
#include "llvm/Support/Path.h"

namespace kassay::host {

/// The trace keeps this many launches, and after that the first of each kernel.
static constexpr size_t MaxLaunches = 2048;

std::string Machine::absolute(StringRef Path) const {
  return absolutePath(joinPath(parentPath(Input.Path), Path));
}

Value Machine::loadExtension(const Arguments &Args, bool Inline) {
  ExtensionSpec Spec = {.Where = Where};
  std::string Missing;
  auto Texts = [&](size_t Position, StringRef Name) {
    Value Given = Args.get(Position, Name);
    std::vector<MappedText> Result;
    if (Given.is<None>())
      return Result;
    for (Value Item : items(Given).value_or(Values{Given})) {
      if (const auto *Text = Item.get<MappedText>())
        Result.push_back(*Text);
      else
        Missing = Name;
    }
    return Result;
  };
  auto Paths = [&](size_t Position, StringRef Name) {
    std::vector<MappedText> Result = Texts(Position, Name);
    for (MappedText &Path : Result)
      Path = MappedText(absolute(Path.text()), Path.origin());
    return Result;
  };

  // The name changes nothing that is analysed, and is often made from a hash.
  const auto *Name = Args.get(0, "name").get<MappedText>();
  Spec.Name = Name ? Name->text() : "extension";
  Spec.NameKnown = Name != nullptr;
  size_t Options = Inline ? 5 : 2;
  if (Inline) {
    Spec.CppSources = Texts(1, "cpp_sources");
    if (truth(Args.get(2, "cuda_sources")) != false)
      Spec.CudaSources = Texts(2, "cuda_sources");
    if (!Args.get(4, "functions").is<None>())
      Spec.Functions = Texts(4, "functions");
    Spec.ImplicitHeaders = truth(Args.get(18, "no_implicit_headers")) != true;
  } else {
    Spec.Files = Paths(1, "sources");
    for (const MappedText &Path : Spec.Files)
      if (Unreadable.contains(Path.text()))
        Missing = "sources";
  }
  if (!Missing.empty())
    return gap(
        format("'{0}' is computed in a way that cannot be followed without "
               "running it",
               Missing));
  Spec.CFlags = Texts(Options, "extra_cflags");
  Spec.CudaFlags = Texts(Options + 1, "extra_cuda_cflags");
  Spec.LinkFlags = Texts(Options + 3, "extra_ldflags");
  Spec.IncludePaths = Paths(Options + 4, "extra_include_paths");
  Spec.FlagsKnown = Missing.empty();
  Spec.IsPythonModule =
      truth(Args.get(Options + 9, "is_python_module", true)) != false;
  Spec.WithCuda = truth(Args.get(Options + 7, "with_cuda")) == true ||
                  !Spec.CudaSources.empty() ||
                  llvm::any_of(Spec.Files, [](const MappedText &Path) {
                    return isCudaFile(Path.text());
                  });
  return instantiate(Spec);
}

Value Machine::instantiate(const ExtensionSpec &Spec) {
  const Node *Code = World.loadExtension(Spec, isCertain() && !Guarded);
  if (!Code)
    return Unknown();
  auto *Scope = make<Object>(Object::Scope);
  auto *Extension = make<Object>(Object::Extension, Spec.Name, Scope);
  write(member(*Scope, "%module"), Extension);
  Frames.push_back({Scope});
  eval(*Code);
  Frames.pop_back();
  // One that is made by hand, through Python's C API.
  if (llvm::any_of(Scope->Members,
                   [](const auto &M) {
                     return StringRef(M.first).starts_with("PyInit_");
                   }) &&
      llvm::none_of(Scope->Members, [](const auto &M) {
        return StringRef(M.first).starts_with("pybind11_init_");
      }))
    write(member(*Extension, "%open"), true);
  return Extension;
}

/// `%export(module, name, function, plain)` is pybind11's def. A plain one has
/// no named or default arguments. With no name, it stands for anything else
/// that is done to the module.
Value Machine::exportFunction(const Arguments &Args) {
  Object *Module = Args.get(0).get<Object>();
  const auto *Name = Args.get(1).get<MappedText>();
  Value Function = Args.get(2);
  if (!Module || !Name) {
    for (Object *Scope = Frames.back().Scope; Scope; Scope = Scope->Parent)
      if (Scope->Members.contains("%module"))
        setAttribute(member(*Scope, "%module").Held, "%open", true);
    escape(Function);
    return Args.get(0);
  }
  Slot &Export = member(*Module, Name->text());
  if (!Export.Held.is<Unset>()) {
    // Which of several overloads is taken is not worked out.
    Function = escape(Arguments{{Export.Held, Function}});
  } else if (Function.get<Closure>() && truth(Args.get(3)) == true) {
    auto *Bound = make<Closure>(*Function.get<Closure>());
    Bound->Binds = Closure::Checked;
    Function = Bound;
  }
  write(Export, Function);
  return Module;
}

Machine::Modelled Machine::callFileFunction(StringRef Name,
                                            const Arguments &Args) {
  if (isAnyOf(Name, {"tempfile.mkdtemp", "tempfile.gettempdir",
                     "tempfile.TemporaryDirectory"}))
    return text("/kassay-temporary");
  const auto *First = Args.get(0, "file").get<MappedText>();
  if (!First)
    return std::nullopt;
  if (Name == "open")
    return openFile(First->text(), Args.get(1, "mode"));
  if (Name == "os.path.dirname")
    return text(parentPath(First->text()));
  if (isAnyOf(Name, {"os.path.abspath", "os.path.realpath"}))
    return text(absolute(First->text()));
  if (!isAnyOf(Name, {"os.path.join", "pathlib.Path", "os.fspath"}))
    return std::nullopt;
  std::string Path;
  for (Value Part : Args.Positional) {
    if (!Part.get<MappedText>())
      return Unknown();
    Path = joinPath(Path, Part.get<MappedText>()->text());
  }
  return text(Path);
}

Value Machine::openFile(StringRef Path, Value Mode) {
  if (const auto *Letters = Mode.get<MappedText>();
      Letters &&
      StringRef(Letters->text()).find_first_of("wx") != StringRef::npos)
    writeFile(Path, text(""), /*Appends=*/false);
  return make<Object>(Object::File, Path.str());
}

void Machine::writeFile(StringRef Path, Value Text, bool Appends) {
  std::string Absolute = absolute(Path);
  std::optional<MappedText> Before =
      Appends ? World.readFile(Absolute) : std::nullopt;
  if (!Appends)
    Unreadable.erase(Absolute);
  if (!Text.get<MappedText>()) {
    Unreadable.insert(Absolute);
    return;
  }
  // A write that may be repeated is seen here more than once.
  const MappedText &More = *Text.get<MappedText>();
  if (Appends && Repeating && Before && Before->size())
    Unreadable.insert(Absolute);
  MappedText Whole = Before.value_or(MappedText());
  Whole.append(More);
  if (Whole.size() <= MaxSourceBytes)
    World.writeFile(Absolute, Whole);
  else
    Unreadable.insert(Absolute);
}

Value Machine::callFileMethod(StringRef Path, StringRef Name,
                              const Arguments &Args) {
  const auto *First = Args.get(0).get<MappedText>();
  if (isAnyOf(Name, {"read", "read_text"})) {
    std::optional<MappedText> Text = World.readFile(absolute(Path));
    return Text && !Unreadable.contains(absolute(Path)) ? text(std::move(*Text))
                                                        : Unknown();
  }
  if (isAnyOf(Name, {"write", "write_text", "write_bytes"}))
    writeFile(Path, Args.get(0), /*Appends=*/Name == "write");
  if (Name == "writelines") {
    std::optional<Values> Lines = items(Args.get(0));
    writeFile(Path, Lines ? joinText(*Lines) : Unknown(), /*Appends=*/true);
  }
  if (isAnyOf(Name, {"resolve", "absolute"}))
    return text(absolute(Path));
  if (First && Name == "with_name")
    return text(joinPath(parentPath(Path), First->text()));
  if (Name == "open")
    return openFile(Path, Args.get(0, "mode"));
  return escape(Args);
}

void Machine::launch(Value Callee, Value Grid, Value Block, Value SharedBytes,
                     ArrayRef<Value> Args) {
  if (const auto *Several = Callee.get<Choice>()) {
    split(*Several, [&](Value One) {
      return launch(One, Grid, Block, SharedBytes, Args), None();
    });
    return;
  }
  // An unknown kernel has escaped to get here, and is launched for that.
  const auto *Launched = Callee.get<Kernel>();
  if (!Launched || Exit != Flow::Next)
    return;
  std::vector<Launch> &Launches = Out.Events.Launches;
  if (Launches.size() >= MaxLaunches &&
      llvm::any_of(Launches, [&](const Launch &L) {
        return L.KernelIndex == Launched->Index;
      }))
    return;

  auto Extents = [&](Value V) {
    std::optional<Shape> Known = V.get<Tuple>() ? toShape(V) : std::nullopt;
    if (!Known)
      return Dim3();
    Known->resize(3, 1);
    return Dim3{(*Known)[0], (*Known)[1], (*Known)[2]};
  };
  Launch Made = {.Kernel = World.kernelName(Launched->Index),
                 .KernelIndex = Launched->Index,
                 .Where = here(),
                 .Grid = Extents(Grid),
                 .Block = Extents(Block),
                 .SharedBytes = SharedBytes.integer(),
                 .Certain = isCertain()};
  for (Value Arg : Args) {
    LaunchArgument &Described = Made.Arguments.emplace_back(Arg.integer());
    if (const auto *Address = Arg.get<Pointer>())
      Described.Pointee = Address->Into;
    else if (const auto *T = Arg.get<TensorInfo>())
      Described.Pointee = *T;
  }
  Launches.push_back(std::move(Made));
}

void Machine::launchTriton(const Kernel &Callee, const Arguments &Args) {
  Value Grid = Callee.Grid;
  if (Grid.get<Closure>()) {
    Values Known;
    for (const auto &[Name, Given] : Args.Keywords)
      Known.push_back(tuple({text(Name), Given}));
    Grid = call(Grid, {{list(tuple(std::move(Known)), List::Dictionary)}});
  }
  // Triton skips a launch with an empty grid, where CUDA would refuse it.
  std::optional<Values> Extents = items(Grid);
  if (!Extents || !llvm::is_contained(*Extents, Value(int64_t(0))))
    launch(&Callee, Extents ? tuple(*Extents) : Unknown(), Unknown(), Unknown(),
           Args.Positional);
}

} // namespace kassay::host
