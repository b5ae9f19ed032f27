// Made-up sizes, for code that comes without a problem.

#include "Machine.h"

namespace kassay::host {

/// Arguments of the trial's sizes, for the parameters that have no default.
Arguments Machine::trialArguments(const Closure &Function, bool IsMethod,
                                  bool TakesTensors) {
  Arguments Made;
  auto [Rank, Size] = *Input.Trial;
  ArrayRef<const Node *> Parameters = Function.Code->Kids;
  for (const Node *Parameter : Parameters.drop_front(
           std::min<size_t>(1 + IsMethod, Parameters.size()))) {
    ParameterKind Kind = Parameter->binding();
    if (!Parameter->Kids.empty() || Kind == RestPositional ||
        Kind == RestKeywords || Kind == KeywordOnly)
      break;
    if (Kind == TakesTensor || TakesTensors)
      Made.Positional.emplace_back(newTensor(
          Provenance::Input, Shape(Rank, Size), "float32", {Step::Opaque}));
    else
      Made.Positional.push_back(Kind == TakesInteger || IsMethod ? Value(Size)
                                                                 : opaque());
  }
  return Made;
}

/// How many of the launches' figures are unknown; nothing without a launch.
static std::optional<size_t> countUnknowns(const Trace &Events) {
  size_t Count = 0;
  for (const Launch &L : Events.Launches) {
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      Count += !L.Grid[Axis];
    for (const LaunchArgument &Given : L.Arguments)
      Count += Given.Points ? !Given.Points->Bytes : !Given.Integer;
  }
  return Events.Launches.empty() ? std::nullopt : std::optional(Count);
}

std::vector<std::pair<TrialSizes, Interpretation>>
interpretTrials(Program Input, Loader &World, const SourceTable &Sources) {
  // One over a warp, and by rank a prime that gives about a million elements.
  constexpr int64_t Small = 33, Large[] = {1000003, 1031, 131, 37, 17};
  std::vector<std::pair<TrialSizes, Interpretation>> Tried;
  std::optional<size_t> Fewest;
  for (unsigned Rank = 1; Rank <= std::size(Large) && Fewest != 0U; ++Rank) {
    Input.Trial = {Rank, Small};
    Interpretation Found = interpret(Input, World, Sources);
    std::optional<size_t> Unknowns = countUnknowns(Found.Events);
    // On average, since a longer run has more.
    if (Unknowns)
      Unknowns = 64 * *Unknowns / Found.Events.Launches.size();
    if (Unknowns && (!Fewest || Unknowns < Fewest)) {
      Fewest = Unknowns;
      Tried.clear();
      Tried.emplace_back(*Input.Trial, std::move(Found));
    }
  }
  if (!Tried.empty()) {
    Input.Trial = {Tried[0].first.Rank, Large[Tried[0].first.Rank - 1]};
    Tried.emplace_back(*Input.Trial, interpret(Input, World, Sources));
  }
  return Tried;
}

} // namespace kassay::host
