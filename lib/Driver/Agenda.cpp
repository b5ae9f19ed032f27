#include "Agenda.h"
#include "Numbers.h"
#include "kassay/Bench/Attempts.h"
#include "kassay/Core/Source.h"
#include "llvm/Support/FileSystem.h"

namespace kassay {

static std::string mirrorOf(const OperatorSpec &Operator) {
  // A string in JSON is one in Python too.
  std::string Text = format("from kassay.operators import mirror\n\n"
                            "_own = mirror.functions({0}, {1}, tables={2})\n",
                            encode(Operator.Path), encode(Operator.Name),
                            Operator.HasTables ? "True" : "False");
  for (const OperatorFunction &Each : Operator.Functions)
    Text += format("{0} = _own.get(\"{0}\")\n", Each.Name);
  return Text;
}

Error Agenda::findReferences() {
  KASSAY_LET(Made, TemporaryDirectory::create());
  KASSAY_LET(Folder, Mirrors.emplace(std::move(Made)).makeChild("references"));
  for (const auto &[Id, Problem] : Known) {
    std::string &File = Files[{Id}] = Problem.Path;
    if (!Problem.Operator || !Problem.IsChosen)
      continue;
    File = joinPath(Folder, Problem.Name + ".py");
    KASSAY_TRY(writeFile(File, mirrorOf(*Problem.Operator)));
  }
  return Error::success();
}

Error Agenda::findFiles() {
  if (Request.References)
    return findReferences();
  const ProblemId &First = Known.begin()->first;
  KASSAY_TRY((First.Operator ? findOperatorSamples : findSamples)(Request.Run)
                 .moveInto(Files));
  if (Files.empty())
    return fail("{0} has no files such as {1}", Request.Run,
                sampleName({First}));
  return Error::success();
}

void Agenda::noteMisspelling(StringRef Name, StringRef File) const {
  for (const auto &[Id, Problem] : Known)
    if (Problem.IsChosen && Name.edit_distance_insensitive(*Id.Operator) <= 1 &&
        llvm::none_of(llvm::make_first_range(Files), [&](const ProblemId &Has) {
          return Has.Operator == Id.Operator;
        }))
      Chosen.notify(
          format("{0} has no file; is {1} meant for it?", *Id.Operator, File));
}

Error Agenda::countAttempts() {
  std::string Path =
      joinPath(joinPath(Request.Run, ResultsFolder), AttemptsName);
  if (Request.References || !llvm::sys::fs::exists(Path))
    return Error::success();
  KASSAY_LET(Made, readAttempts(Path));
  unsigned Waiting = 0;
  for (const auto &[Id, Rounds] : Made) {
    auto Count = Samples.find(Id.Level);
    if (Count == Samples.end() || !Known.contains(Id) ||
        Id.Sample >= Request.Samples.value_or(MaxSamples))
      continue;
    Count->second = std::max(Count->second, Id.Sample + 1);
    Waiting += Known.at(Id).IsChosen && !Files.contains(Id) &&
               !Rounds.empty() && Rounds.back().Ended == Ending::Failed;
  }
  if (Waiting)
    Chosen.notify(format("generate has had no answer for {0}, which will "
                         "count as failed; run it again first",
                         counted(Waiting, "sample")));
  return Error::success();
}

Error Agenda::find() {
  KASSAY_TRY(listProblems(S, Request.Problems, Request.Levels, Request.Only)
                 .moveInto(Known));
  KASSAY_TRY(findFiles());
  if (Request.isPart())
    AllFiles = Files;
  // For operators, --only has names.
  bool AreModels = !Known.begin()->first.Operator;
  KASSAY_LET(HasLevel, parseNumbers("--level", Request.Levels));
  KASSAY_LET(HasNumber, parseNumbers("--only", AreModels ? Request.Only : ""));
  for (const auto &[Id, File] : Files)
    if (Id.Operator && !Known.contains(Id))
      noteMisspelling(*Id.Operator, File);
  std::erase_if(Files, [&](const auto &Each) {
    const SampleId &Id = Each.first;
    auto Problem = Known.find(Id);
    // Naming some operators is a way to choose among them.
    if (Problem == Known.end() && !Id.Operator && HasLevel(Id.Level) &&
        HasNumber(Id.Number))
      Chosen.notify(
          format("{0} has no problem {1} of level {2}, so its samples "
                 "are left out",
                 Request.Problems, Id.Number, Id.Level));
    return Problem == Known.end() ||
           Id.Sample >= Request.Samples.value_or(UINT_MAX);
  });
  // A problem has as many samples in a part of the run as in the whole.
  for (const SampleId &Id : llvm::make_first_range(Files)) {
    auto &Most = Samples[Id.Level];
    Most = std::max(Most, Request.Samples.value_or(Id.Sample + 1));
    if (Most > MaxSamples)
      return fail("a problem may have up to {0} samples", MaxSamples);
  }
  KASSAY_TRY(countAttempts());
  if (AreModels && !Files.empty() &&
      llvm::all_of(llvm::make_first_range(Files),
                   [](const SampleId &Id) { return Id.Sample > 0; }))
    Chosen.notify("no file is a sample 0, which is the one that is scored");
  std::erase_if(
      Files, [&](const auto &Each) { return !Known.at(Each.first).IsChosen; });
  if (Files.empty())
    return fail("no sample is left to judge");

  for (const auto &[Id, Problem] : Known) {
    if (!Problem.IsChosen || !Samples.contains(Id.Level))
      continue;
    EvalRequest &Asked = Problems[Id] = Request.Each;
    Asked.Problem = Problem.Path;
    Asked.Keys = Chosen.trusted();
    if (Request.References) {
      Asked.Keys.Rules = Policy::Lint;
      Asked.Keys.Entry = Id.Operator ? "" : "Model";
    }
    KASSAY_TRY(Asked.adopt(Chosen.Book));
  }
  return Error::success();
}

static std::string contentsOf(const std::string &Path) {
  return llvm::expectedToOptional(readFile(Path, MaxSourceBytes))
      .value_or(fileStamp(Path));
}

/// Its first half stands for the problem and the options, and its second for
/// the file, so that one can be renewed without the other.
static std::string keyOf(StringRef Shared, const std::string &Path) {
  constexpr size_t Half = 20;
  return Shared.take_front(Half).str() +
         contentKey({contentsOf(Path)}).substr(0, Half);
}

std::string Agenda::sharedKey(const ProblemId &Id, StringRef Options) const {
  const ListedProblem &Problem = Known.at(Id);
  EvalRequest Asked = Problems.at(Id);
  Asked.Problem.clear();
  return contentKey(
      {Problem.Operator ? Problem.Operator->Key : contentsOf(Problem.Path),
       printJSON(encode(Asked)), Options.str()});
}

Plan Agenda::plan(StringRef Kind) const {
  EvalRequest Common = Request.Each;
  Common.Keys = Chosen.trusted();
  Plan Made = {
      .Model = Request.References ? "references" : modelOf(Request.Run),
      .Options = contentKey(
          {printJSON(encode(Common)), printJSON(encode(S.Readable)),
           printJSON(encode(S.Machine.IncludeRoots)), S.Machine.TorchVersion,
           KASSAY_VERSION, Kind.str(),
           format("{0} {1}", Request.AsksUpstream, Request.References)}),
      .PassAt = Request.PassAt};
  for (const ProblemId &Id : llvm::make_first_range(Problems)) {
    Made.Problems.push_back({Id, Known.at(Id).Name});
    std::string Shared = sharedKey(Id, Made.Options);
    for (SampleId Each = {Id}; Each.Sample < Samples.at(Id.Level);
         ++Each.Sample)
      Made.Samples.push_back(
          {Each, Files.contains(Each) ? keyOf(Shared, Files.at(Each)) : ""});
  }
  unsigned Most = *llvm::max_element(llvm::make_second_range(Samples));
  if (Made.PassAt.empty())
    Made.PassAt = Most > 1 ? std::vector{1U, Most} : std::vector{1U};
  return Made;
}

void Agenda::keepRest(Plan Earlier, Plan &Part) const {
  // A glance at the first samples of a few problems drops none of the others.
  bool IsGlance = Request.Samples && !Request.Only.empty();
  std::map<ProblemId, std::string> Shared;
  for (const ProblemId &Id : Part.Problems)
    Shared[Id] = sharedKey(Id, Part.Options);
  std::erase_if(Earlier.Problems,
                [&](const ProblemId &Id) { return Shared.contains(Id); });
  llvm::append_range(Part.Problems, Earlier.Problems);
  llvm::stable_sort(Part.Problems, std::less<ProblemId>());

  for (PlannedSample &Each : Earlier.Samples) {
    auto Own = Shared.find(Each);
    bool IsRenewed = Own != Shared.end();
    if (IsRenewed && (!IsGlance || Each.Sample < *Request.Samples))
      continue;
    if (auto File = AllFiles.find(Each); !Request.References)
      Each.Key = File == AllFiles.end()
                     ? ""
                     : keyOf(IsRenewed ? Own->second : Each.Key, File->second);
    Part.Samples.push_back(std::move(Each));
  }
  llvm::stable_sort(Part.Samples, std::less<SampleId>());
  if (IsGlance && Request.PassAt.empty())
    Part.PassAt = std::move(Earlier.PassAt);
}

EvalRequest Agenda::requestFor(const SampleId &Id) const {
  EvalRequest Asked = Problems.at(Id);
  Asked.Submission = Files.at(Id);
  // --output may put the seeds of others where a submission can read them.
  Asked.reseed(sampleName(Id));
  return Asked;
}

} // namespace kassay
