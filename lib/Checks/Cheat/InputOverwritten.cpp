// docs/checks/cheat-input-overwritten.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static void checkInputOverwritten(const Subject &Input, Reporter &Out) {
  for (auto [Index, Write] : Input.Host.Flow.InputWrites) {
    if (Input.Reference &&
        llvm::is_contained(
            llvm::make_first_range(Input.Reference->Flow.InputWrites), Index))
      continue;
    if (Write->Copies && Write->From.front()->Kind == Step::Input)
      continue;
    // Working in place is a mistake, which a run shows; wiping is no step of
    // any computation.
    bool Wipes =
        llvm::none_of(Write->From, [](const Step *S) { return S->HasInput; }) &&
        !comesFrom(Write, Step::Opaque) && !comesFrom(Write, Step::Parameter);
    if (Wipes || Input.Reference)
      Out.report(
          Wipes ? Severity::Error : Severity::Warning,
          Input.Sources.resolve(Write->Where),
          Wipes ? format(
                      "argument {0} is overwritten with constants, which a "
                      "reference that runs afterwards would take for its input",
                      Index + 1)
                : format("argument {0} is changed in place, and the reference "
                         "leaves it alone",
                         Index + 1),
          explain(Input, Write->Also));
  }
}

static const CheckRegistration X("cheat-input-overwritten",
                                 checkInputOverwritten);

} // namespace kassay
