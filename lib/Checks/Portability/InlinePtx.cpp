// docs/checks/portability-inline-ptx.md

#include "kassay/Checks/Check.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

/// The first instruction of \p Text, past braces, directives, predicates and
/// labels.
static StringRef firstOpcode(StringRef Text) {
  llvm::SmallVector<StringRef> Statements;
  llvm::SplitString(Text, Statements, ";\n");
  for (StringRef Statement : Statements) {
    llvm::SmallVector<StringRef> Words;
    llvm::SplitString(Statement, Words, " \t{}$()");
    for (StringRef Word : Words) {
      if (Word.starts_with(".") || Word.starts_with("//"))
        break;
      if (llvm::isAlpha(Word.front()) && !Word.ends_with(":"))
        return Word;
    }
  }
  return "";
}

static void checkInlinePtx(const Subject &Input, Reporter &Out) {
  for (const Kernel &Defined : Input.Kernels)
    if (Defined.Summary)
      for (const InlineAssembly &Assembly : Defined.Summary->Assembly)
        if (StringRef Opcode = firstOpcode(Assembly.Text); !Opcode.empty())
          Out.report(Severity::Note, Input.Sources.resolve(Assembly.Where),
                     format("inline PTX ('{0}') ties kernel '{1}' to NVIDIA's "
                            "compiler; use an "
                            "intrinsic, or guard it and give other chips a "
                            "version of their own",
                            Opcode, Defined.Name));
}

static const CheckRegistration X("portability-inline-ptx", checkInlinePtx);

} // namespace kassay
