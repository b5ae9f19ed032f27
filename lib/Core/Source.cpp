#include "kassay/Core/Source.h"
#include "kassay/Support/Files.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

namespace kassay {

MappedText MappedText::verbatim(StringRef Text, Loc Start) {
  MappedText Result(Text, Start);
  for (auto [Index, Origin] : llvm::enumerate(Result.Origins))
    Origin.Offset += Index;
  return Result;
}

Loc MappedText::origin(size_t Offset) const {
  for (size_t I = std::min(Offset + 1, Origins.size()); I > 0; --I)
    if (Origins[I - 1])
      return Origins[I - 1];
  return {};
}

void MappedText::append(StringRef More, Loc Origin) {
  Text += More;
  Origins.resize(Text.size(), Origin);
}

void MappedText::append(const MappedText &More) {
  Text += More.Text;
  llvm::append_range(Origins, More.Origins);
}

MappedText MappedText::slice(size_t Begin, size_t End) const {
  End = std::min(End, size());
  Begin = std::min(Begin, End);
  MappedText Result;
  Result.Text = Text.substr(Begin, End - Begin);
  Result.Origins = ArrayRef(Origins).slice(Begin, End - Begin).vec();
  return Result;
}

std::string normalizeText(StringRef Bytes) {
  std::string Decoded;
  ArrayRef<char> Raw(Bytes.data(), Bytes.size());
  if (llvm::hasUTF16ByteOrderMark(Raw) &&
      llvm::convertUTF16ToUTF8String(Raw, Decoded))
    Bytes = Decoded;
  Bytes.consume_front("\xEF\xBB\xBF");
  std::string Text;
  Text.reserve(Bytes.size());
  for (size_t I = 0; I < Bytes.size(); ++I) {
    if (Bytes.substr(I).starts_with("\r\n"))
      continue;
    Text += Bytes[I] == '\r' ? '\n' : Bytes[I];
  }
  return Text;
}

Expected<std::string> readText(StringRef Path, uint64_t MaxBytes) {
  KASSAY_LET(Bytes, readFile(Path, MaxBytes));
  return normalizeText(Bytes);
}

bool isSourceFile(StringRef Path) {
  static const llvm::StringSet<> Extensions = {
      ".c",   ".cc",  ".cpp", ".cu",  ".cuh", ".cxx",  ".def",
      ".h",   ".hh",  ".hip", ".hpp", ".hxx", ".impl", ".inc",
      ".inl", ".ipp", ".ptx", ".tcc", ".tpp"};
  static const llvm::Regex Directive(
      "^[ \t]*#[ \t]*(include[ \t]*[<\"]|(define|ifn?def|pragma)[ \t]|if[ "
      "\t]+[!(_d])",
      llvm::Regex::Newline);
  llvm::SmallString<128> Real;
  if (llvm::sys::fs::real_path(Path, Real) ||
      !llvm::sys::fs::is_regular_file(Real))
    return false;
  return Extensions.contains(llvm::sys::path::extension(Real)) ||
         Directive.match(llvm::expectedToOptional(readText(Real)).value_or(""));
}

Loc SourceTable::add(std::string Path, std::string Text) {
  for (auto [Index, Known] : llvm::enumerate(Files))
    if (Known.Path == Path && Known.Text == Text)
      return {static_cast<uint32_t>(Index), 0};
  std::vector<uint32_t> LineStarts = {0};
  for (auto [Index, C] : llvm::enumerate(Text))
    if (C == '\n')
      LineStarts.push_back(Index + 1);
  Files.push_back({std::move(Path), std::move(Text), std::move(LineStarts)});
  return {static_cast<uint32_t>(Files.size() - 1), 0};
}

Expected<MappedText> SourceTable::load(StringRef Path) {
  KASSAY_LET(Text, readText(Path));
  Loc Start = add(Path.str(), Text);
  return MappedText::verbatim(text(Start), Start);
}

std::vector<StringRef> SourceTable::texts() const {
  std::vector<StringRef> All;
  for (const File &Each : Files)
    All.emplace_back(Each.Text);
  return All;
}

Loc SourceTable::at(Loc Start, unsigned Line, unsigned Column) const {
  const File &F = Files[Start.File];
  size_t Index = std::clamp<size_t>(Line, 1, F.LineStarts.size()) - 1;
  return {Start.File,
          static_cast<uint32_t>(std::min<size_t>(
              size_t(F.LineStarts[Index]) + Column, F.Text.size()))};
}

Location SourceTable::resolve(Loc L) const {
  if (!L)
    return {Files.empty() ? "" : Files.front().Path};
  const File &F = Files[L.File];
  auto Next = llvm::upper_bound(F.LineStarts, L.Offset);
  StringRef Before = StringRef(F.Text).slice(*std::prev(Next), L.Offset);
  auto Characters =
      llvm::count_if(Before, [](char C) { return (C & 0xC0) != 0x80; });
  return {F.Path, static_cast<unsigned>(Next - F.LineStarts.begin()),
          static_cast<unsigned>(Characters + 1)};
}

} // namespace kassay
