#include "kassay/Support/JSON.h"

namespace kassay {

Expected<json::Value> parseJSON(StringRef Text, unsigned MaxDepth) {
  int64_t Depth = 0;
  bool InString = false;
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
  }
  return json::parse(Text);
}

std::string printJSON(const json::Value &Value) { return format("{0}", Value); }

} // namespace kassay
