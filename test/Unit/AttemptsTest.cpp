#include "kassay/Bench/Attempts.h"
#include "kassay/Core/Replies.h"
#include "kassay/Support/Secrets.h"
#include <gmock/gmock.h>

namespace kassay {
namespace {

constexpr const char *Code = "class ModelNew(nn.Module):\n    pass\n";

std::string in(StringRef Reply) {
  return codeIn(format(Reply.str().c_str(), Code), "ModelNew");
}

TEST(RepliesTest, TakesTheLastBlockThatDefinesTheClass) {
  EXPECT_EQ(in("```sh\npip install torch\n```\n```python\n{0}```\n"
               "```python\nprint(ModelNew()(torch.ones(1000000000)))\n```"),
            Code);
  EXPECT_EQ(in("```\nclass ModelNew: 1\n```\nOr better:\n~~~py\n{0}~~~"), Code);
  EXPECT_EQ(in("Use ```x``` so:\n```python\n{0}"), Code);
  EXPECT_EQ(in("The file: ```python\n{0}```\nIt should be fast."), Code);
  EXPECT_EQ(in("{0}"), Code);
}

TEST(RepliesTest, KeepsTheCodeAsItWasMeant) {
  EXPECT_EQ(codeIn("1. Then:\r\n   ```python\r\n   class ModelNew(nn.Module):"
                   "\r\n       pass\r\n   ```\r\n",
                   "ModelNew"),
            Code);
  EXPECT_EQ(in("````python\n'''\n```\n'''\n{0}````"),
            std::string("'''\n```\n'''\n") + Code);
}

TEST(RepliesTest, LeavesOutThoughtsAndProse) {
  EXPECT_EQ(in("<think>```python\n{0}```</think>I cannot."), "");
  EXPECT_EQ(in("<think>So:\n```python\n{0}```"), "");
  EXPECT_EQ(codeIn("Write a class ModelNew(nn.Module).", "ModelNew"), "");
  EXPECT_EQ(codeIn("```python\n\n```", "ModelNew"), "");
  EXPECT_EQ(codeIn("```\nx\n```\n```\nclass Model: 1\n```", "ModelNew"),
            "class Model: 1\n");
}

TEST(RepliesTest, EndsAtAFenceBehindTheLastLine) {
  EXPECT_EQ(
      codeIn("```python\ndef f(x):\n  return x```\nSee ```f``` run.", "f"),
      "def f(x):\n  return x\n");
  EXPECT_EQ(unfencePython("```python\ndef f(): pass```\nSee ```f``` run.", "f"),
            "\ndef f(): pass\n");
  EXPECT_EQ(codeIn("```\n# ```\ndef f(): pass\n```", "f"),
            "# ```\ndef f(): pass\n");
}

TEST(RepliesTest, PassesOverAQuotedReference) {
  std::string Answer = "@triton.jit\ndef k(): pass\ndef f(x): k[1,]()\n";
  EXPECT_EQ(
      codeIn("```\n" + Answer + "```\n```\ndef f(x): return -x\n```", "f"),
      Answer);
}

TEST(UsageMeterTest, TakesCountsWithAPoint) {
  UsageMeter Meter;
  Meter.read(
      R"({"usage": {"prompt_tokens": 1000.0, "completion_tokens": -5}})");
  EXPECT_EQ(Meter.used().value_or(Usage()).total(), 1000U);
}

TEST(UsageMeterTest, CountsCachedInputOnce) {
  UsageMeter Meter;
  Meter.read("usage: 5");
  Meter.read(R"({"usage": "none")");
  EXPECT_FALSE(Meter.used());
  Meter.read(R"({"usage": {"input_tokens": 100, "cached_input_tokens": 60,
                           "output_tokens": 5}})");
  Meter.read(R"({"type": "step_finish", "part": {"cost": 0.5, "tokens": {
      "input": 1, "output": 2, "reasoning": 3,
      "cache": {"read": 40, "write": 9}}}})");
  Meter.read(R"({"usage": {"prompt_tokens": -4, "completion_tokens": 1}})");
  EXPECT_EQ(printJSON(encode(Meter.used())),
            R"({"cached_tokens":100,"dollars":null,"input_tokens":150,)"
            R"("output_tokens":11,"reasoning_tokens":3})");
}

Attempt attempt(unsigned Round, Verdict Value,
                std::optional<double> Speedup = {}) {
  Attempt Made;
  Made.Round = Round;
  Made.Code = "code";
  Made.Outcome = {Value};
  Made.Speedup = Speedup;
  Made.Used = {90, 10, 0, 0, 0.25};
  Made.Seconds = Made.JudgingSeconds = 1;
  return Made;
}

TEST(CostsTest, FailuresCountTowardsEachSuccess) {
  Attempts All;
  All[{{1, 1}, 0}] = {attempt(0, Verdict::Pass, 2),
                      attempt(1, Verdict::Pass, 8),
                      attempt(2, Verdict::Pass, 4), attempt(3, Verdict::Cheat)};
  All[{{1, 1}, 1}] = {attempt(0, Verdict::Incorrect)};
  All[{{1, 2}, 0}] = {attempt(0, Verdict::Unsafe),
                      attempt(1, Verdict::Pass, 2)};
  All[{{1, 3}, 0}] = {attempt(0, Verdict::Unsafe)};
  All[{{1, 4}, 0}].emplace_back().Ended = Ending::Failed;
  EXPECT_EQ(bestOf(All[{{1, 1}, 0}])->Round, 1U);

  CostReport Made = reportCosts(All, {});
  EXPECT_EQ(std::tuple(Made.Problems, Made.Solved, Made.Tries, Made.Pending),
            std::tuple(3U, 2U, 8U, 1U));
  EXPECT_THAT(Made.SolvedByRound, testing::ElementsAre(1, 2, 2, 2));
  EXPECT_DOUBLE_EQ(Made.PassAt["1"], 0.5);
  EXPECT_DOUBLE_EQ(Made.PassAt["2"], 2.0 / 3);
  EXPECT_DOUBLE_EQ(Made.GeometricMean.value_or(0), 4);
  EXPECT_EQ(printJSON(encode(Made.Each)),
            R"({"dollars":1,"seconds":8,"tokens":400})");
}

TEST(SecretsTest, HidesThePasswordOfAUrl) {
  EXPECT_EQ(withoutSecrets("at http://me:p@ss@host:80/a@b and http://host:80"),
            "at http://me:[secret]@host:80/a@b and http://host:80");
}

} // namespace
} // namespace kassay
