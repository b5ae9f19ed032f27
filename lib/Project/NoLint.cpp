// Comments are found line by line, with no lexer, because those of C++ count
// inside a Python string too.

#include "kassay/Project/Catalog.h"
#include "kassay/Project/Suppression.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {
namespace {

struct Directive {
  /// What follows NOLINT: "", "NEXTLINE", "BEGIN" or "END".
  StringRef Kind;
  std::vector<std::string> Globs;
  Location Where;
};

struct QuietLines {
  unsigned First, Last;
  std::vector<std::string> Globs;
};

} // namespace

static bool isWordCharacter(char C) { return llvm::isAlnum(C) || C == '_'; }

static size_t commentStart(StringRef Line) {
  if (Line.ltrim().starts_with("* "))
    return 0;
  return std::min({Line.find("//"), Line.find("/*"), Line.find('#')});
}

static std::vector<Directive> findDirectives(const std::string &Path,
                                             ArrayRef<std::string> Lines) {
  constexpr llvm::StringLiteral Marker = "NOLINT";
  std::vector<Directive> Found;
  for (unsigned Number = 1; Number <= Lines.size(); ++Number) {
    StringRef Line = Lines[Number - 1];
    for (size_t At = Line.find(Marker, commentStart(Line));
         At != StringRef::npos; At = Line.find(Marker, At + 1)) {
      StringRef Rest = Line.substr(At + Marker.size());
      Directive D = {Rest.take_while(isWordCharacter),
                     {"*"},
                     {Path, Number, static_cast<unsigned>(At + 1)}};
      Rest = Rest.substr(D.Kind.size());
      if (isWordCharacter(Line[At - 1]))
        continue;
      if (Rest.consume_front("("))
        D.Globs = splitList(Rest.contains(')') ? Rest.split(')').first.str()
                                               : std::string());
      Found.push_back(std::move(D));
    }
  }
  return Found;
}

static std::vector<QuietLines> pairUp(ArrayRef<Directive> Directives,
                                      std::vector<Finding> &Faults) {
  std::vector<QuietLines> Quiet;
  std::vector<const Directive *> Open;
  auto Unmatched = [&](const Directive &D, StringRef Wanted) {
    Faults.push_back({finding::NoLint, Severity::Warning, D.Where,
                      format("this NOLINT{0} has no NOLINT{1} with the same "
                             "checks, so it suppresses nothing",
                             D.Kind, Wanted)});
  };
  for (const Directive &D : Directives) {
    unsigned Line = D.Where.Line;
    if (D.Kind.empty()) {
      Quiet.push_back({Line, Line, D.Globs});
    } else if (D.Kind == "NEXTLINE") {
      Quiet.push_back({Line + 1, Line + 1, D.Globs});
    } else if (D.Kind == "BEGIN") {
      Open.push_back(&D);
    } else if (D.Kind == "END") {
      if (Open.empty() || Open.back()->Globs != D.Globs) {
        Unmatched(D, "BEGIN");
        continue;
      }
      Quiet.push_back({Open.back()->Where.Line, Line, D.Globs});
      Open.pop_back();
    }
  }
  for (const Directive *D : Open)
    Unmatched(*D, "END");
  return Quiet;
}

void applyNoLint(Result &R) {
  if (R.Rules != Policy::Lint)
    return;
  SourceLines Sources;
  llvm::StringMap<std::vector<QuietLines>> Files;
  std::vector<Finding> Faults;
  R.Suppressed.ByComment += std::erase_if(R.Findings, [&](const Finding &F) {
    if (!isSuppressible(F))
      return false;
    const std::string &Path = F.Where.Path;
    auto [File, IsNew] = Files.try_emplace(Path);
    if (IsNew)
      File->second = pairUp(findDirectives(Path, Sources.of(Path)), Faults);
    return llvm::any_of(File->second, [&](const QuietLines &Q) {
      return Q.First <= F.Where.Line && F.Where.Line <= Q.Last &&
             globsSelect(Q.Globs, F.Check);
    });
  });
  llvm::append_range(R.Findings, Faults);
}

} // namespace kassay
