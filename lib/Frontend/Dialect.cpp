// Sets nvcc's macros, or another chip's, while Clang is in a file of the
// user's. CUDA's and torch's headers are precompiled without them, and must not
// see them.

#include "Constructs.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace kassay {
namespace {

class Switcher : public PPCallbacks {
public:
  Switcher(Preprocessor &PP, const UserFiles &Files,
           ArrayRef<std::string> Macros)
      : PP(PP), Files(Files), Macros(Macros) {}

  void LexedFileChanged(FileID File, LexedFileChangeReason,
                        SrcMgr::CharacteristicKind, FileID From,
                        SourceLocation) override {
    // The main file is entered once before the precompiled macros are there.
    if (File.isInvalid() || From.isInvalid())
      return;
    SourceLocation Start = Files.SM.getLocForStartOfFile(File);
    if (std::exchange(IsInside, Files.contains(Start)) == IsInside)
      return;
    if (Others.empty())
      for (StringRef Macro : Macros)
        Others.push_back(make(Macro));
    for (auto &[Name, Other] : Others) {
      MacroInfo *Next = std::exchange(Other, PP.getMacroInfo(Name));
      if (Next)
        PP.appendDefMacroDirective(Name, Next, Start);
      else if (Other)
        PP.appendMacroDirective(Name, new (PP.getPreprocessorAllocator())
                                          UndefMacroDirective(Start));
    }
  }

private:
  using Meaning = std::pair<IdentifierInfo *, MacroInfo *>;

  Meaning make(StringRef Macro) {
    auto [Name, Value] = Macro.drop_front(2).split('=');
    if (Macro.starts_with("-U"))
      return {PP.getIdentifierInfo(Name), nullptr};
    Token Number;
    Number.startToken();
    Number.setKind(tok::numeric_constant);
    PP.CreateString(Value.empty() ? "1" : Value, Number);
    MacroInfo *Made = PP.AllocateMacroInfo(Number.getLocation());
    Made->setTokens(Number, PP.getPreprocessorAllocator());
    Made->setDefinitionEndLoc(Number.getLocation());
    return {PP.getIdentifierInfo(Name), Made};
  }

  Preprocessor &PP;
  const UserFiles &Files;
  std::vector<std::string> Macros;
  /// What each means on the other side.
  std::vector<Meaning> Others;
  bool IsInside = false;
};

} // namespace

void speakDialect(Preprocessor &PP, const UserFiles &Files,
                  ArrayRef<std::string> Macros) {
  if (!Macros.empty())
    PP.addPPCallbacks(std::make_unique<Switcher>(PP, Files, Macros));
}

} // namespace kassay
