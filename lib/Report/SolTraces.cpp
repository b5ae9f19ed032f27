#include "kassay/Bench/Upstream.h"
#include "kassay/Report/Report.h"

namespace kassay {
namespace {

class SolFormat : public Format {
  void print(llvm::raw_ostream &OS, ArrayRef<Result> Results,
             const Invocation &) const override {
    for (const Result &R : Results)
      OS << asTraces(R);
  }
};

} // namespace

const Format &solFormat() {
  static const SolFormat Instance;
  return Instance;
}

} // namespace kassay
