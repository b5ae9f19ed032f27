// The analysis doubts its own compile errors under a flag that it does not
// model. A build's command is mostly flags that cannot cause or cure one, so
// this keeps the few that can and drops the rest.

#include "kassay/Core/Source.h"
#include "kassay/Project/CompileCommands.h"
#include "kassay/Project/Places.h"
#include "kassay/Support/Files.h"
#include "kassay/Toolchain/Flags.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

using Names = std::initializer_list<StringRef>;

namespace {

class Reducer {
public:
  Reducer(ArrayRef<std::string> Words, FlagContext Context,
          std::vector<std::string> &Out, unsigned &FilesRead)
      : Rest(Words), Context(std::move(Context)), Out(Out),
        FilesRead(FilesRead) {}

  Error run() {
    while (!Rest.empty()) {
      Word = Rest.consume_front();
      if (Word.starts_with("@")) {
        KASSAY_TRY(readOptionsFile(Word.drop_front()));
      } else if (auto Files = value({"--options-file", "-optf"})) {
        for (const std::string &File : splitAtCommas(*Files))
          KASSAY_TRY(readOptionsFile(File));
      } else if (auto List = value({"-Xcompiler", "--compiler-options"})) {
        std::vector<std::string> Words;
        for (const std::string &Item : splitAtCommas(*List))
          llvm::append_range(Words, splitCommand(Item));
        KASSAY_TRY(reduce(Words, /*IsNvcc=*/false));
      } else if (!readPreprocessor() && !readLanguage() && !readDevice()) {
        // The values of these may look like flags.
        value({"-Xptxas", "--ptxas-options", "-Xlinker", "--linker-options",
               "-Xnvlink", "--nvlink-options", "-Xcudafe", "-Xfatbin",
               "-Xarchive", "-Xcicc", "-mllvm", "-MT", "-MF", "-MQ"});
      }
    }
    return Error::success();
  }

private:
  /// The value of `-option=value` or `-option value`; for \p Joined, of
  /// `-optionvalue` too.
  std::optional<StringRef> value(Names Options, bool Joined = false) {
    for (StringRef Option : Options) {
      StringRef Value = Word;
      if (!Value.consume_front(Option))
        continue;
      if (Value.empty())
        return Rest.empty() ? Value : StringRef(Rest.consume_front());
      if (Value.consume_front("=") || Joined)
        return Value;
    }
    return std::nullopt;
  }

  std::string resolve(StringRef Path) const {
    return realPath(joinPath(Context.Directory, Path));
  }

  Error reduce(ArrayRef<std::string> Words, bool IsNvcc) {
    return Reducer(Words, {Context.Directory, IsNvcc, Context.Confined}, Out,
                   FilesRead)
        .run();
  }

  Error readOptionsFile(StringRef Name) {
    constexpr unsigned MaxFiles = 64;
    std::string Path = resolve(Name);
    if (++FilesRead > MaxFiles)
      return fail("{0}: options files include each other without end", Path);
    if (Context.Confined && !isWithin(Path, Context.Directory))
      return fail("the options file {0} is outside {1}", Path,
                  Context.Directory);
    KASSAY_LET(Text, readText(Path));
    return reduce(splitCommand(Text), Context.IsNvcc);
  }

  bool keep(Names Options, StringRef As, bool IsPath) {
    std::optional<StringRef> List = value(Options, /*Joined=*/true);
    if (!List)
      return false;
    for (const std::string &Item :
         Context.IsNvcc ? splitAtCommas(*List) : std::vector{List->str()})
      if (!Item.empty())
        Out.push_back(As.str() + (IsPath ? resolve(Item) : Item));
    return true;
  }

  bool readPreprocessor() {
    return keep({"-D", "--define-macro"}, "-D", false) ||
           keep({"-U", "--undefine-macro"}, "-U", false) ||
           keep({"-I", "--include-path", "-isystem", "--system-include",
                 "-iquote", "-idirafter"},
                "-I", true) ||
           value({"-include-pch"}) ||
           keep({"-include", "--pre-include", "-imacros"}, "-include=", true);
  }

  bool readLanguage() {
    if (Word == "-fpermissive" || Word == "-fms-extensions") {
      Out.push_back(Word.str());
      return true;
    }
    std::optional<StringRef> Name = value({"-std", "--std"});
    if (!Name)
      return false;
    // What is older is read as C++17.
    StringRef Year = Name->split("++").second;
    if (Year.starts_with("2"))
      Out.push_back("-std=c++" + (Year == "2a" ? "20" : Year.str()));
    else if (!Year.empty())
      Out.emplace_back("-std=c++17");
    return true;
  }

  bool readDevice() {
    if (Word == "-dc" || Word == "--device-c" || Word == "-fgpu-rdc" ||
        value({"-rdc", "--relocatable-device-code"}) == "true") {
      Out.emplace_back("--device-c");
      return true;
    }
    if (Word == "--use_fast_math" || Word == "-use_fast_math") {
      Out.push_back(Word.str());
      return true;
    }
    std::optional<StringRef> Targets =
        value({"-arch", "--gpu-architecture", "-gencode", "--generate-code",
               "--cuda-gpu-arch", "--offload-arch"});
    if (!Targets)
      return false;
    llvm::SmallVector<StringRef> Parts;
    llvm::SplitString(*Targets, Parts, "[],=\"");
    for (StringRef Part : Parts) {
      unsigned Number = 0;
      // A project for an older toolkit names GPUs that this one has dropped.
      if ((Part.consume_front("sm_") || Part.consume_front("compute_")) &&
          !Part.consumeInteger(10, Number) && Number >= OldestArchitecture)
        Out.push_back(
            format("-arch=sm_{0}{1}", Number, Part.empty() ? "" : "a"));
    }
    return true;
  }

  ArrayRef<std::string> Rest;
  StringRef Word;
  FlagContext Context;
  std::vector<std::string> &Out;
  unsigned &FilesRead;
};

} // namespace

Expected<std::vector<std::string>> reduceFlags(ArrayRef<std::string> Words,
                                               const FlagContext &Context) {
  std::vector<std::string> Flags;
  unsigned FilesRead = 0;
  KASSAY_TRY(Reducer(Words, Context, Flags, FilesRead).run());
  Flags.erase(llvm::unique(Flags), Flags.end());
  return Flags;
}

bool isDeviceFlag(StringRef Flag) {
  return Flag.starts_with("-arch=") || Flag == "--device-c" ||
         Flag.ltrim('-') == "use_fast_math";
}

StringRef includeFolder(StringRef Flag) {
  return Flag.consume_front("-I") ? Flag : "";
}

} // namespace kassay
