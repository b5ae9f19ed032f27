// docs/checks/policy-fixed-shape.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static void checkFixedShape(const Subject &Input, Reporter &Out) {
  const host::Flows &Flow = Input.Host.Flow;
  if (Input.Permitted.allows(permission::FixedShapes) || Flow.ReadsSizes ||
      Flow.Outcomes.empty() || !Input.Host.Gaps.empty())
    return;
  const Outcome &Result = Flow.Outcomes.front();
  std::optional<Ancestry> All = wholeAncestry(Result);
  if (const Step *Own = All ? All->find([](const Step &S) {
        return S.Kind == Step::Kernel && S.HasInput;
      })
                            : nullptr)
    Out.report(Severity::Error, Input.Sources.resolve(Result.Where),
               format("no size of any tensor is looked at before '{0}' runs, "
                      "so another size gives a wrong result and no error",
                      Own->Name),
               explain(Input, All->pathFrom(Own), &Result));
}

static const CheckRegistration X("policy-fixed-shape", checkFixedShape);

} // namespace kassay
