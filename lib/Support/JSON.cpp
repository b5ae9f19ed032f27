#include "kassay/Support/JSON.h"

namespace kassay {

/// What an editor of a file may have put at the start of \p Rest, which is
/// outside any string, and JSON does not allow. Null if nothing.
static const char *slipAt(StringRef Rest) {
  if (Rest.starts_with("```"))
    return "a Markdown fence";
  if (Rest.starts_with("//") || Rest.starts_with("/*") || Rest.starts_with("#"))
    return "a comment";
  if (Rest.consume_front(",") &&
      Rest.ltrim().take_front().find_first_of("]}") == 0)
    return "a comma before a closing bracket";
  return nullptr;
}

Expected<json::Value> parseJSON(StringRef Text, unsigned MaxDepth) {
  int64_t Depth = 0;
  bool InString = false;
  const char *Slip = nullptr;
  for (size_t I = 0; I < Text.size(); ++I) {
    char C = Text[I];
    if (C == '"')
      InString = !InString;
    else if (InString)
      I += C == '\\';
    else if (C == ']' || C == '}')
      --Depth;
    else if ((C == '[' || C == '{') && ++Depth > MaxDepth)
      return fail("nested more than {0} levels deep", MaxDepth);
    else if (!Slip && (C == ',' || C == '/' || C == '#' || C == '`'))
      Slip = slipAt(Text.drop_front(I));
  }
  Expected<json::Value> Parsed = json::parse(Text);
  if (Parsed || !Slip)
    return Parsed;
  return fail("{0}; it has {1}, which JSON does not allow",
              toString(Parsed.takeError()), Slip);
}

std::string printJSON(const json::Value &Value) { return format("{0}", Value); }

} // namespace kassay
