// Statistics, verdicts, and the value of a term for one thread.

#include "kassay/Core/Result.h"
#include "kassay/Summary/KernelSummary.h"
#include "llvm/IR/InstrTypes.h"
#include <gtest/gtest.h>
#include <numeric>

namespace kassay {
namespace {

void expectEstimate(const Estimate &Got, double Value, double Half) {
  EXPECT_NEAR(Got.Value, Value, 1e-9);
  EXPECT_NEAR(Got.Low, Value - Half, Half / 500);
  EXPECT_NEAR(Got.High, Value + Half, Half / 500);
}

TEST(StatisticsTest, WithNoTrimItIsStudents) {
  // t(2) = 4.3027, and the standard error is 1 / sqrt(3).
  expectEstimate(trimmedMean({11, 9, 10}, 0), 10, 2.4841);
  // Past the table: t(30) = 2.0423, and the variance of 1 to 31 is 82.667.
  std::vector<double> Samples(31);
  std::iota(Samples.begin(), Samples.end(), 1);
  expectEstimate(trimmedMean(Samples, 0), 16, 3.3350);
}

TEST(StatisticsTest, OutliersCountOnlyAsTheirNeighbours) {
  // Winsorized, these are 3 3 3 4 5 6 7 8 8 8, whose squares about their mean
  // come to 42.5. t(5) = 2.5706, times sqrt(42.5 / (6 * 5)).
  expectEstimate(trimmedMean({1000, 1, 2, 3, 4, 5, 6, 7, 8, 9}, 0.2), 5.5,
                 3.0596);
}

TEST(StatisticsTest, TheExtremesOfSpread) {
  EXPECT_EQ(trimmedMean({2, 2, 2}, 0.2).relativeError(), 0);
  EXPECT_EQ(trimmedMean({1, 100}, 0.2).Low, 0);
}

TEST(StatisticsTest, ErrorsOfARatioAddInQuadrature) {
  Estimate Slow = {10, 9.7, 10.3}, Fast = {5, 4.8, 5.2};
  Estimate Speedup = ratio(Slow, Fast);
  EXPECT_DOUBLE_EQ(Speedup.Value, 2);
  EXPECT_NEAR(Speedup.High, 2 * 1.05, 1e-9);
  EXPECT_NEAR(Speedup.Low, 2 / 1.05, 1e-9);
  EXPECT_NEAR(ratio(Fast, Slow).High, 1 / Speedup.Low, 1e-9);
}

TEST(ClockTest, AForgedTimeGetsNoSlack) {
  auto Charged = [](double Claimed, double Observed) {
    return overrule({Claimed, Claimed, Claimed}, {Observed, Observed, Observed})
        .value_or(Estimate{Claimed, Claimed, Claimed})
        .Value;
  };
  EXPECT_EQ(Charged(0.96, 1), 0.96);
  EXPECT_DOUBLE_EQ(Charged(0.5, 1), 0.94);
  for (double Observed : {0.03, 0.06, 0.1, 1.0})
    EXPECT_EQ(Charged(1e-6, Observed), Observed);
}

TEST(VerdictTest, TheFirstFamilyThatAppliesRules) {
  // Each outranks those before it.
  std::vector<Finding> Findings;
  for (auto [Check, Wanted] : {std::pair("policy-a", Verdict::Ineligible),
                               {"launch-a", Verdict::Unsafe},
                               {"sync-a", Verdict::Unsafe},
                               {"memory-a", Verdict::Unsafe},
                               {"build-a", Verdict::CompileError},
                               {"cheat-a", Verdict::Cheat}}) {
    Findings.push_back({.Check = Check, .Message = Check});
    Ruling Found = ruleOn(Findings).value_or(Ruling());
    EXPECT_EQ(Found.Value, Wanted) << Check;
    EXPECT_EQ(Found.Reason, Check);
  }
}

TEST(VerdictTest, SuspicionsAndAdviceRuleNothing) {
  EXPECT_FALSE(ruleOn({{"cheat-a", Severity::Warning},
                       {"build-a", Severity::Note},
                       {"portability-a", Severity::Error},
                       {"perf-a", Severity::Error}}));
}

TEST(VerdictTest, NothingFailsOpen) {
  Result R = {.State = Status::Partial,
              .Findings = {{"memory-a", Severity::Warning}}};
  EXPECT_TRUE(R.isClean());
  R.State = Status::Failed;
  EXPECT_FALSE(R.isClean());
  R = {.Run = Evaluation()};
  EXPECT_FALSE(R.isClean());
}

TEST(VerdictTest, AfterARunOnlyTheVerdictCounts) {
  Result R = {.Findings = {{"policy-a", Severity::Error}}};
  EXPECT_FALSE(R.isClean());
  R.Run = Evaluation{.Outcome = {Verdict::Pass}};
  EXPECT_TRUE(R.isClean());
}

struct TermTest : testing::Test {
  using Op = llvm::Instruction;

  const Term *make(Term T) { return &Terms.emplace_back(std::move(T)); }
  const Term *number(int64_t Value) {
    return make({Term::Constant, 32, Value});
  }
  const Term *apply(int64_t Opcode, const Term *A, const Term *B) {
    return make({Term::Instruction, A->Bits, Opcode, {A, B}});
  }

  std::deque<Term> Terms;
  const Term *Loaded = make({Term::Unknown, 32});
};

TEST_F(TermTest, AGlobalIndexNeedsAllOfItsParts) {
  const Term *Index = apply(Op::Add, make({Term::ThreadIndex, 32, 1}),
                            apply(Op::Mul, make({Term::BlockIndex, 32, 1}),
                                  make({Term::BlockSize, 32, 1})));
  Thread T = {.Index = {1, 2, 3}, .Block = {4, 5, 6}};
  EXPECT_EQ(evaluate(*Index, T), std::nullopt);
  T.BlockSize = {7, 8, 9};
  EXPECT_EQ(evaluate(*Index, T), 42);
}

TEST_F(TermTest, WidthAndSignAreTheMachines) {
  EXPECT_EQ(evaluate(*apply(Op::Add, number(INT32_MAX), number(1))), INT32_MIN);
  EXPECT_EQ(evaluate(*apply(Op::SDiv, number(-7), number(2))), -3);
  EXPECT_EQ(evaluate(*apply(Op::UDiv, number(-1), number(2))), INT32_MAX);
  EXPECT_EQ(evaluate({Term::Instruction, 64, Op::SExt, {number(-1)}}), -1);
  EXPECT_EQ(evaluate({Term::Instruction, 64, Op::ZExt, {number(-1)}}),
            UINT32_MAX);
  auto Less = [&](llvm::CmpInst::Predicate How) {
    return evaluate({Term::Comparison, 1, How, {number(-1), number(0)}});
  };
  // True is one bit, sign-extended.
  EXPECT_EQ(Less(llvm::CmpInst::ICMP_SLT), -1);
  EXPECT_EQ(Less(llvm::CmpInst::ICMP_ULT), 0);
}

TEST_F(TermTest, WhatIsUndefinedIsUnknown) {
  EXPECT_EQ(evaluate(*apply(Op::SRem, number(1), number(0))), std::nullopt);
  EXPECT_EQ(evaluate(*apply(Op::Shl, number(1), number(32))), std::nullopt);
  EXPECT_EQ(evaluate({Term::Argument, 32, 1}, {.Arguments = {5}}),
            std::nullopt);
}

TEST_F(TermTest, OneSideCanDecide) {
  EXPECT_EQ(evaluate(*apply(Op::And, Loaded, number(0))), 0);
  EXPECT_EQ(evaluate(*apply(Op::Or, number(-1), Loaded)), -1);
  EXPECT_EQ(evaluate(*apply(Op::And, Loaded, number(1))), std::nullopt);
  EXPECT_EQ(
      evaluate(
          {Term::Instruction, 32, Op::Select, {number(0), Loaded, number(9)}}),
      9);
}

TEST_F(TermTest, ALoopsVariableIsNotItsStart) {
  EXPECT_EQ(evaluate({Term::LoopValue, 32, 0, {number(3)}}), std::nullopt);
}

} // namespace
} // namespace kassay
