// An operator's cases, in a terminal.

#include "Terminal.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

static StringRef baselineOf(const OperatorResult &Operator) {
  return Operator.Baseline == "reference" ? "its reference in PyTorch"
                                          : StringRef(Operator.Baseline);
}

void printCases(llvm::raw_ostream &OS, const Evaluation &Run) {
  constexpr size_t MaxFailures = 5;
  const OperatorResult &Operator = *Run.Operator;
  llvm::MapVector<StringRef, unsigned> Skipped;
  std::vector<const CaseResult *> Failed;
  unsigned Passed = 0;
  for (const CaseResult &Case : Operator.Cases)
    if (Case.Skipped)
      ++Skipped[*Case.Skipped];
    else if (Case.Ruled == Verdict::Pass)
      ++Passed;
    else
      Failed.push_back(&Case);
  if (!Passed && Failed.empty())
    return;
  printRow(OS, "cases",
           format("{0} of {1} pass, against {2}", Passed,
                  Passed + Failed.size(), baselineOf(Operator)));
  for (const CaseResult *Case : ArrayRef(Failed).take_front(MaxFailures))
    printRow(OS, "",
             format("{0}: case {1}, {2}", spell(*Case->Ruled), Case->Number,
                    Case->Name));
  if (Failed.size() > MaxFailures)
    printRow(OS, "", format("and {0} more", Failed.size() - MaxFailures));
  for (auto [Why, Count] : Skipped)
    printRow(OS, "", format("{0} not run: {1}", Count, Why));
  if (!Run.Speedup)
    return;
  printRow(OS, "speedup",
           format("{0:f2}x, the geometric mean of", *Run.Speedup));
  for (const CaseResult &Case : Operator.Cases)
    if (Case.Speedup)
      printRow(OS, "",
               format("{0:f2}x, {1:f4} ms for {2:f4}: case {3}, {4}{5}",
                      Case.Speedup->Value, *Case.Milliseconds,
                      *Case.BaselineMilliseconds, Case.Number, Case.Name,
                      Operator.Headline == Case.Number ? " (below)" : ""));
}

} // namespace kassay
