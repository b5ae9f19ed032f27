// The ways in which source text is put together. Every byte of a result keeps
// the place in the user's file that it came from.

#include "Machine.h"
#include "llvm/ADT/StringExtras.h"
#include <charconv>

namespace kassay::host {

std::optional<MappedText> Machine::show(Value V) {
  if (const auto *Text = V.get<MappedText>())
    return *Text;
  if (std::optional<bool> Flag = V.scalar<bool>())
    return MappedText(*Flag ? "True" : "False", Where);
  if (MaybeInt Whole = V.integer())
    return MappedText(std::to_string(*Whole), Where);
  std::optional<double> Real = V.number();
  if (!Real)
    return std::nullopt;
  // As repr() does it: the shortest digits, and an exponent only at the
  // extremes.
  double Size = std::abs(*Real);
  bool Plain = Size == 0 || (Size >= 1e-4 && Size < 1e16);
  char Buffer[64];
  std::string Digits(Buffer,
                     std::to_chars(Buffer, std::end(Buffer), *Real,
                                   Plain ? std::chars_format::fixed
                                         : std::chars_format::scientific)
                         .ptr);
  if (Plain && !StringRef(Digits).contains('.'))
    Digits += ".0";
  return MappedText(Digits, Where);
}

Value Machine::joinText(ArrayRef<Value> Parts, const MappedText &Separator) {
  MappedText Joined;
  for (auto [Index, Part] : llvm::enumerate(Parts)) {
    std::optional<MappedText> Shown = show(Part);
    if (!Shown) {
      Cell *Partly = newCell(dataOf(computed(Parts)));
      Partly->Words = describe(tuple(Parts)).Text.value_or("");
      return Unknown{Partly};
    }
    if (Index)
      Joined.append(Separator);
    Joined.append(*Shown);
    if (Joined.size() > MaxSourceBytes)
      return gap("a string is longer than 4 MiB");
  }
  return text(std::move(Joined));
}

Value Machine::formatBraces(const MappedText &Format, const Arguments &Args) {
  StringRef Text = Format.text();
  Values Parts;
  size_t Start = 0, Next = 0;
  for (size_t At; (At = Text.find_first_of("{}", Start)) != StringRef::npos;) {
    bool Doubled = At + 1 < Text.size() && Text[At + 1] == Text[At];
    Parts.push_back(text(Format.slice(Start, At + Doubled)));
    size_t Close = Doubled ? At + 1 : Text.find('}', At + 1);
    if (Close == StringRef::npos || (!Doubled && Text[At] == '}'))
      return Unknown();
    Start = Close + 1;
    if (Doubled)
      continue;
    StringRef Field = Text.slice(At + 1, Close);
    size_t Position = Arguments::ByName;
    if (Field.empty())
      Position = Next++;
    else
      llvm::to_integer(Field, Position, 10);
    Parts.push_back(Args.get(Position, Field, Unknown()));
  }
  Parts.push_back(text(Format.slice(Start, Text.size())));
  return joinText(Parts);
}

Value Machine::formatPercent(const MappedText &Format, Value Operands) {
  StringRef Text = Format.text();
  Values Parts;
  size_t Start = 0;
  int64_t Next = 0;
  for (size_t At; (At = Text.find('%', Start)) != StringRef::npos;) {
    Parts.push_back(text(Format.slice(Start, At)));
    StringRef Rest = Text.substr(At + 1);
    Value Operand;
    if (Rest.consume_front("(")) {
      Operand = index(Operands, text(Rest.split(')').first));
      Rest = Rest.split(')').second;
    } else if (!Rest.starts_with("%")) {
      Operand = Operands.get<Tuple>() ? index(Operands, Next++) : Operands;
    }
    if (Rest.consume_front("%"))
      Operand = text("%");
    else if (Rest.consume_front("d") || Rest.consume_front("i"))
      Operand = convert(Operand, "signed", 64);
    else if (Operand.number() && Rest.consume_front("f"))
      Operand = text(std::to_string(*Operand.number()));
    else if (!Rest.consume_front("s"))
      return Unknown();
    Parts.push_back(Operand);
    Start = Text.size() - Rest.size();
  }
  Parts.push_back(text(Format.slice(Start, Text.size())));
  return joinText(Parts);
}

Value Machine::dedent(const MappedText &Text) {
  StringRef All = Text.text();
  auto Indent = [](StringRef Line) {
    return Line.take_while([](char C) { return C == ' ' || C == '\t'; });
  };
  std::optional<StringRef> Margin;
  for (StringRef Line : llvm::split(All, '\n'))
    if (Indent(Line) != Line) {
      Margin = Margin.value_or(Indent(Line));
      while (!Line.starts_with(*Margin))
        Margin = Margin->drop_back();
    }
  MappedText Result;
  for (StringRef Line : llvm::split(All, '\n')) {
    size_t Begin = Line.begin() - All.begin();
    size_t Dropped =
        Indent(Line) == Line ? Line.size() : Margin.value_or("").size();
    Result.append(Text.slice(Begin + Dropped, Begin + Line.size() + 1));
  }
  return text(std::move(Result));
}

Value Machine::callStringMethod(const MappedText &Self, StringRef Name,
                                const Arguments &Args) {
  StringRef Text = Self.text();
  const auto *First = Args.get(0).get<MappedText>();
  if (isAnyOf(Name, {"encode", "decode"}))
    return &Self;
  if (isAnyOf(Name, {"lower", "upper"}))
    return text(Name == "lower" ? Text.lower() : Text.upper());
  if ((Name == "title" || Name == "capitalize") &&
      llvm::all_of(Text, llvm::isAlpha))
    return text(Text.take_front().upper() + Text.substr(1).lower());
  if (Name == "join" && !items(Args.get(0)))
    return computed(Args.Positional);
  if (Name == "format")
    return formatBraces(Self, Args);
  if (std::optional<Values> Parts = items(Args.get(0)); Parts && Name == "join")
    return joinText(*Parts, Self);
  if (isAnyOf(Name, {"strip", "lstrip", "rstrip"}) &&
      (First || Args.get(0).is<None>())) {
    StringRef Blanks = First ? StringRef(First->text()) : " \t\n\v\f\r";
    StringRef Kept = Name == "rstrip" ? Text : Text.ltrim(Blanks);
    Kept = Name == "lstrip" ? Kept : Kept.rtrim(Blanks);
    return text(
        Self.slice(Kept.begin() - Text.begin(), Kept.end() - Text.begin()));
  }
  if (First && isAnyOf(Name, {"startswith", "endswith"}) &&
      Args.Positional.size() == 1)
    return Name == "endswith" ? Text.ends_with(First->text())
                              : Text.starts_with(First->text());

  if (First && First->size() && isAnyOf(Name, {"split", "replace"})) {
    MaybeInt Left =
        Args.get(Name == "split" ? 1 : 2, "maxsplit", int64_t(-1)).integer();
    if (!Left)
      return Unknown();
    Values Pieces;
    size_t Start = 0;
    for (size_t At; (*Left)-- != 0 &&
                    (At = Text.find(First->text(), Start)) != StringRef::npos;
         Start = At + First->size())
      Pieces.push_back(text(Self.slice(Start, At)));
    Pieces.push_back(text(Self.slice(Start, Text.size())));
    if (Name == "split")
      return list(tuple(std::move(Pieces)));
    const auto *With = Args.get(1).get<MappedText>();
    return With ? joinText(Pieces, *With) : Unknown();
  }
  // A pathlib.Path is modelled as its string.
  return callFileMethod(Text, Name, Args);
}

} // namespace kassay::host
