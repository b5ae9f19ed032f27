// Reads a file of settings through LLVM's YAML traits.

#ifndef KASSAY_LIB_PROJECT_YAML_H
#define KASSAY_LIB_PROJECT_YAML_H

#include "kassay/Core/Source.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/YAMLTraits.h"

namespace llvm::yaml {

template <kassay::NamedEnum T> struct ScalarTraits<T> {
  static void output(const T &Value, void *, raw_ostream &OS) {
    OS << kassay::spell(Value);
  }
  static StringRef input(StringRef Text, void *, T &Value) {
    static const std::string Wanted =
        "expected one of " + join(to_vector_of<StringRef>(names(T{})), ", ");
    std::optional<T> Parsed = kassay::parseEnum<T>(Text);
    Value = Parsed.value_or(T{});
    return Parsed ? StringRef() : Wanted;
  }
  static QuotingType mustQuote(StringRef) { return QuotingType::None; }
};

} // namespace llvm::yaml

namespace kassay {

/// A likely cause of a fault that LLVM's parser only calls a wrong token.
inline StringRef describeSlip(StringRef Text) {
  for (StringRef Line : llvm::split(Text, '\n')) {
    if (Line.starts_with("```"))
      return "; it has a Markdown fence";
    if (Line.ltrim(' ').starts_with("\t") && !Line.trim().empty())
      return "; YAML is indented with spaces, and not with tabs";
  }
  return "";
}

template <typename T> Expected<T> readYaml(StringRef Path) {
  KASSAY_LET(Saved, readText(Path));
  // What is copied from a web page may have no-break spaces.
  std::string Text = llvm::join(llvm::split(Saved, "\u00a0"), " ");
  // LLVM's parser recurses, and each level takes one of these characters.
  constexpr ptrdiff_t MaxPunctuation = 4000;
  if (llvm::count_if(Text, [](char C) {
        return StringRef("[{-?:").contains(C);
      }) > MaxPunctuation)
    return fail("{0} is too large or too deeply nested", Path);

  std::vector<std::string> Faults;
  llvm::yaml::Input In(
      llvm::MemoryBufferRef(Text, Path), nullptr,
      [](const llvm::SMDiagnostic &D, void *Into) {
        static_cast<std::vector<std::string> *>(Into)->push_back(
            format("{0}:{1}:{2}: {3}", D.getFilename(), D.getLineNo(),
                   D.getColumnNo() + 1, D.getMessage()));
      },
      &Faults);
  T Parsed;
  // operator>> goes on after a fault of syntax, and a map then has no node.
  if (llvm::yaml::EmptyContext None; In.setCurrentDocument() && !In.error())
    llvm::yaml::yamlize(In, Parsed, true, None);
  if (!Faults.empty())
    return fail("{0}{1}", Faults.front(), describeSlip(Text));
  if (In.error())
    return fail("{0} is not valid YAML", Path);
  return Parsed;
}

} // namespace kassay

#endif
