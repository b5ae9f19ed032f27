// Agents report their tokens in three ways: as Anthropic's API does, which
// counts cached input apart; as OpenAI's does, which counts it within; and in
// OpenCode's steps.

#include "kassay/Bench/Attempts.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

/// \p Path has dots between its keys.
static const json::Value *at(const json::Value &Top, StringRef Path) {
  const json::Value *Here = &Top;
  for (StringRef Key : llvm::split(Path, '.'))
    Here =
        Here && Here->getAsObject() ? Here->getAsObject()->get(Key) : nullptr;
  return Here;
}

static uint64_t sumOf(const json::Value &Top, ArrayRef<StringRef> Paths) {
  // More than any model has, and too few for a sum to wrap round.
  constexpr double Most = 0x1p40;
  uint64_t Sum = 0;
  for (StringRef Path : Paths)
    if (const json::Value *Found = at(Top, Path))
      Sum += uint64_t(std::clamp(Found->getAsNumber().value_or(0), 0.0, Most));
  return Sum;
}

static std::optional<Usage> usageIn(const json::Value &Record) {
  const json::Value *Counts = nullptr;
  for (StringRef Path : {"usage", "message.usage", "part.tokens"})
    if (const json::Value *Found = at(Record, Path);
        !Counts && Found && Found->getAsObject())
      Counts = Found;
  if (!Counts)
    return std::nullopt;
  Usage Made = {
      sumOf(*Counts, {"input_tokens", "prompt_tokens", "input",
                      "cache_read_input_tokens", "cache_creation_input_tokens",
                      "cache.read", "cache.write"}),
      sumOf(*Counts,
            {"output_tokens", "completion_tokens", "output", "reasoning"}),
      sumOf(*Counts, {"cache_read_input_tokens", "cached_input_tokens",
                      "prompt_tokens_details.cached_tokens", "cache.read"}),
      sumOf(*Counts, {"reasoning_output_tokens", "reasoning",
                      "completion_tokens_details.reasoning_tokens"})};
  for (StringRef Path : {"total_cost_usd", "part.cost", "usage.cost"})
    if (const json::Value *Cost = at(Record, Path); Cost && !Made.Dollars)
      Made.Dollars = Cost->getAsNumber();
  return Made;
}

void UsageMeter::read(StringRef Line) {
  if (!Line.ltrim().starts_with("{"))
    return;
  auto Record = llvm::expectedToOptional(parseJSON(Line));
  std::optional<Usage> Found = Record ? usageIn(*Record) : std::nullopt;
  if (!Found)
    return;
  auto Text = [&](StringRef Path) {
    const json::Value *Value = at(*Record, Path);
    return Value ? Value->getAsString().value_or("") : "";
  };
  if (Text("type") == "result")
    addTo(Final, *Found);
  else if (StringRef Name = Text("message.id"); !Name.empty())
    Named[Name.str()] = *Found;
  else
    addTo(Unnamed, *Found);
}

std::optional<Usage> UsageMeter::used() const {
  std::optional<Usage> Sum = Unnamed;
  for (const Usage &Each : llvm::make_second_range(Named))
    addTo(Sum, Each);
  if (!Final)
    return Sum;
  // The closing record has the price, and may leave out a subagent's tokens.
  Usage Most = Sum && Sum->total() > Final->total() ? *Sum : *Final;
  Most.Dollars = Final->Dollars;
  return Most;
}

} // namespace kassay
