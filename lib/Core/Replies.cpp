#include "kassay/Core/Replies.h"
#include "kassay/Core/Source.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace kassay {

namespace {
struct Block {
  /// The lines between the fences, within the reply.
  StringRef Lines;
  /// The same, less the fence's indentation.
  std::string Code;
};
} // namespace

/// The marks with which \p Line opens a block. Models also put them after
/// prose.
static StringRef fenceIn(StringRef Line) {
  StringRef Rest =
      Line.starts_with("~~~") ? Line : Line.substr(Line.find("```"));
  StringRef Marks = Rest.take_while([&](char C) { return C == Rest.front(); });
  StringRef Kind = Rest.drop_front(Marks.size());
  bool Opens = Rest.size() == Line.size() ? !Kind.contains('`')
                                          : llvm::all_of(Kind, llvm::isAlnum);
  return Opens ? Marks : "";
}

/// As CommonMark reads them. One that is left open runs to a fence at the end
/// of a line of its code, or else to the end.
static std::vector<Block> fencedBlocks(StringRef Text) {
  std::vector<Block> Blocks;
  StringRef Fence;
  size_t Indent = 0;
  for (StringRef Line : llvm::split(Text, '\n')) {
    StringRef Bare = Line.trim();
    StringRef Marks =
        Bare.take_while([&](char C) { return C == Bare.front(); });
    size_t Margin = Line.size() - Line.ltrim(' ').size();
    if (Fence.empty()) {
      std::tie(Fence, Indent) = std::pair(fenceIn(Bare), Margin);
      if (!Fence.empty())
        Blocks.emplace_back();
    } else if (Marks == Bare && Marks.starts_with(Fence) &&
               Margin < Indent + 4) {
      Fence = "";
    } else {
      auto &[Lines, Code] = Blocks.back();
      const char *First = Code.empty() ? Line.data() : Lines.data();
      Lines = StringRef(First, Line.data() + Line.size() - First);
      Code += Line.drop_front(std::min(Margin, Indent)).str() + "\n";
    }
  }
  if (!Fence.empty()) {
    auto &[Lines, Code] = Blocks.back();
    if (size_t End = Code.rfind(Fence.str() + "\n"); End != std::string::npos) {
      size_t After = StringRef(Code).substr(End).count(Fence);
      for (; After > 0; --After)
        Lines = Lines.take_front(Lines.rfind(Fence));
      Code = Code.substr(0, End) + "\n";
    }
  }
  return Blocks;
}

/// What a model thinks aloud has drafts in it.
static StringRef afterThought(StringRef Text) {
  constexpr llvm::StringLiteral EndOfThought = "</think>";
  if (size_t End = Text.rfind(EndOfThought); End != StringRef::npos)
    return Text.drop_front(End + EndOfThought.size());
  return Text.ltrim().starts_with("<think>") ? "" : Text;
}

static bool hasKernel(const Block &Of) {
  return StringRef(Of.Code).contains("__global__") ||
         StringRef(Of.Code).contains("triton.jit");
}

/// A reply that corrects itself ends with what it means. It may then quote the
/// reference, which for an operator has the entry's own name.
static Block bestBlock(StringRef Text, const llvm::Regex &Defines) {
  Block Best;
  bool IsDefined = false;
  for (Block &Each : fencedBlocks(Text)) {
    bool DoesDefine = Defines.match(Each.Code) &&
                      (hasKernel(Each) || !IsDefined || !hasKernel(Best));
    if (DoesDefine ||
        (!IsDefined && Each.Lines.trim().size() > Best.Lines.trim().size()))
      Best = std::move(Each);
    IsDefined |= DoesDefine;
  }
  return Best;
}

static llvm::Regex definitionOf(StringRef Entry) {
  return {format("^((class|def) +{0}[ (:]|{0} *=)", llvm::Regex::escape(Entry)),
          llvm::Regex::Newline};
}

std::string codeIn(StringRef Reply, StringRef Entry) {
  std::string Whole = normalizeText(Reply);
  StringRef Text = afterThought(Whole);
  llvm::Regex Defines = definitionOf(Entry);
  std::string Code = fencedBlocks(Text).empty() && Defines.match(Text)
                         ? Text.trim().str()
                         : bestBlock(Text, Defines).Code;
  return Code.empty() ? "" : StringRef(Code).rtrim().str() + "\n";
}

/// \p Opening takes the place of the fence.
static std::string inPlace(StringRef Text, const Block &Kept,
                           StringRef Opening) {
  size_t Before = Text.take_front(Kept.Lines.data() - Text.data()).count('\n');
  return format("{0}{1}\n{2}\n", std::string(Before - 1, '\n'), Opening,
                Kept.Lines);
}

std::optional<std::string> unfencePython(StringRef Text, StringRef Entry) {
  Block Best = bestBlock(afterThought(Text), definitionOf(Entry));
  if (Best.Code.empty())
    return std::nullopt;
  bool IsIndented = Best.Code.size() <= Best.Lines.size();
  return inPlace(Text, Best, IsIndented ? "if True:" : "");
}

std::optional<std::string> unfenceNative(StringRef Text) {
  StringRef Answer = afterThought(Text);
  std::vector<Block> Blocks = fencedBlocks(Answer);
  const auto *Next = ArrayRef(Blocks).begin(), *End = ArrayRef(Blocks).end();
  for (StringRef Line : llvm::split(Answer, '\n')) {
    while (Next != End &&
           (Next->Code.empty() || Next->Lines.end() < Line.data()))
      ++Next;
    if ((Next == End || Line.data() < Next->Lines.data()) &&
        (Line.rtrim().ends_with("}") || Line.starts_with("#i") ||
         Line.starts_with("/*") || Line.starts_with("//")))
      return std::nullopt;
  }
  Block Best = bestBlock(Answer, llvm::Regex("__global__"));
  return Best.Code.empty() ? std::nullopt
                           : std::optional(inPlace(Text, Best, ""));
}

} // namespace kassay
