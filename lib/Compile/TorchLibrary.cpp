// Builds lib/Torch for the torch that is installed.

#include "TorchLibrary.h"
#include "kassay/Support/Cache.h"

namespace kassay {

std::vector<std::string> libraryArguments(const Installation &Machine,
                                          std::vector<std::string> Stems) {
  llvm::append_values(Stems, "c10", "torch_cpu", "torch", "torch_python");
  // Every library that is named is loaded, whatever it is that it is wanted
  // for.
  std::vector<std::string> Arguments = {"-Wl,--no-as-needed",
                                        runtimeLibrary(Machine)};
  for (const std::string &Directory : Machine.libraryDirectories())
    llvm::append_values(Arguments, "-Xlinker", "-rpath=" + Directory);
  for (const std::string &Stem : Stems) {
    std::string Path = Machine.findLibrary(Stem);
    Arguments.push_back(Path.empty() ? "-l" + Stem : Path);
  }
  return Arguments;
}

static CompileFlags torchLibraryFlags(const Installation &Machine) {
  return readFlags({.Name = "kassay_torch"}, Machine.torchStandards(),
                   /*Architecture=*/0)
      .Cpp;
}

static std::vector<std::string>
torchLibrarySources(const Installation &Machine) {
  std::vector<std::string> Sources;
  for (const char *Name : {"CudaStandIns", "Framework", "Masquerade", "Math",
                           "Models", "Observer", "Thunks"})
    Sources.push_back(format("{0}/torch/{1}.cpp", Machine.Resources, Name));
  return Sources;
}

Prelude torchLibraryPrelude(const Installation &Machine) {
  return Prelude::forHost({"torch/extension.h"}, /*IsCuda=*/false,
                          torchLibraryFlags(Machine));
}

std::string torchLibraryName(const Installation &Machine) {
  std::vector<std::string> Parts = {
      toolchainKey(Machine), fileStamp(Machine.Resources + "/torch/Bridge.h"),
      fileStamp(Machine.Resources + "/torch/kassay/Runtime/Framework.h")};
  for (const std::string &Source : torchLibrarySources(Machine))
    Parts.push_back(fileStamp(Source));
  return format("torch-{0}.so", contentKey(Parts));
}

Error buildTorchLibrary(const Installation &Machine,
                        StringRef PrecompiledHeader, StringRef Output) {
  KASSAY_LET(Scratch, TemporaryDirectory::create());
  ClangJob Job = {torchLibraryPrelude(Machine), "", torchLibraryFlags(Machine)};
  Job.Flags.Macros.emplace_back("-DKASSAY_THUNKS=false");
  Job.Flags.IncludeDirectories = {Machine.Resources + "/torch"};
  std::vector<std::string> Arguments;
  for (const std::string &Source : torchLibrarySources(Machine)) {
    Job.MainFile = Source;
    Job.PrecompiledHeader =
        StringRef(Source).ends_with("Observer.cpp") ? "" : PrecompiledHeader;
    Arguments.push_back(format("{0}/{1}.o", Scratch.path(), Arguments.size()));
    KASSAY_TRY(compileObject(Machine, Job, Arguments.back()));
  }
  llvm::append_range(Arguments, libraryArguments(Machine, {}));
  // Extensions find it, once it is loaded, by this name.
  llvm::append_values(Arguments, "-Wl,-soname=libkassay_torch.so", "-Xlinker",
                      "-rpath=" + Machine.Resources);
  return linkSharedLibrary(Machine, Arguments, Output);
}

} // namespace kassay
