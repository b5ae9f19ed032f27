#include "Reader.h"
#include "kassay/Core/Replies.h"
#include "kassay/Support/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

namespace kassay {

static bool provides(StringRef Directory, StringRef Module) {
  std::string Stem = joinPath(Directory, Module);
  return llvm::sys::fs::exists(Stem + ".py") ||
         llvm::sys::fs::exists(Stem + "/__init__.py");
}

Reader::Reader(const Installation &Machine, const AnalysisJob &Job,
               StringRef Scratch, PreludeService Precompile, Analysis &Out)
    : Machine(Machine), Job(Job), Scratch(Scratch), Out(Out),
      Shop{{Machine, Sources, Nodes},
           Code,
           std::move(Precompile),
           parentPath(Job.Path),
           Job.Architecture,
           Job.Build.has_value(),
           Job.Build ? Job.Build->WarpWidth : std::nullopt,
           Job.TargetsAreNamed,
           Job.Profiles} {}

std::nullptr_t Reader::fault(Error Cause) {
  Fault = joinErrors(std::move(Fault), std::move(Cause));
  return nullptr;
}

std::optional<host::Program> Reader::read() {
  host::Program Program = {.Path = Job.Path,
                           .Entry = Job.Options.Entry,
                           .Cast = Job.Options.Cast,
                           .Layers = Job.Options.Layers};
  if (isNativeFile(Job.Path)) {
    Expected<MappedText> Text = Sources.load(Job.Path);
    if (!Text) {
      Out.Checked.Findings.push_back({finding::Input,
                                      Severity::Error,
                                      {Job.Path},
                                      toString(Text.takeError())});
      Out.Checked.State = Status::Failed;
      return std::nullopt;
    }
    if (std::optional<std::string> Code = unfenceNative(Text->text()))
      Shop.Written[Job.Path] =
          MappedText::verbatim(*Code, Sources.add(Job.Path, *Code));
    Program.Native = {.Where = Text->origin(),
                      .Name = "submission",
                      .Files = {MappedText(Job.Path)},
                      .WithCuda = isCudaFile(Job.Path)};
    for (const std::string &Flag : Job.Options.Flags) {
      std::string Quoted;
      llvm::raw_string_ostream OS(Quoted);
      llvm::sys::printArg(OS, Flag, /*Quote=*/true);
      (isCudaFile(Job.Path) ? Program.Native->CudaFlags
                            : Program.Native->CFlags)
          .emplace_back(Quoted, Text->origin());
    }
  } else {
    Program.Module = readSubmission();
  }
  if (!Job.Options.Adapter.empty())
    Program.Adapter = readCode(Job.Options.Adapter);
  if (Out.Checked.State == Status::Failed ||
      (!Program.Native && !Program.Module))
    return std::nullopt;

  if (const std::optional<OperatorSpec> &Operator = Job.Options.Operator) {
    Program.Called = Job.Options.Called;
    auto Spell = [](bool Value) { return Value ? "True" : "False"; };
    Program.Problem = parseCode(
        MappedText(format("_positional, _destinations = {0}, {1}\n{2}",
                          Spell(Program.Native.has_value()),
                          Spell(Program.Called->Destinations),
                          Operator->Calls)),
        Program.Native ? Program.Native->Where : Program.Module->Where);
    if (!Program.Problem)
      return std::nullopt;
  } else if (!Job.Options.Problem.empty())
    Program.Problem = readCode(Job.Options.Problem, Job.Options.Overrides);
  if (Out.Checked.State != Status::Failed)
    return Program;
  const Finding &Cause = Out.Checked.Findings.back();
  Out.BrokenProblem =
      format("{0}:{1}: {2}", Cause.Where.Path, Cause.Where.Line, Cause.Message);
  Out.Checked.Findings.pop_back();
  return std::nullopt;
}

const host::Node *Reader::readCode(StringRef Path,
                                   ArrayRef<std::string> Overrides) {
  return take(readPython(Machine, Path, Overrides, Sources, Nodes));
}

const host::Node *Reader::take(Expected<PythonFile> File) {
  if (!File)
    return fault(File.takeError());
  if (auto *Invalid = std::get_if<Finding>(&*File)) {
    Out.Checked.Findings.push_back(*Invalid);
    Out.Checked.State = Status::Failed;
    return nullptr;
  }
  return std::get<const host::Node *>(*File);
}

const host::Node *Reader::readSubmission() {
  const CheckOptions &Options = Job.Options;
  StringRef Entry = !Options.Operator ? Options.Entry
                    : Options.Called.Main.empty()
                        ? Options.Called.Functions.front().Name
                        : Options.Called.Main;
  return take(readPythonOrReply(Machine, Job.Path, Entry, Scratch, Out.Unfenced,
                                Sources, Nodes));
}

const host::Node *Reader::loadExtension(const ExtensionSpec &Spec, bool Sure) {
  std::string Request = BuiltExtension::requestKey(Spec);
  auto Known = llvm::find_if(
      Extensions, [&](const Loaded &L) { return L.Request == Request; });
  if (Known != Extensions.end()) {
    Known->Sure |= Sure;
    return Known->Ext.Code;
  }
  if (IsTrial)
    return nullptr;
  Expected<Extension> Ext =
      analyzeExtension(Shop, Spec, isNativeFile(Job.Path));
  if (!Ext)
    return fault(Ext.takeError());
  return Extensions.emplace_back(Request, std::move(*Ext), Sure).Ext.Code;
}

bool Reader::failsToBuild(const ExtensionSpec &Spec) const {
  std::string Request = BuiltExtension::requestKey(Spec);
  return llvm::any_of(Extensions, [&](const Loaded &L) {
    return L.Request == Request && !L.Ext.Errors.empty();
  });
}

const host::Node *Reader::parseCode(const MappedText &Text, Loc Where) {
  // Each takes a process.
  constexpr size_t MaxTexts = 64;
  if (auto Known = Executed.find(Text.text());
      Known != Executed.end() || Executed.size() == MaxTexts)
    return Known == Executed.end() ? nullptr : Known->second;
  Expected<const host::Node *> Parsed =
      readPythonText(Machine, Text.text(), Scratch, Where, Sources, Nodes);
  return Executed[Text.text()] = Parsed ? *Parsed : fault(Parsed.takeError());
}

const KernelEffect *Reader::effectOf(const Launch &L) {
  const std::optional<KernelSummary> &Summary =
      Shop.Kernels[*L.KernelIndex].Summary;
  if (!Summary || Summary->ArgumentCount != L.Arguments.size())
    return nullptr;
  std::vector<MaybeInt> Key = {*L.KernelIndex, L.Grid.X,  L.Grid.Y, L.Grid.Z,
                               L.Block.X,      L.Block.Y, L.Block.Z};
  for (const LaunchArgument &Given : L.Arguments)
    Key.push_back(Given.Integer);
  auto [Entry, IsNew] = Effects.try_emplace(std::move(Key));
  if (IsNew)
    Entry->second = kassay::effectOf(*Summary, L);
  return &Entry->second;
}

bool Reader::isInstalled(StringRef Package) const {
  // transformers brings a package under a name that many a submission gives to
  // a file of its own.
  if (Package == "kernels")
    return false;
  return llvm::any_of(Machine.PythonPaths, [&](const std::string &Directory) {
    return Directory != Shop.Directory && provides(Directory, Package);
  });
}

const host::Node *Reader::importModule(StringRef Name) {
  // As in the player, what is installed comes first.
  if (Name.contains('.') || !provides(Shop.Directory, Name) ||
      isInstalled(Name))
    return nullptr;
  std::string Path = joinPath(Shop.Directory, Name) + ".py";
  if (!llvm::sys::fs::exists(Path))
    return Nodes.make(host::Op::Opaque, {}, {},
                      format("the package '{0}' is not analysed", Name));
  auto [Entry, IsNew] = Imported.try_emplace(Name);
  if (IsNew)
    Entry->second = readCode(Path);
  return Entry->second;
}

std::optional<MappedText> Reader::readFile(StringRef Path) {
  if (!Shop.Written.contains(Path.str()))
    Out.FilesRead.push_back(Path.str());
  return llvm::expectedToOptional(Shop.read(Path));
}
void Reader::writeFile(StringRef Path, const MappedText &Text) {
  Shop.Written[Path.str()] = Text;
}

unsigned Reader::addKernel(StringRef Name, Loc Where) {
  auto Known = llvm::find_if(Shop.Kernels,
                             [&](const Kernel &K) { return K.Where == Where; });
  if (Known != Shop.Kernels.end())
    return Known - Shop.Kernels.begin();
  if (IsTrial)
    return 0;
  Shop.Kernels.push_back({Name.str(), Where, /*IsTriton=*/true});
  return Shop.Kernels.size() - 1;
}
std::string Reader::kernelName(unsigned Index) const {
  return Shop.Kernels[Index].Name;
}

Reading Reader::reading(const host::Interpretation &Host) {
  Reading Made = {&Shop, &Host};
  for (const Loaded &Each : Extensions)
    Made.Extensions.push_back(&Each.Ext);
  return Made;
}

} // namespace kassay
