#include "kassay/Project/Suppression.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"

namespace kassay {

Expected<LineFilter> LineFilter::parse(StringRef Text) {
  auto Read = [&]() -> Expected<LineFilter> {
    KASSAY_LET(Parsed, parseJSON(Text));
    LineFilter Filter;
    KASSAY_TRY(decode<std::vector<File>>(Parsed).moveInto(Filter.Files));
    for (const File &Named : Filter.Files) {
      if (Named.Name.empty())
        return fail("a file has no \"name\"");
      for (const std::vector<unsigned> &Range : Named.Ranges)
        if (Range.size() != 2 || Range[0] == 0 || Range[0] > Range[1])
          return fail("a range of {0} is not [first, last], counting from 1",
                      Named.Name);
    }
    return Filter;
  };
  Expected<LineFilter> Filter = Read();
  if (!Filter)
    return fail("--line-filter: {0}", toString(Filter.takeError()));
  return Filter;
}

/// A name is a path, or the last parts of one.
static bool isNamed(StringRef Path, StringRef Name) {
  return StringRef(absolutePath(Path)).ends_with("/" + Name.str()) ||
         realPath(Path) == realPath(Name);
}

bool LineFilter::admits(const Finding &F) const {
  auto Contains = [&](const Location &Where) {
    return llvm::any_of(Files, [&](const File &Named) {
      auto Spans = [&](const std::vector<unsigned> &Range) {
        return Range[0] <= Where.Line && Where.Line <= Range[1];
      };
      return (Named.Ranges.empty() || llvm::any_of(Named.Ranges, Spans)) &&
             isNamed(Where.Path, Named.Name);
    });
  };
  return Files.empty() || Contains(F.Where) ||
         llvm::any_of(F.Notes,
                      [&](const Note &N) { return Contains(N.Where); });
}

void LineFilter::apply(Result &R) const {
  R.Suppressed.ByLineFilter += std::erase_if(R.Findings, [&](const Finding &F) {
    return isSuppressible(F) && !admits(F);
  });
}

} // namespace kassay
