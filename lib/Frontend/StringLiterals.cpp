// CPython gives a string's value and its extent, but not where each character
// of the value stands. This walks the literal again to find that out. The value
// still comes from CPython: the caller uses this map only if the two agree.

#include "kassay/Frontend/Python.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

namespace kassay {
namespace {

class LiteralWalker {
public:
  LiteralWalker(StringRef Source, Loc Start)
      : Source(Source), Rest(Source), Start(Start) {}

  MappedText run() {
    while (!Rest.empty()) {
      StringRef Prefix = Rest.take_while(llvm::isAlpha);
      Rest = Rest.drop_front(Prefix.size());
      if (Rest.starts_with("'") || Rest.starts_with("\""))
        literal(Prefix.contains_insensitive('r'),
                Prefix.contains_insensitive('f'));
      else if (Rest.starts_with("#"))
        Rest = Rest.drop_until([](char C) { return C == '\n'; });
      else
        Rest = Rest.substr(1);
    }
    return std::move(Result);
  }

private:
  /// Emits \p Text in place of the next \p Width bytes.
  void emit(StringRef Text, size_t Width) {
    auto Offset = static_cast<uint32_t>(Source.size() - Rest.size());
    Result.append(Text, {Start.File, Start.Offset + Offset});
    Rest = Rest.substr(Width);
  }

  void literal(bool Raw, bool Formatted) {
    std::string Quote(Rest.starts_with(std::string(3, Rest[0])) ? 3 : 1,
                      Rest[0]);
    Rest = Rest.substr(Quote.size());
    while (!Rest.empty() && !Rest.consume_front(Quote)) {
      if (Formatted && (Rest.starts_with("{{") || Rest.starts_with("}}"))) {
        emit(Rest.take_front(), 2);
      } else if (Formatted && Rest[0] == '{') {
        skipField();
      } else if (Rest[0] != '\\' || Rest.size() < 2 ||
                 (Formatted && (Rest[1] == '{' || Rest[1] == '}'))) {
        emit(Rest.take_front(), 1);
      } else if (Raw || !escape()) {
        emit(Rest.take_front(), 1);
        emit(Rest.take_front(), 1);
      }
    }
  }

  void skipField() {
    int Depth = 0;
    do {
      Depth += (Rest[0] == '{') - (Rest[0] == '}');
      Rest = Rest.substr(1);
    } while (Depth > 0 && !Rest.empty());
  }

  /// Returns false for a backslash that escapes nothing, which stays.
  bool escape() {
    static constexpr llvm::StringLiteral Letters = "\\'\"abfnrtv",
                                         Meanings = "\\'\"\a\b\f\n\r\t\v";
    char Letter = Rest[1];
    size_t Simple = Letters.find(Letter);
    if (Letter == '\n' || Simple != StringRef::npos) {
      emit(Meanings.substr(Simple, 1), 2);
      return true;
    }
    size_t HexDigits = Letter == 'x'   ? 2
                       : Letter == 'u' ? 4
                       : Letter == 'U' ? 8
                                       : 0;
    StringRef Digits = HexDigits ? Rest.substr(2, HexDigits)
                                 : Rest.substr(1, 3).take_while([](char C) {
                                     return C >= '0' && C < '8';
                                   });
    unsigned CodePoint = 0;
    char Encoded[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
    char *End = Encoded;
    if (Digits.getAsInteger(HexDigits ? 16 : 8, CodePoint) ||
        !llvm::ConvertCodePointToUTF8(CodePoint, End))
      return false;
    emit(StringRef(Encoded, End - Encoded), Digits.end() - Rest.begin());
    return true;
  }

  StringRef Source, Rest;
  Loc Start;
  MappedText Result;
};

} // namespace

MappedText mapStringLiterals(StringRef Source, Loc Start) {
  return LiteralWalker(Source, Start).run();
}

} // namespace kassay
