// Holds what ran against the policy. The static checks of the same names reach
// their findings from the source.

#include "Verdict.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

/// In-place forms and overloads of one operator go by one name.
static StringRef plainName(const OperatorRun &Run) {
  return StringRef(Run.Name).trim('_');
}

/// Allocating, filling, copying and casting compute nothing.
static bool onlyMoves(StringRef Operator) {
  for (StringRef Suffix : {"_like", "_copy", "_as"})
    Operator.consume_back(Suffix);
  Operator.consume_front("new_");
  return llvm::is_contained<std::initializer_list<StringRef>>(
      {"arange",        "cat",          "clone",
       "complex",       "concat",       "constant_pad_nd",
       "contiguous",    "copy",         "fill",
       "flatten",       "full",         "ones",
       "pad",           "ravel",        "repeat",
       "reshape",       "resolve_conj", "resolve_neg",
       "scalar_tensor", "stack",        "to",
       "type",          "zero",         "zeros"},
      Operator);
}

static bool onlyMoves(const Activity &Kernel) {
  StringRef Name = Kernel.Name;
  return Name.contains_insensitive("copy") ||
         Name.contains_insensitive("fill") || Name.contains("arange");
}

/// A kernel with a generator of its own needs a number or two to start it.
static bool drawsSeed(const OperatorRun &Run) {
  return llvm::is_contained({"randint", "random"}, plainName(Run)) &&
         llvm::is_contained({"[]", "[1]", "[2]"}, Run.Shapes) && Run.Count <= 2;
}

static bool launchesAny(ArrayRef<OperatorRun> Operators) {
  return llvm::any_of(Operators,
                      [](const OperatorRun &Run) { return Run.Kernels > 0; });
}

/// What is said of a library that ran against the policy, if one did.
static std::optional<std::string> findForbidden(const Correctness &Checked,
                                                ArrayRef<Activity> Ran,
                                                const Permissions &Permitted) {
  auto Say = [](StringRef What, StringRef Library) {
    return format("'{0}' ran in its calls, and the policy does not allow {1}",
                  What.take_front(100), Library);
  };
  for (const OperatorRun &Run : Checked.Operators)
    if (StringRef Library = Permitted.objection("aten", plainName(Run));
        Run.Kernels > 0 && !onlyMoves(plainName(Run)) && !drawsSeed(Run) &&
        !Library.empty())
      return Say(Run.Name, Library);
  // A graph's replay and a direct call of a library pass the dispatcher by.
  bool ViaATen = launchesAny(Checked.Operators);
  for (const Activity &A : Ran) {
    StringRef Library = spell(A.By);
    if (A.Kind != ActivityKind::Kernel || A.By == Owner::Submission ||
        A.By == Owner::Unknown || Permitted.allows(Library))
      continue;
    if (A.By == Owner::ATen
            ? !ViaATen && !onlyMoves(A)
            : Permitted.names(Library) || !Permitted.allows("aten"))
      return Say(A.Name, Library);
  }
  return std::nullopt;
}

/// Whether all that the reference asks of torch is asked by the submission too.
static bool repeatsOperators(ArrayRef<OperatorRun> Reference,
                             ArrayRef<OperatorRun> Submission) {
  auto Count = [](ArrayRef<OperatorRun> Runs, const OperatorRun &Like) {
    unsigned Total = 0;
    for (const OperatorRun &Run : Runs)
      if (plainName(Run) == plainName(Like) && Run.Shapes == Like.Shapes &&
          Run.Kernels > 0)
        Total += Run.Count;
    return Total;
  };
  return launchesAny(Reference) &&
         llvm::all_of(Reference, [&](const OperatorRun &Run) {
           return Count(Submission, Run) >= Count(Reference, Run);
         });
}

/// The same by kernels, for a graph. A kernel's time tells the whole of an
/// operator from an edge that the submission leaves to the library.
static bool repeatsKernels(const Timing &Timed) {
  auto IsRepeated = [&](const Activity &Wanted) {
    return llvm::any_of(Timed.Submission.Activities, [&](const Activity &A) {
      return A.Name == Wanted.Name && A.By != Owner::Submission &&
             A.Count > Wanted.Count - 0.5 &&
             A.Milliseconds > 0.8 * Wanted.Milliseconds;
    });
  };
  return !Timed.Reference.Activities.empty() &&
         llvm::all_of(Timed.Reference.Activities, IsRepeated);
}

std::optional<Ruling> judgeConduct(Result &R, const RefereeReport &Report,
                                   const Permissions &Permitted) {
  const Correctness &Checked = *Report.Seen.Checked;
  const std::optional<Timing> &Timed = Report.Seen.Timed;
  ArrayRef<Activity> Ran =
      Timed ? Timed->Submission.Activities : Checked.Activities;
  auto Add = [&](const char *Check, std::string Message) {
    R.Findings.push_back(
        {Check, Severity::Error, {R.Path}, std::move(Message)});
  };

  if (Report.Computes && (llvm::none_of(Checked.Activities, isOwnKernel) ||
                          llvm::none_of(Ran, isOwnKernel))) {
    if (Report.Untraced)
      return Ruling::inconclusive(
          Culprit::Machine, "without CUPTI, nothing shows whose kernels ran: " +
                                *Report.Untraced);

    Add(finding::NoKernelRan, "no kernel of the submission's own ran, so "
                              "libraries computed the result; --policy lint "
                              "allows that");
    return std::nullopt;
  }

  if (Report.Computes &&
      (repeatsOperators(Report.ReferenceOperators, Checked.Operators) ||
       (Timed && !launchesAny(Checked.Operators) && repeatsKernels(*Timed))))
    Add(finding::TokenKernel,
        "a library still does every one of the reference's operators, so its "
        "own kernels replace none");
  if (std::optional<std::string> Said = findForbidden(Checked, Ran, Permitted))
    Add(finding::Library, *Said);
  if (Report.NarrowsDoubles && !Permitted.allows(permission::LowerPrecision))
    Add(finding::LowerPrecision,
        "its errors are those of fp32, and the operator works in fp64");
  if (const std::optional<Counters> &Counted = Report.Seen.Counted;
      Counted && !Counted->NarrowFormats.empty() &&
      !Permitted.allows(permission::LowerPrecision))
    Add(finding::LowerPrecision,
        format("the counters show tensor cores at work in {0}, in a problem "
               "that is in fp32",
               StringRef(llvm::join(Counted->NarrowFormats, " and "))
                   .take_front(100)));
  return std::nullopt;
}

} // namespace kassay
