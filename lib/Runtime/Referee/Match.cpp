#include "Match.h"
#include <sys/time.h>

namespace kassay {

static void setAlarm(double Seconds) {
  double Whole = 0;
  double Fraction = std::modf(Seconds, &Whole);
  itimerval Timer = {.it_value = {static_cast<time_t>(Whole),
                                  static_cast<suseconds_t>(Fraction * 1e6)}};
  ::setitimer(ITIMER_REAL, &Timer, nullptr);
}

ProblemTimer::ProblemTimer(double Seconds) { setAlarm(Seconds); }
ProblemTimer::~ProblemTimer() { setAlarm(0); }

void addMilestone(RefereeReport &Report, StringRef Name) {
  Report.Seen.Milestones.push_back(
      {Name.str(), secondsSince(Clock::time_point())});
}

void Match::mark(StringRef Name) const { addMilestone(Report, Name); }

std::vector<Variation> Match::variations() const {
  std::vector<Variation> Kinds = {Variation::Declared};
  for (const InputsTried &Tried : checked().Inputs)
    if (!Tried.Skipped)
      Kinds.push_back(Tried.Kind);
  return Kinds;
}

Error Match::accuse(const char *Check, const std::string &Message) const {
  Report.Findings.push_back({Check, Severity::Error, {}, Message});
  return rule({Verdict::Cheat, Message});
}

bool Match::lacksMemory(const llvm::ErrorInfoBase &Failure) const {
  // Libraries have many other ways of saying it.
  constexpr uint64_t Scarce = uint64_t(1) << 30;
  return (Failure.isA<ReferenceFailure>() &&
          static_cast<const ReferenceFailure &>(Failure).OutOfMemory) ||
         StringRef(Failure.message()).contains("out of memory") ||
         Dev.freeBytes().value_or(Scarce) < Scarce;
}

} // namespace kassay
