#include "kassay/Bench/Upstream.h"
#include "kassay/Report/Report.h"

namespace kassay {
namespace {

class SolFormat : public Format {
  void print(llvm::raw_ostream &OS, ArrayRef<Result> Results,
             const Invocation &Command) const override {
    for (const Result &R : Results) {
      std::string Traces = asTraces(R);
      OS << Traces;
      // The format has no place for why nothing was judged.
      if (Traces.empty())
        textFormat().print(llvm::errs(), R, Command);
    }
  }
};

} // namespace

const Format &solFormat() {
  static const SolFormat Instance;
  return Instance;
}

} // namespace kassay
