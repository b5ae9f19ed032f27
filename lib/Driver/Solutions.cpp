#include "Solutions.h"
#include "kassay/Analysis/Analysis.h"
#include "kassay/Core/Source.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace kassay {

char BadSolution::ID;

namespace {

struct SourceFile {
  std::string Path, Content;

  void fields(auto &F) {
    F("path", Path);
    F("content", Content);
  }
};

struct CompileOptions {
  std::vector<std::string> Host, Cuda = {"-O3", "--use_fast_math"},
                                 Link = {"-lcuda"};

  void fields(auto &F) {
    F("cflags", Host);
    F("cuda_cflags", Cuda);
    F("ld_flags", Link);
  }
};

struct BuildSpec {
  std::string EntryPoint;
  bool TakesDestinations = true;
  std::optional<CompileOptions> Options;

  void fields(auto &F) {
    F("entry_point", EntryPoint);
    F("destination_passing_style", TakesDestinations);
    F("compile_options", Options);
  }
};

struct Packed {
  std::string Name;
  BuildSpec Spec;
  std::vector<SourceFile> Sources;

  void fields(auto &F) {
    F("name", Name);
    F("spec", Spec);
    F("sources", Sources);
  }
};

} // namespace

static constexpr const char *LoaderName = "solution_loader.py";

static Error refuse(StringRef Solution, const std::string &Why) {
  return llvm::make_error<BadSolution>(Solution + ": " + Why);
}

static Error writeSources(StringRef Solution, ArrayRef<SourceFile> Sources,
                          StringRef Folder) {
  constexpr size_t MaxFiles = 256;
  if (Sources.size() > MaxFiles)
    return refuse(Solution, format("it has more than {0} sources", MaxFiles));
  for (const auto &[Name, Content] : Sources) {
    if (Name.empty() || Name.starts_with('/') ||
        StringRef(Name).contains('\0') ||
        llvm::is_contained(llvm::split(Name, '/'), ".."))
      return refuse(
          Solution,
          format("the path '{0}' of a source leaves its folder", Name));
    std::string Path = joinPath(Folder, Name);
    if (llvm::sys::fs::exists(Path) ||
        llvm::sys::fs::create_directories(parentPath(Path)))
      return refuse(Solution,
                    format("two of its sources have the path '{0}'", Name));
    KASSAY_TRY(writeFile(Path, Content));
  }
  return Error::success();
}

/// A list of strings in JSON is one in Python too.
static std::string loaderFor(const Packed &Given, StringRef Function) {
  std::vector<std::string> Units;
  for (const SourceFile &Each : Given.Sources)
    if (!StringRef(Each.Path).contains('/') &&
        llvm::is_contained<std::initializer_list<StringRef>>(
            {".cu", ".cpp", ".cc", ".cxx", ".c"},
            llvm::sys::path::extension(Each.Path)))
      Units.push_back(Each.Path);
  CompileOptions Flags =
      Given.Spec.Options.value_or(CompileOptions{{}, {}, {}});
  return format("from torch.utils.cpp_extension import load\n\n"
                "{0} = load(\"benchmark_kernel\", {1}, extra_cflags={2}, "
                "extra_cuda_cflags={3}, extra_ldflags={4}).{0}\n",
                Function, encode(Units), encode(Flags.Host), encode(Flags.Cuda),
                encode(Flags.Link));
}

static Expected<Packed> parseSolution(StringRef Text) {
  KASSAY_LET(Given, decodeText<Packed>(Text));
  auto [File, Function] = StringRef(Given.Spec.EntryPoint).split("::");
  if (Function.empty() || llvm::isDigit(Function[0]) ||
      !llvm::all_of(Function,
                    [](char C) { return llvm::isAlnum(C) || C == '_'; }) ||
      llvm::none_of(Given.Sources,
                    [&](const SourceFile &S) { return S.Path == File; }))
    return fail("spec.entry_point must be FILE::FUNCTION, with one of its "
                "sources for the file");
  if (!File.ends_with(".py"))
    Given.Sources.push_back({LoaderName, loaderFor(Given, Function)});
  return std::move(Given);
}

Expected<Solution> Solution::unpack(StringRef Path) {
  KASSAY_LET(Text, readText(Path));
  Expected<Packed> Given = parseSolution(Text);
  if (!Given)
    return refuse(Path, toString(Given.takeError()));
  KASSAY_LET(Owner, TemporaryDirectory::create());
  KASSAY_LET(Folder, Owner.makeChild("solution"));
  KASSAY_TRY(writeSources(Path, Given->Sources, Folder));
  auto [File, Function] = StringRef(Given->Spec.EntryPoint).split("::");
  return Solution{std::move(Owner),
                  Given->Name,
                  Folder,
                  joinPath(Folder, File.ends_with(".py") ? File : LoaderName),
                  Function.str(),
                  Given->Spec.TakesDestinations};
}

} // namespace kassay
