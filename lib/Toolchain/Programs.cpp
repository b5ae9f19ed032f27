#include "Programs.h"
#include "kassay/Toolchain/Flags.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace kassay {

/// nvcc hands its values to a shell again, so quotes stop no substitution.
static bool isShellSyntax(StringRef Text) {
  if (Text.contains('`') || Text.contains("$(") || Text.contains('\n'))
    return true;
  bool HasOperator = false;
  bool IsClosed = readAsShell(Text, [&](char C, bool IsQuoted) {
    HasOperator |= !IsQuoted && StringRef(";&|<>").contains(C);
  });
  // A quote that is left open would turn the next flag's inside out.
  return HasOperator || !IsClosed;
}

/// \p Value is the word after it, or what follows its `=`.
static bool namesProgram(StringRef Option, StringRef Value) {
  static const llvm::Regex Runs(
      "^(@|-B|--?(wrapper|fplugin|fpass-plugin|plugin|load|specs|prefix|ld-"
      "path|"
      "fmodule-mapper|arbin|archiver-binary|optf|options-file|run$))");
  static const llvm::Regex Usual(
      "^(/usr/bin/"
      "?)?((gcc|g\\+\\+|cc|c\\+\\+|clang|clang\\+\\+)(-[0-9.]+)?)?$");
  if (Option == "-ccbin" || Option == "--compiler-bindir")
    return !Usual.match(Value);
  if (Option == "-fuse-ld")
    return Value.contains('/');
  // The linker's own options that begin with -B are harmless.
  return Runs.match(Option) &&
         !llvm::is_contained<std::initializer_list<StringRef>>(
             {"-Bstatic", "-Bdynamic", "-Bsymbolic", "-Bsymbolic-functions"},
             Option);
}

/// Options reach other tools in lists, as in `-Wl,-plugin,x` and
/// `-Xcompiler=-wrapper,x`, which go through a shell again.
static bool runsProgram(StringRef Before, StringRef Flag, StringRef After) {
  llvm::SmallVector<StringRef> Parts;
  std::vector<std::string> Words = splitCommand(Flag);
  for (StringRef Word : Words) {
    StringRef Last = std::exchange(Before, Word);
    if (Word.starts_with("-D") && !Last.contains("-X") &&
        !Last.ends_with("-options"))
      continue;
    if (isShellSyntax(Word))
      return true;
    llvm::SplitString(Word, Parts, ",= \t'\"");
  }
  for (auto [Index, Part] : llvm::enumerate(Parts))
    if (namesProgram(Part, Index + 1 < Parts.size() ? Parts[Index + 1] : After))
      return true;
  return isShellSyntax(Flag);
}

std::vector<std::pair<Loc, std::string>>
findProgramFlags(const ExtensionSpec &Spec) {
  constexpr size_t MaxShown = 100;
  std::vector<std::pair<Loc, std::string>> Found;
  std::vector<MappedText> Name = {MappedText(Spec.Name, Spec.Where)};
  for (ArrayRef<MappedText> Flags :
       {Name, Spec.CFlags, Spec.CudaFlags, Spec.LinkFlags}) {
    auto At = [&](size_t I) {
      return I < Flags.size() ? StringRef(Flags[I].text()) : "";
    };
    for (size_t I = 0; I < Flags.size(); ++I)
      if (runsProgram(At(I - 1).rtrim(), At(I), At(I + 1)))
        Found.emplace_back(
            Flags[I].origin(),
            format("'{0}' is the shell's syntax, or chooses a program for the "
                   "build to run; a submission may do neither",
                   At(I).take_front(MaxShown)));
  }
  return Found;
}

} // namespace kassay
