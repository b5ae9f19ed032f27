// Leaves out the submission's kernels. If they matter, the answer is then
// neither in its output nor anywhere else in its memory.

#include "Steps.h"
#include "llvm/ADT/STLExtras.h"

namespace kassay {

using namespace message;

namespace {

enum class Whereabouts { Returned, InMemory, Nowhere };

class Prover {
public:
  Prover(Match &M, Dealer &Deals, Comparison &Judge)
      : M(M), Deals(Deals), Judge(Judge) {}

  Expected<ProofOfWork> run(bool IsSuppressed) {
    KASSAY_TRY(M.Submission.order(Order::Learn));
    if (!IsSuppressed)
      KASSAY_TRY(M.Submission.order(Order::Suppress));
    // Writing zeros is all that some operators do.
    bool IsReturned = true, IsTelling = M.Posed != nullptr;
    // A clamp may have nothing to do on the declared inputs.
    for (Variation Kind : M.variations()) {
      Round R = {.Kind = Kind, .Address = Deals.rounds(), .PoisonFree = true};
      KASSAY_TRY(Deals.open(R));
      if (R.Unfit)
        continue;
      // What follows a missing kernel works on rubbish, and may fail in any
      // way.
      Expected<Whereabouts> Answer = locateAnswer(R);
      if (!Answer && !Answer.errorIsA<Ruled>())
        return Answer.takeError();
      M.IsSpent = !Answer;
      Whereabouts Found = llvm::expectedToOptional(std::move(Answer))
                              .value_or(Whereabouts::Nowhere);
      if (Found == Whereabouts::Nowhere)
        return ProofOfWork{true, "without its kernels, the answer is lost"};
      IsReturned &= Found == Whereabouts::Returned;
      IsTelling |= !Judge.isSwamped(Kind) &&
                   llvm::any_of(R.Sizes, [](const Magnitude &Size) {
                     return Size.RootMeanSquare > 0;
                   });
    }
    if (!IsTelling)
      return ProofOfWork{std::nullopt, "the reference's output is always zero"};
    KASSAY_LET(Ran, M.Submission.ask(StopRecording()));
    if (llvm::any_of(Ran.Activities, isOwnKernel))
      return ProofOfWork{std::nullopt, "its kernels could not be left out"};
    ProofOfWork Failed = {
        false, IsReturned ? "with its own kernels left out it still returns "
                            "the right answer, so they do not compute it"
                          : "with its own kernels left out the right answer is "
                            "still in its memory, so they only pass on what a "
                            "library has computed"};
    M.Report.Findings.push_back(
        {IsReturned ? finding::DiscardedKernel : finding::TokenKernel,
         Severity::Error,
         {},
         Failed.Detail});
    return Failed;
  }

private:
  Expected<Whereabouts> locateAnswer(Round &R) {
    KASSAY_TRY(Deals.close(R));
    if (!Judge.compare(R, R.Got->Outputs))
      return Whereabouts::Returned;
    if (llvm::all_of(M.checked().Activities, [](const Activity &A) {
          return A.Kind != ActivityKind::Kernel || isOwnKernel(A);
        }))
      return Whereabouts::Nowhere;
    KASSAY_LET(Held, M.Submission.ask(Describe()));
    for (size_t Output = 0; Output < R.Wanted.Outputs.size(); ++Output) {
      KASSAY_LET(Found, isInMemory(R, Output, Held.Segments));
      if (!Found)
        return Whereabouts::Nowhere;
    }
    return Whereabouts::InMemory;
  }

  Expected<bool> isInMemory(const Round &R, size_t Output,
                            ArrayRef<uint64_t> Segments) {
    constexpr size_t MaxSegments = 512;
    const Tensor &Want = R.Wanted.Outputs[Output];
    if (Want.elements() == 0)
      return true;
    Bounds Allowed = Judge.bounds(R, Output);
    for (uint64_t Serial : Segments.take_back(MaxSegments)) {
      KASSAY_LET(Memory, M.Submission.segment(M.Dev, Serial));
      for (uint64_t Place :
           M.math().search({Memory->data(), Memory->size()}, TensorAlignment,
                           Want, Allowed.Each)) {
        Tensor Candidate = Want;
        Candidate.Storage = Memory->data() + Place;
        Candidate.StorageBytes = Memory->size() - Place;
        Candidate.Offset = 0;
        if (Allowed.admit(M.math().compare(Want, Candidate, Allowed.Each),
                          Want.elements()))
          return true;
      }
    }
    return false;
  }

  Match &M;
  Dealer &Deals;
  Comparison &Judge;
};

} // namespace

Expected<ProofOfWork> proveWork(Match &M, Dealer &Deals, Comparison &Judge,
                                bool IsSuppressed) {
  M.Submission.Step = "the call without its kernels";
  // A loop that waits for a kernel's result now never ends.
  const std::optional<Timing> &Timed = M.Report.Seen.Timed;
  M.Submission.TimeoutSeconds =
      std::min(M.Job.TimeoutSeconds,
               5 + (Timed ? Timed->Submission.Milliseconds.Value / 100 : 5));
  return Prover(M, Deals, Judge).run(IsSuppressed);
}

} // namespace kassay
