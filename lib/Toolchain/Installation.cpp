#include "kassay/Toolchain/Installation.h"
#include "kassay/Support/Process.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

namespace fs = llvm::sys::fs;

namespace kassay {

static std::string variable(const char *Name) {
  const char *Value = std::getenv(Name);
  return Value ? Value : "";
}

/// What stands between \p Before and the next of \p Ends in the file \p Path.
static std::string valueIn(StringRef Path, StringRef Before, StringRef Ends) {
  std::string Text = llvm::expectedToOptional(readFile(Path)).value_or("");
  StringRef Rest = StringRef(Text).split(Before).second;
  return Rest.take_front(Rest.find_first_of(Ends)).str();
}

static Expected<std::string> choosePython(StringRef Executable,
                                          StringRef Default) {
  std::string Name = variable("KASSAY_PYTHON");
  // pip puts kassay beside the Python that installs it.
  std::string Beside = joinPath(parentPath(Executable), "python3");
  if (Name.empty())
    Name = fs::can_execute(Default)  ? Default
           : fs::can_execute(Beside) ? StringRef(Beside)
                                     : "python3";
  if (llvm::ErrorOr<std::string> Found = llvm::sys::findProgramByName(Name))
    return absolutePath(*Found);
  return fail("cannot find {0}; set KASSAY_PYTHON to a Python that has torch",
              Name);
}

static void findCuda(Installation &Found) {
  std::vector<std::string> Candidates = {variable("CUDA_HOME")};
  if (!Found.Torch.empty())
    Candidates.push_back(joinPath(parentPath(Found.Torch), "nvidia/cu13"));
  llvm::SmallString<128> Nvcc;
  if (llvm::ErrorOr<std::string> OnPath = llvm::sys::findProgramByName("nvcc");
      OnPath && !fs::real_path(*OnPath, Nvcc))
    Candidates.push_back(parentPath(parentPath(Nvcc)));
  Candidates.emplace_back("/usr/local/cuda");

  // torch's own wheels bring a part of the headers, which is not enough.
  for (const std::string &Root : Candidates)
    if (!Root.empty() && fs::exists(Root + "/include/crt/host_config.h") &&
        llvm::to_integer(valueIn(Root + "/include/cuda_runtime_api.h",
                                 "#define CUDART_VERSION  ", "\n"),
                         Found.CudaVersion) &&
        Found.CudaVersion / 1000 == 13) {
      Found.Cuda = absolutePath(Root);
      return;
    }
}

std::string Installation::resourcesOf(StringRef Executable) {
  return joinPath(parentPath(parentPath(Executable)), "lib/kassay");
}

Expected<Installation> Installation::discover(StringRef Executable,
                                              StringRef DefaultPython) {
  Installation Own;
  Own.Resources = resourcesOf(Executable);
  if (!fs::is_directory(Own.Resources))
    return fail("{0} is missing; kassay needs it beside its own folder",
                Own.Resources);
  KASSAY_TRY(choosePython(Executable, DefaultPython).moveInto(Own.Python));
  KASSAY_LET(Output,
             captureOutput(Own.pythonCommand("environment", false), 60));
  KASSAY_LET(Found, decodeText<Installation>(Output));
  Found.Executable = Executable;
  Found.Resources = Own.Resources;
  if (!Found.Torch.empty())
    Found.TorchVersion =
        valueIn(Found.Torch + "/version.py", "\n__version__ = '", "'");
  findCuda(Found);
  return Found;
}

Error Installation::requireHeaders() const {
  if (Torch.empty())
    return fail("{0} has no torch; 'kassay doctor' says how to get it", Python);
  if (!fs::exists(PythonInclude + "/Python.h"))
    return fail("{0} lacks Python.h; 'kassay doctor' says how to get it",
                PythonInclude);
  if (Cuda.empty())
    return fail(
        "found no CUDA 13 headers; 'kassay doctor' says how to get them");
  return Error::success();
}

std::vector<std::string> Installation::pythonCommand(StringRef Module,
                                                     bool Bare) const {
  // The first entry of the path would be the working directory, where a
  // submission might be called torch.py.
  std::vector<std::string> Command = {Python, "-u"};
  if (Bare)
    llvm::append_values(Command, "-I", "-S", "-W", "ignore");
  llvm::append_values(
      Command, "-c",
      format("import sys; sys.path[:] = [sys.argv.pop(1), *filter(None, "
             "sys.path)]; from kassay.{0} import main; main()",
             Module),
      Resources + "/python");
  return Command;
}

std::string Installation::cudnn() const {
  return parentPath(Torch) + "/nvidia/cudnn";
}

std::vector<std::string> Installation::libraryDirectories() const {
  return {Torch + "/lib", parentPath(Torch) + "/nvidia/cu13/lib",
          cudnn() + "/lib", Cuda + "/lib64", Cuda + "/lib"};
}

std::string Installation::findLibrary(StringRef Stem) const {
  std::string Prefix = format("lib{0}.so", Stem);
  for (const std::string &Directory : libraryDirectories())
    for (StringRef Name : namesIn(Directory))
      if (Name.starts_with(Prefix))
        return joinPath(Directory, Name);
  return "";
}

TorchStandards Installation::torchStandards() const {
  TorchStandards Found;
  llvm::to_integer(
      valueIn(Torch + "/utils/cpp_extension.py", "['-fPIC', '-std=c++", "'"),
      Found.Usual);
  llvm::to_integer(valueIn(Torch + "/include/ATen/ATen.h", "#error C++", " "),
                   Found.Least);
  Found.Usual = std::max(Found.Usual, Found.Least);
  return Found;
}

bool Installation::isUnderIncludeRoot(StringRef Path) const {
  return llvm::any_of(IncludeRoots, [&](const std::string &Root) {
    return Path == Root || Path.starts_with(Root + "/");
  });
}

std::vector<std::string> Installation::readablePaths() const {
  std::vector<std::string> Paths = PythonPaths;
  llvm::append_values(Paths, Resources, PythonInclude, Torch, Cuda);
  llvm::append_range(Paths, IncludeRoots);
  std::string Libraries = variable("LD_LIBRARY_PATH");
  for (StringRef Directory : llvm::split(Libraries, ':'))
    if (Directory.starts_with("/"))
      Paths.push_back(Directory.str());
  return Paths;
}

} // namespace kassay
