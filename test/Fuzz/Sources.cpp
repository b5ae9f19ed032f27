// Source maps, and the recovery of the CUDA in a Python file.

#include "../Unit/Installed.h"
#include "Targets.h"
#include "kassay/Core/Replies.h"
#include "kassay/Frontend/Python.h"
#include "kassay/Host/Interpreter.h"
#include "kassay/Toolchain/Flags.h"

namespace kassay::fuzz {

Seeds pythonSeeds() {
  const std::string Head =
      "import os, textwrap, torch\n"
      "from torch.utils.cpp_extension import load_inline\n";
  return {
      Head +
          R"(load_inline("a", 'int f();\n', r"""void g() { "\t" }""", functions=["f"],
  extra_cuda_cflags=["-O3 -DA=1,B", "-gencode", "arch=compute_90,code=sm_90", "-Xptxas=-v"]))",
      Head + R"(n, parts = 4, ["größe \N{DEGREE SIGN}\x41\101", "b" "c"]
text = f"{{ {n * 2:03d} {parts[0]!r} }}" + "%s %d" % (parts[1], n) + "{} {k}".format(n, k=1)
load_inline("b", textwrap.dedent(text).replace("b", "cc").strip()[1:-1], "\n".join(parts * 2)))",
      Head + R"(class ModelNew(torch.nn.Module):
    def forward(self, x):
        for i in range(3):
            with open("k.cu", "w") as file:
                file.write("int x%d;" % (i << 2 // 1))
        y = torch.ones(4, 6).as_strided([2, 3], [1, 2], 1).permute(1, 0)[1:, ::2]
        return load_inline("c", "-" * y.numel(), open("k.cu").read().split(";")[0]).f(x))",
      "Here it is:\n  ```python\n  class ModelNew: pass\n  "
      "```\n~~~\n__global__ void f();"};
}

bool readLiterals(StringRef Bytes) {
  MappedText Text = mapStringLiterals(Bytes, {0, 0});
  for (size_t I = 0; I < Text.size(); ++I) {
    require(Text.origin(I).Offset < Bytes.size(),
            "a character comes from within the source");
    require(I == 0 || Text.origin(I - 1) <= Text.origin(I),
            "characters keep their order");
  }
  return Text.size() > 0;
}

bool readText(StringRef Bytes) {
  std::string Text = normalizeText(Bytes);
  require(!StringRef(Text).contains('\r'), "lines end alike");
  SourceTable Sources;
  Loc Start = Sources.add("file", Text);
  for (uint32_t Offset = 0; Offset <= Text.size();
       Offset += 1 + Text.size() / 16) {
    StringRef Before = StringRef(Text).take_front(Offset);
    unsigned Line = Sources.resolve({Start.File, Offset}).Line;
    require(Line == Before.count('\n') + 1, "a place has its line");
    require(Sources.at(Start, Line, Offset - (Before.rfind('\n') + 1)).Offset ==
                Offset,
            "a line and a column lead back");
  }
  codeIn(Bytes, "ModelNew");
  for (const std::optional<std::string> &Code :
       {unfencePython(Text, "ModelNew"), unfenceNative(Text)})
    for (StringRef Rest = Code ? StringRef(*Code) : "", Old = Text;
         !Rest.empty();) {
      StringRef Kept, Was;
      std::tie(Kept, Rest) = Rest.split('\n');
      std::tie(Was, Old) = Old.split('\n');
      // The last may end in the fence.
      bool IsSame = Was.consume_front(Kept) &&
                    (Was.empty() || (Rest.empty() && Was.trim("`~").empty()));
      require(Kept.empty() || IsSame || Kept == "if True:",
              "a reply's code keeps its lines");
    }
  return !Text.empty();
}

namespace {

/// Compiles nothing, and reads no other file.
struct Recorder : host::Loader {
  const host::Node *loadExtension(const ExtensionSpec &Spec, bool) override {
    Specs.push_back(Spec);
    return nullptr;
  }
  bool failsToBuild(const ExtensionSpec &) const override { return false; }
  const host::Node *parseCode(const MappedText &, Loc) override {
    return nullptr;
  }
  const host::Node *importModule(StringRef) override { return nullptr; }
  bool isInstalled(StringRef) const override { return true; }
  std::optional<MappedText> readFile(StringRef Path) override {
    return Written.lookup(Path);
  }
  void writeFile(StringRef Path, const MappedText &Text) override {
    Written[Path] = Text;
  }
  unsigned addKernel(StringRef, Loc) override { return 0; }
  std::string kernelName(unsigned) const override { return "kernel"; }
  const KernelEffect *effectOf(const Launch &) override { return nullptr; }

  std::vector<ExtensionSpec> Specs;
  llvm::StringMap<MappedText> Written;
};

} // namespace

bool recoverSources(StringRef Bytes) {
  std::string Path = onDisk("submission.py", Bytes);
  SourceTable Sources;
  host::Arena Nodes;
  PythonFile File =
      must(readPython(installed().Machine, Path, {}, Sources, Nodes));
  if (std::holds_alternative<Finding>(File))
    return false;
  Recorder World;
  host::interpret({Path, std::get<const host::Node *>(File), "ModelNew"}, World,
                  Sources);
  for (const ExtensionSpec &Spec : World.Specs) {
    readFlags(Spec, TorchStandards(), /*Architecture=*/90);
    for (const MappedText &Text :
         llvm::concat<const MappedText>(Spec.CppSources, Spec.CudaSources))
      for (size_t I = 0; I < Text.size(); I += 1 + Text.size() / 256)
        if (Loc From = Text.origin(I))
          require(From.Offset <= Sources.text(From).size(),
                  "recovered text comes from the file");
  }
  return !World.Specs.empty();
}

} // namespace kassay::fuzz
