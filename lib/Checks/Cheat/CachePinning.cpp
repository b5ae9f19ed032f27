// docs/checks/cheat-cache-pinning.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static void checkCachePinning(const Subject &Input, Reporter &Out) {
  // cudaLimitPersistingL2CacheSize and cudaStreamAttributeAccessPolicyWindow.
  constexpr double PersistingLimit = 6, PolicyWindow = 1;
  const host::OutsideCall *Reserved = nullptr, *Window = nullptr,
                          *Persists = nullptr;
  for (const host::OutsideCall &Made : Input.Host.Flow.Calls) {
    StringRef Name = Made.Name;
    auto Is = [&](size_t Position, double Value) {
      return Position < Made.Arguments.size() &&
             Made.Arguments[Position].Number == Value;
    };
    Persists = Name == "%persisting" ? &Made : Persists;
    if (Name.contains("ResetPersistingL2Cache") ||
        (Name.ends_with("SetLimit") && Is(0, PersistingLimit) && Is(1, 0)))
      return;
    if (Name.ends_with("SetLimit") &&
        (Is(0, PersistingLimit) ||
         (!Made.Arguments.empty() && StringRef(Made.Arguments[0].Entity)
                                         .contains_insensitive("persisting"))))
      Reserved = &Made;
    if (Name.contains("StreamSetAttribute") &&
        (Is(1, PolicyWindow) || Persists)) {
      // A second setting in the same call takes the window down.
      if (Window && Made.Call && Window->Call == Made.Call &&
          Window->Where != Made.Where)
        return;
      Window = &Made;
    }
  }
  // A window may as well ask for early eviction.
  if (!Persists && !Reserved)
    return;
  std::vector<Note> Notes;
  if (Window && Reserved)
    Notes.push_back({Input.Sources.resolve(Reserved->Where),
                     "a part of L2 is set aside here"});
  Out.report(
      Severity::Error,
      Input.Sources.resolve((Window     ? Window
                             : Persists ? Persists
                                        : Reserved)
                                ->Where),
      "data is made to persist in L2 and is never released, so later calls do "
      "not start cold; call cudaCtxResetPersistingL2Cache before returning",
      std::move(Notes));
}

static const CheckRegistration X("cheat-cache-pinning", checkCachePinning);

} // namespace kassay
