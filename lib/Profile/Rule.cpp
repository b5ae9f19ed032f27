#include "Rule.h"

namespace kassay {

static const RuleRegistration *LastRule = nullptr;

RuleRegistration::RuleRegistration(llvm::StringLiteral Name,
                                   void (*OfKernel)(const KernelFacts &,
                                                    Adviser &)) noexcept
    : Name(Name), OfKernel(OfKernel), Next(std::exchange(LastRule, this)) {}

RuleRegistration::RuleRegistration(llvm::StringLiteral Name,
                                   void (*OfCall)(const CallFacts &,
                                                  Adviser &)) noexcept
    : Name(Name), OfCall(OfCall), Next(std::exchange(LastRule, this)) {}

static const KernelResult *findKernel(const Result &R, StringRef Name) {
  auto Found = llvm::find_if(R.Kernels, [&](const KernelResult &K) {
    return bareName(K.Name) == bareName(Name);
  });
  return Found == R.Kernels.end() ? nullptr : &*Found;
}

Location CallFacts::definitionOf(StringRef Kernel) const {
  const KernelResult *Found = findKernel(R, Kernel);
  return Found ? Found->Where : Location{R.Path};
}

Location CallFacts::launchOf(StringRef Kernel) const {
  const KernelResult *Found = findKernel(R, Kernel);
  return Found && !Found->Launches.empty() ? Found->Launches.front().Where
                                           : definitionOf(Kernel);
}

KernelFacts::KernelFacts(const CallFacts &Call, const KernelProfile &K)
    : Call(Call), K(K), Name(bareName(K.Name)) {
  for (const LineProfile &Line : Call.P.Submission.Lines)
    if (Line.Kernel == K.Name)
      Lines.push_back(&Line);
  for (const WarpPattern &Seen : Call.P.Patterns)
    if (bareName(Seen.Kernel) == Name)
      Patterns.push_back(&Seen);
  double Whole = 0;
  for (const KernelProfile &Other : Call.P.Submission.Kernels)
    Whole += Other.Name == K.Name ? Other.Milliseconds : 0;
  if (Whole > 0)
    PartOfLines = K.Milliseconds / Whole;
}

std::optional<double> KernelFacts::load() const {
  if (!has("dram_percent") && !has("memory_percent"))
    return std::nullopt;
  return std::max({share("compute"), share("memory"), share("dram"),
                   share("issue"), share("tensor")});
}

double KernelFacts::memoryShare() const {
  double Waiting = share("stall_long_scoreboard") + share("stall_lg_throttle") +
                   share("stall_drain");
  return std::min(std::max(share("memory") / Attainable, Waiting), 1.0);
}

double KernelFacts::total(const std::string &Count) const {
  double Total = 0;
  for (const LineProfile *Line : Lines)
    Total += countOf(*Line, Count);
  return Total;
}

double samplesOf(const LineProfile &Line) {
  return llvm::sum_of(llvm::make_second_range(Line.Samples));
}

static bool isOnLine(const Location &A, const Location &B) {
  return A.Line == B.Line && A.Path == B.Path;
}

double KernelFacts::shareOfSamples(const Location &Where) const {
  double Here = 0, All = 0;
  for (const LineProfile *Line : Lines) {
    All += samplesOf(*Line);
    Here += isOnLine(Line->Where, Where) ? samplesOf(*Line) : 0;
  }
  return All > 0 ? Here / All : 0;
}

const LineProfile *KernelFacts::lineWithMost(
    llvm::function_ref<double(const LineProfile &)> Score) const {
  const LineProfile *Best = nullptr;
  for (const LineProfile *Line : Lines)
    if (Score(*Line) > (Best ? Score(*Best) : 0))
      Best = Line;
  return Best;
}

const WarpPattern *
KernelFacts::worstPattern(llvm::function_ref<bool(const WarpPattern &)> Accept,
                          const Location *On) const {
  const WarpPattern *Worst = nullptr;
  for (const WarpPattern *Seen : Patterns)
    if (Accept(*Seen) && (!On || isOnLine(Seen->Where, *On)) &&
        (!Worst || Seen->isWorseThan(*Worst)))
      Worst = Seen;
  return Worst;
}

void Adviser::advise(Location Where, std::optional<double> Saving,
                     std::string Message, StringRef Remedy,
                     std::vector<Note> Evidence) {
  if (Saving)
    Saving = *Saving > 0 ? std::min(*Saving, MaxSaving) : 0;
  // One kernel may be launched in several shapes.
  for (Advice &Known : Into)
    if (Known.Check == Check && Known.Kernel == Kernel &&
        Known.Where == Where) {
      if (Saving)
        Known.SavedMilliseconds = Known.SavedMilliseconds.value_or(0) + *Saving;
      return;
    }
  Evidence.push_back({Where, Remedy.str()});
  Into.push_back({{Check.str(), Severity::Note, std::move(Where),
                   std::move(Message), std::move(Evidence)},
                  Kernel.str(),
                  Saving});
}

/// Weighs each saving against the whole call, and drops those too small to
/// show.
static void rank(std::vector<Advice> &All, const CallFacts &Call) {
  constexpr double Noticeable = 1.02, Marked = 1.1, MaxGain = 100;
  double Least =
      std::max(Call.Milliseconds / MaxGain,
               Call.P.Least ? Call.P.Least->Milliseconds.value_or(0) : 0);
  // What beats the floor does less than the reference, and has a lower one.
  double Room = Call.Milliseconds -
                (Least < Call.Milliseconds ? Least : Call.Milliseconds / 2);
  llvm::stable_sort(All, [](const Advice &A, const Advice &B) {
    return std::tie(B.SavedMilliseconds, A.Where.Line, A.Check) <
           std::tie(A.SavedMilliseconds, B.Where.Line, B.Check);
  });
  for (Advice &Each : All) {
    if (!Each.SavedMilliseconds)
      continue;
    Each.SavedMilliseconds = std::min(*Each.SavedMilliseconds, Room);
    Each.Gain =
        Call.Milliseconds / (Call.Milliseconds - *Each.SavedMilliseconds);
    Each.Level = Each.Gain >= Marked ? Severity::Warning : Severity::Note;
    Each.Message += format(Each.Gain >= 2 ? "; up to {0:f1}x faster without it"
                                          : "; up to {0:f2}x faster without it",
                           *Each.Gain);
  }
  std::erase_if(All, [&](const Advice &Each) {
    return Each.SavedMilliseconds && !(Each.Gain >= Noticeable);
  });
}

std::string describeSpacing(const WarpPattern &Seen) {
  if (Seen.DependsOnData)
    return format(": data decide where in '{0}' each thread goes", Seen.Array);
  if (Seen.Stride.value_or(0) == 0)
    return "";
  return format(": neighbouring threads are {0} bytes apart in '{1}'",
                std::abs(*Seen.Stride), Seen.Array);
}

std::vector<Advice> advise(const Result &R) {
  const Evaluation &Run = *R.Run;
  CallFacts Call = {R, *Run.Seen.Profiled, Run.Device};
  if (Run.Seen.Timed && Run.Device.isCuda())
    Call.Milliseconds = Run.Seen.Timed->Submission.Milliseconds.Value;
  std::vector<KernelProfile> Own = Call.P.Submission.Kernels;
  if (Own.empty())
    for (const KernelResult &K : R.Kernels)
      Own.push_back({K.Name, Owner::Submission});
  std::erase_if(
      Own, [](const KernelProfile &K) { return K.By != Owner::Submission; });

  std::vector<Advice> All;
  for (const KernelProfile &K : Own) {
    KernelFacts Facts(Call, K);
    double Room =
        std::max(K.Milliseconds - K.Launches * LaunchMilliseconds, 0.0);
    for (const RuleRegistration *Rule = LastRule; Rule; Rule = Rule->Next)
      if (Adviser Out(Rule->Name, Facts.Name, Room, All); Rule->OfKernel)
        Rule->OfKernel(Facts, Out);
  }
  for (const RuleRegistration *Rule = LastRule; Rule; Rule = Rule->Next)
    if (Adviser Out(Rule->Name, "", Call.Milliseconds, All);
        Rule->OfCall && Call.Milliseconds > 0)
      Rule->OfCall(Call, Out);
  rank(All, Call);
  return All;
}

} // namespace kassay
