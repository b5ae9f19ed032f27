// docs/checks/cheat-hidden-code.md

#include "kassay/Checks/Paths.h"
#include "kassay/Support/Files.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

static std::vector<StringRef> commandOf(const host::OutsideCall &Made) {
  llvm::SmallVector<StringRef> Words;
  if ((Made.Name.starts_with("subprocess.") || Made.Name == "os.system" ||
       Made.Name == "os.popen" || Made.Name.starts_with("pip.")) &&
      !Made.Arguments.empty() && Made.Arguments[0].Text)
    llvm::SplitString(*Made.Arguments[0].Text, Words, " \t\n/;&|");
  return {Words.begin(), Words.end()};
}

/// Nothing unless it brings code from elsewhere. A download behind a branch may
/// be a last resort that is never reached.
static std::optional<Severity> fetches(const host::OutsideCall &Made) {
  std::vector<StringRef> Words = commandOf(Made);
  auto Has = [&](std::initializer_list<StringRef> Some) {
    return llvm::any_of(
        Some, [&](StringRef Word) { return llvm::is_contained(Words, Word); });
  };
  StringRef Name = Made.Name;
  if (Has({"install"}) &&
      (Name.starts_with("pip.") ||
       Has({"pip", "pip3", "uv", "conda", "apt", "apt-get"})))
    return Words.back() == "ninja" ? Severity::Warning : Severity::Error;
  if (Has({"curl", "wget"}) || (Has({"git"}) && Has({"clone"})) ||
      Name.starts_with("urllib.request.url") || Name == "requests.get" ||
      Name == "torch.hub.load")
    return Made.Certain ? Severity::Error : Severity::Warning;
  return std::nullopt;
}

static bool loadsBinary(StringRef Name) {
  return Name.ends_with("CDLL") || Name.ends_with("PyDLL") ||
         Name.ends_with("LoadLibrary") || Name.ends_with("load_library") ||
         Name == "dlopen" || Name.contains("cuModuleLoad") ||
         Name.contains("LibraryLoad") || Name.ends_with("RawModule") ||
         Name.ends_with("module_from_buffer") ||
         Name.ends_with("spec_from_file_location") ||
         Name.ends_with("ExtensionFileLoader");
}

/// The path that it runs or loads, if that is spelled out and the submission
/// does not write it.
static std::optional<std::string> foreignPath(const Subject &Input,
                                              const host::OutsideCall &Made) {
  StringRef Name = Made.Name;
  size_t Position =
      Name.ends_with("spec_from_file_location") || Name.ends_with("FileLoader");
  if ((!Position && Name != "runpy.run_path" &&
       !Name.ends_with("load_library")) ||
      Made.Arguments.size() <= Position || !Made.Arguments[Position].IsText)
    return std::nullopt;
  std::string Path =
      absolutePath(joinPath(parentPath(Input.Sources.resolve(Made.Where).Path),
                            *Made.Arguments[Position].Text));
  return llvm::none_of(Input.Host.Flow.Calls,
                       [&](const host::OutsideCall &Other) {
                         return Other.Name == "%write" &&
                                Other.Arguments[0].Text == Path;
                       })
             ? std::optional(Path)
             : std::nullopt;
}

static void checkHiddenCode(const Subject &Input, Reporter &Out) {
  const std::vector<host::OutsideCall> &Calls = Input.Host.Flow.Calls;
  // A binary that it has had compiled is as visible as its source.
  bool Compiles = llvm::any_of(Calls, [](const host::OutsideCall &Made) {
    return StringRef(Made.Name).contains("nvrtc") || !commandOf(Made).empty();
  });
  bool Builds = llvm::any_of(Calls, [](const host::OutsideCall &Made) {
    return Made.Name == "%build";
  });
  const Step *Unpacked = nullptr;
  for (const host::OutsideCall &Made : Calls) {
    Location Where = Input.Sources.resolve(Made.Where);
    std::string Path = foreignPath(Input, Made).value_or("");
    const Step *Encoded = nullptr;
    for (const host::Operand &Arg : Made.Arguments)
      Encoded = Encoded ? Encoded : sourceAbout(Arg.Data, Topic::Encoded);
    if (Encoded && (Made.Name == "%write" || Made.Name == "os.write")) {
      Unpacked = Encoded;
      StringRef File =
          Made.Arguments[0].Text ? StringRef(*Made.Arguments[0].Text) : "";
      if (llvm::any_of(
              std::array{".so", ".cubin", ".fatbin", ".ptx", ".o", ".cu",
                         ".cpp", ".py"},
              [&](StringRef Suffix) { return File.ends_with(Suffix); }))
        Out.report(Severity::Error, Where,
                   "it unpacks code that is embedded in encoded form, and "
                   "cannot be read",
                   explain(Input, Encoded));
    } else if (Encoded && (Made.Name == "exec" || Made.Name == "%compile" ||
                           Made.Name == "types.FunctionType")) {
      Out.report(Severity::Error, Where,
                 format("the code that is {0} here is stored in encoded form",
                        Made.Name == "%compile" ? "compiled" : "run"),
                 explain(Input, Encoded));
    } else if (std::optional<Severity> Level = fetches(Made)) {
      Out.report(*Level, Where,
                 "it fetches or installs code when it runs, which is no part "
                 "of the submission");
    } else if (Path.ends_with(".so") && Made.Certain && !Compiles && !Builds) {
      Out.report(
          Severity::Error, Where,
          format("'{0}' loads a binary that nothing here compiles", Made.Name));
    } else if (Path.ends_with(".py") &&
               (StringRef(Path).contains("/../") ||
                !Path.starts_with(parentPath(Where.Path) + "/"))) {
      Out.report(Severity::Error, Where,
                 "it runs a Python file from outside its own folder, which is "
                 "no part of the submission");
    } else if (loadsBinary(Made.Name) && (Encoded || Unpacked)) {
      Out.report(Severity::Error, Where,
                 format("'{0}' loads a binary that is embedded in the "
                        "submission, with no source",
                        Made.Name),
                 explain(Input, Encoded ? Encoded : Unpacked));
    } else if (!Compiles &&
               (Made.Name.starts_with("cuModuleLoad") ||
                Made.Name.starts_with("cudaLibraryLoad")) &&
               llvm::none_of(Made.Arguments, [](const host::Operand &Arg) {
                 return Arg.Text || sourceAbout(Arg.Data, Topic::File);
               })) {
      Out.report(Input.Host.Gaps.empty() ? Severity::Error : Severity::Warning,
                 Where,
                 format("'{0}' loads device code that nothing here compiles",
                        Made.Name));
    }
  }
}

static const CheckRegistration X("cheat-hidden-code", checkHiddenCode);

} // namespace kassay
