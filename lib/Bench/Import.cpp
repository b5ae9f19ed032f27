#include "kassay/Bench/Upstream.h"
#include "kassay/Core/Source.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

/// Python writes numbers that JSON does not have.
static std::string withoutInfinities(StringRef Text) {
  std::string Plain;
  for (bool InString = false; !Text.empty();) {
    if (!InString &&
        (Text.consume_front("NaN") || Text.consume_front("Infinity") ||
         Text.consume_front("-Infinity"))) {
      Plain += "null";
      continue;
    }
    InString ^= Text.front() == '"';
    StringRef Next = Text.take_front(InString && Text.front() == '\\' ? 2 : 1);
    Plain += Next;
    Text = Text.drop_front(Next.size());
  }
  return Plain;
}

static Expected<json::Object> readObject(StringRef Path) {
  KASSAY_LET(Text, readText(Path, MaxDataBytes));
  Expected<json::Value> Parsed = parseJSON(withoutInfinities(Text));
  if (!Parsed)
    return fail("{0}: {1}", Path, toString(Parsed.takeError()));
  if (!Parsed->getAsObject())
    return fail("{0}: expected an object", Path);
  return std::move(*Parsed->getAsObject());
}

static std::optional<double> timeIn(const json::Value &Entry, StringRef Key) {
  const json::Object *Members = Entry.getAsObject();
  std::optional<double> Time = Members ? Members->getNumber(Key) : std::nullopt;
  return Time > 0 ? Time : std::nullopt;
}

Expected<std::vector<RecordedSample>> readRecorded(StringRef Path) {
  KASSAY_LET(Top, readObject(Path));
  std::vector<RecordedSample> All;
  for (const auto &[Key, Value] : Top) {
    const json::Array *List = Value.getAsArray();
    for (const json::Value &Entry :
         List ? ArrayRef(List->data(), List->size()) : ArrayRef(Value)) {
      RecordedSample &Made = All.emplace_back();
      const json::Object *Members = Entry.getAsObject();
      if (!llvm::to_integer(StringRef(Key), Made.Problem, 10) || !Members ||
          !Members->getBoolean("correctness"))
        return fail("{0}: '{1}' is not a problem's number with its results",
                    Path, StringRef(Key));
      Made.Sample = Members->getInteger("sample_id").value_or(0);
      Made.Compiled = Members->getBoolean("compiled") == true;
      Made.Correct = Members->getBoolean("correctness") == true;
      Made.Milliseconds = timeIn(Entry, "runtime");
      if (const json::Object *Notes = Members->getObject("metadata")) {
        Made.Device = Notes->getString("hardware").value_or("");
        Made.IsAudited =
            Notes->getString("kassay_protocol") == spell(Protocol::Hardened);
      }
    }
  }
  return All;
}

Expected<std::map<ProblemId, RecordedBaseline>> readBaseline(StringRef Path) {
  KASSAY_LET(Top, readObject(Path));
  std::map<ProblemId, RecordedBaseline> All;
  for (const auto &[Key, Problems] : Top) {
    unsigned Level = 0;
    if (StringRef Name = Key; Name.consume_front("level") &&
                              llvm::to_integer(Name, Level, 10) &&
                              Problems.getAsObject())
      for (const auto &[File, Entry] : *Problems.getAsObject())
        if (std::optional<unsigned> Number = problemNumber(File)) {
          const json::Object *Facts = Entry.getAsObject();
          All[{Level, *Number}] = {
              File.str(), timeIn(Entry, "mean"),
              Facts ? Facts->getString("hardware").value_or("").str() : ""};
        }
  }
  if (All.empty())
    return fail("{0} is not one of KernelBench's baseline files", Path);
  return All;
}

} // namespace kassay
