#include "kassay/Support/JSON.h"
#include "kassay/Core/Source.h"
#include "kassay/Report/Report.h"
#include "kassay/Support/Files.h"

namespace kassay {

static void write(llvm::raw_ostream &OS, StringRef Key, const auto &Items) {
  json::OStream Out(OS, /*IndentSize=*/2);
  Out.object([&] {
    Out.attribute("schema_version", SchemaVersion);
    Out.attribute(Key, encode(Items.vec()));
  });
  OS << '\n';
}

void Format::print(llvm::raw_ostream &OS, ArrayRef<Diagnosis> Parts) const {
  write(OS, "parts", Parts);
}
void Format::print(llvm::raw_ostream &OS, ArrayRef<CheckPage> Checks) const {
  write(OS, "checks", Checks);
}
void Format::print(llvm::raw_ostream &OS, ArrayRef<Audit> Audits) const {
  write(OS, "results", Audits);
}
void Format::print(llvm::raw_ostream &OS, ArrayRef<ResultDiff> Diffs) const {
  write(OS, "diffs", Diffs);
}

void Format::print(llvm::raw_ostream &OS, ArrayRef<Result> Results,
                   const Invocation &) const {
  write(OS, "results", Results);
}
void Format::print(llvm::raw_ostream &OS, const Leaderboard &Board) const {
  OS << format("{0:2}\n", encode(Board));
}
void Format::print(llvm::raw_ostream &OS, const CostReport &Costs) const {
  OS << format("{0:2}\n", encode(Costs));
}

Error printJournals(llvm::raw_ostream &OS, StringRef Folder,
                    const Plan &Current) {
  json::OStream Out(OS, /*IndentSize=*/2);
  Error Failure = Error::success();
  Out.object([&] {
    Out.attribute("schema_version", SchemaVersion);
    Out.attributeArray("results", [&] {
      Failure = joinErrors(
          std::move(Failure),
          readJournals(Folder, Current, [&](JournalEntry &Entry) {
            if (Entry.Operator && !Entry.Judged.Run->Operator)
              Entry.Judged.Run->Operator = {*Entry.Operator};
            json::Value One = encode(Entry.Judged);
            // A result has more of its operator than the name.
            auto Add = [&](llvm::StringLiteral Key, const auto &Value) {
              if (json::Value &Slot = (*One.getAsObject())[Key];
                  !Slot.getAsObject())
                Slot = encode(Value);
            };
            Entry.SampleId::fields(Add);
            Out.value(One);
          }));
    });
  });
  OS << '\n';
  return Failure;
}

const Format &jsonFormat() {
  static const Format Instance;
  return Instance;
}

static Expected<std::vector<Result>> parseResults(StringRef Text) {
  KASSAY_LET(Parsed, parseJSON(Text));
  constexpr const char *Foreign =
      "it is not what --format json writes for check, eval, profile or bench";
  KASSAY_TRY(checkSchema(Parsed, Foreign));
  const json::Array *Items = Parsed.getAsObject()->getArray("results");
  if (!Items)
    return fail(Foreign);
  if (Items->empty())
    return fail("it has no results");
  std::vector<Result> Results(Items->size());
  json::Path::Root Root("results");
  for (auto [Index, Item] : llvm::enumerate(*Items)) {
    const json::Object *Members = Item.getAsObject();
    if (!Members || !Members->get("findings"))
      return fail("it has results of neither check, eval nor profile");
    if (Members->get("verdict"))
      Results[Index].Run.emplace();
    if (!decode(Item, Results[Index], json::Path(Root).index(Index)))
      return Root.getError();
  }
  return Results;
}

Expected<std::vector<Result>> readResults(StringRef Path) {
  KASSAY_LET(Text, readText(Path, MaxDataBytes));
  Expected<std::vector<Result>> Results = parseResults(Text);
  if (!Results)
    return fail("{0}: {1}", Path, toString(Results.takeError()));
  return Results;
}

} // namespace kassay
