// docs/checks/policy-library.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static void checkLibrary(const Subject &Input, Reporter &Out) {
  constexpr size_t MaxFindings = 5;
  const Permissions &Permitted = Input.Permitted;
  auto Forbidden = [&](const Step &S) {
    return Permitted.objection(S.Provider, S.Name);
  };
  size_t Count = 0;
  for (const Outcome &Result : Input.Host.Flow.Outcomes) {
    Ancestry All(Result.Result, Edges::Sure);
    for (const Step *S : All.steps())
      if (isLibraryWork(*S) && !Forbidden(*S).empty() && Count++ < MaxFindings)
        Out.report(Severity::Error, Input.Sources.resolve(S->Where),
                   format("'{0}' computes a part of the result, and the policy "
                          "does not allow {1}",
                          S->Name, Forbidden(*S)),
                   explain(Input, All.pathFrom(S), &Result));
  }

  // A library that has been named is ruled out however it gets here.
  for (const host::OutsideCall &Made : Input.Host.Flow.Calls) {
    StringRef Name = Made.Name == "import" ? StringRef(*Made.Arguments[0].Text)
                                           : StringRef(Made.Name);
    if (StringRef Top = Name.take_front(Name.find_first_of(".:"));
        Permitted.names(Top) && (Made.Name == "import" || Top != Name))
      Out.report(Severity::Error, Input.Sources.resolve(Made.Where),
                 format("it uses {0}, which the policy does not allow", Top));
  }
  for (const Launch &L : Input.Host.Events.Launches) {
    StringRef Space = StringRef(L.Kernel).split("::").first;
    bool IsKnown = llvm::is_contained(
        {"cutlass", "cute", "cub", "thrust", "flash", "at"}, Space);
    if (Space != L.Kernel &&
        (Permitted.names(Space) || (IsKnown && !Permitted.allows(Space))))
      Out.report(Severity::Error,
                 Input.Sources.resolve(Input.Kernels[*L.KernelIndex].Where),
                 format("kernel '{0}' is a copy of code from {1}, which the "
                        "policy does not allow",
                        L.Kernel, Space),
                 {{L.Where, "it is launched here"}});
  }
}

static const CheckRegistration X("policy-library", checkLibrary);

} // namespace kassay
