// The rounds of each sample: ask, keep the reply, judge it, keep the verdict.

#include "Authors.h"
#include "Judges.h"
#include "ProblemSets.h"
#include "kassay/Core/Source.h"
#include "kassay/Support/Secrets.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <condition_variable>
#include <set>

namespace fs = llvm::sys::fs;

namespace kassay {

static Error validate(const GenerateRequest &Request) {
  constexpr unsigned MaxRounds = 1000, MaxParallel = 1024;
  if (Request.Agent.empty() && Request.Provider.Model.empty())
    return fail("generate needs --model or --agent");
  if (Request.Samples.value_or(1) - 1 >= MaxSamples ||
      Request.Rounds - 1 >= MaxRounds ||
      Request.Parallel.value_or(1) - 1 >= MaxParallel)
    return fail("--samples is from 1 to {0}, --rounds to {1} and --parallel to "
                "{2}",
                MaxSamples, MaxRounds, MaxParallel);
  if (double Seconds = Request.BudgetSeconds.value_or(1);
      !(Seconds > 0 && Seconds < 1e7) || Request.BudgetTokens == 0U)
    return fail("a budget must be positive");
  if (!(Request.Provider.PerMinute >= 0) ||
      !(Request.Provider.ReplySeconds > 0))
    return fail("--per-minute and --reply-timeout must be positive");
  if (StringRef Server = Request.Provider.Server;
      !Server.empty() && !Server.starts_with("http://") &&
      !Server.starts_with("https://"))
    return fail("--api-base begins with http:// or https://");
  if (!Request.Agent.empty() && Request.Rounds > 1)
    return fail("an agent makes its own rounds, and takes no --rounds");
  return validate(Request.Each);
}

namespace {

class Generator {
public:
  Generator(const Session &S, Settings &Chosen, const GenerateRequest &Request)
      : S(S), Chosen(Chosen), Request(Request),
        Folder(joinPath(Request.Run, ResultsFolder)) {}

  Expected<GenerateOutcome> run() {
    KASSAY_TRY(validate(Request));
    KASSAY_TRY(open());
    KASSAY_TRY(demandSameAuthor());
    KASSAY_TRY(findWanted());
    noteMixedOptions();
    KASSAY_TRY(describeRun());
    if (Writer->IsLocal)
      advanceAll(/*Judging=*/false);
    advanceAll(/*Judging=*/true);
    return conclude();
  }

private:
  std::string authorName() const {
    return Request.Provider.Model.empty() ? "agent" : Request.Provider.Model;
  }

  Error open() {
    KASSAY_LET(Known,
               listProblems(S, Request.Problems, Request.Levels, Request.Only));
    KASSAY_TRY(Judges::open(S, Chosen, Request.Pool).moveInto(Pool));
    for (unsigned Lane = 0; Lane < Pool->Lanes; ++Lane)
      FreeLanes.push_back(Lane);
    KASSAY_TRY(Prompts::load(S.Machine.Resources, Request.Prompt,
                             Known.begin()->second.Operator.has_value(),
                             Chosen.trusted().Targets, Pool->Device)
                   .moveInto(Words));
    for (const auto &[Id, Problem] : Known)
      if (Problem.IsChosen)
        KASSAY_TRY(pose(Problem).moveInto(Tasks[Id]));

    KASSAY_TRY(makeFolders(Folder));
    std::string Path = joinPath(Folder, AttemptsName);
    KASSAY_TRY(Journal::open(Path).moveInto(Log));
    KASSAY_TRY(readAttempts(Path).moveInto(All));
    return (Request.Agent.empty() ? openModel : openAgent)(S, Request, Words)
        .moveInto(Writer);
  }

  Expected<Task> pose(const ListedProblem &Problem) const {
    Task Made = {Request.Each};
    EvalRequest &Asked = Made.Asked;
    Asked.Problem = Problem.Path;
    Asked.Keys = Chosen.trusted();
    ArrayRef<std::string> Named = Request.Pool.Devices;
    Asked.Device = Named.empty() || Named[0] == "all" ? Pool->Kind : Named[0];
    KASSAY_TRY(Asked.adopt(Chosen.Book));
    if (Request.Rounds > 1 && Asked.Time && Asked.Count && !Asked.Profiling)
      Asked.Profiling.emplace();
    KASSAY_TRY(textOf(Problem).moveInto(Made.Text));
    Made.Operator = Problem.Operator;
    Made.Prompt = Words.task(Asked, Made.Text, Made.Operator);
    Made.Problem = contentKey({Made.Text});
    EvalRequest Anywhere = Asked;
    Anywhere.Problem.clear();
    Made.Options = contentKey({printJSON(encode(Anywhere)), Pool->Kind});
    return Made;
  }

  std::string fileOf(const SampleId &Id) const {
    return joinPath(Request.Run, sampleName(Id));
  }

  static bool isBegun(ArrayRef<Attempt> Rounds) {
    return !Rounds.empty() && !Rounds.front().isUnanswered();
  }

  Error demandSameAuthor() {
    Sampling Settled = Request.Provider;
    Settled.MaxTokens.reset();
    // An agent is told its budgets. The prompt itself is left out, so that a
    // run can go on with another device.
    std::string Agent =
        Request.Agent.empty()
            ? ""
            : format("{0} {1} {2}", withoutSecrets(Request.Agent),
                     encode(Request.BudgetSeconds),
                     encode(Request.BudgetTokens));
    Key =
        contentKey({printJSON(encode(Settled)), Agent, spell(Words.In).str(),
                    spell(Request.Prompt.Examples).str(), Words.Instructions});
    for (std::vector<Attempt> &Rounds : llvm::make_second_range(All)) {
      if (Rounds.front().Key == Key)
        continue;
      if (isBegun(Rounds))
        return fail("{0} was begun with another model, agent or prompt; name "
                    "another folder",
                    Request.Run);
      Rounds.clear();
    }
    return Error::success();
  }

  Error findWanted() {
    std::map<ProblemId, unsigned> Last;
    unsigned Most = 1;
    for (const SampleId &Id : llvm::make_first_range(All))
      Most = std::max(Most, (Last[Id] = Id.Sample) + 1);
    for (unsigned Sample = 0; Sample < Request.Samples.value_or(Most); ++Sample)
      for (const auto &[Problem, Of] : Tasks) {
        if (!Request.Samples && Sample > Last[Problem])
          continue;
        SampleId Id = {Problem, Sample};
        if (isBegun(All[Id]) && All[Id].front().Problem != Of.Problem)
          return fail(
              "{0} has changed since {1} was begun; name another folder",
              Of.Asked.Problem, Request.Run);
        if (Request.Overwrite || !fs::exists(fileOf(Id)) || isOurs(Id)) {
          Wanted.push_back(Id);
          continue;
        }
        PassesOver = true;
        Chosen.notify(format("{0} is not as generate left it, and is passed "
                             "over; --overwrite replaces it",
                             fileOf(Id)));
      }
    return Error::success();
  }

  /// The report is of the whole run, and only what is wanted is judged again.
  void noteMixedOptions() const {
    std::set<SampleId> IsWanted(Wanted.begin(), Wanted.end());
    bool HaveChanged = false;
    unsigned Left = 0;
    for (const auto &[Id, Rounds] : All)
      if (const Attempt *Best = bestOf(Rounds); Best && Best->Outcome) {
        Left += !IsWanted.contains(Id);
        HaveChanged |=
            IsWanted.contains(Id) && Best->Options != Tasks.at(Id).Options;
      }
    if (HaveChanged && Left)
      Chosen.notify(format("the options have changed, and the report keeps the "
                           "earlier verdicts of {0} not asked for",
                           counted(Left, "sample")));
  }

  bool isOurs(const SampleId &Id) const {
    std::string Text =
        llvm::expectedToOptional(readText(fileOf(Id))).value_or("");
    return llvm::any_of(All.at(Id),
                        [&](const Attempt &A) { return A.Code == Text; });
  }

  /// For `report`, and for KernelBench's own scripts.
  Error describeRun() const {
    std::string Path = joinPath(Request.Run, "generation_config.yaml");
    constexpr llvm::StringLiteral Ours = "# Written by kassay generate.\n";
    if (auto Text = llvm::expectedToOptional(readFile(Path));
        Text && !Text->starts_with(Ours.str()))
      return Error::success();
    return writeFile(Path, Ours.str() + format("model_name: {0}\nbackend: {1}\n"
                                               "prompt_option: {2}_shot\n",
                                               printJSON(encode(authorName())),
                                               spell(Words.In),
                                               spell(Request.Prompt.Examples)));
  }

  void advanceAll(bool Judging) {
    ArrayRef<SampleId> Rest = Wanted;
    unsigned Threads = Writer->AtOnce + (Judging ? Pool->Lanes : 0);
    Judges::inThreads(Threads, [&](unsigned) {
      for (std::unique_lock Guard(Lock); !Failure && !Rest.empty();) {
        SampleId Id = Rest.consume_front();
        Guard.unlock();
        Error Lost = advance(Id, Judging);
        Guard.lock();
        if (Lost)
          Failure = Failure.value_or(withoutSecrets(toString(std::move(Lost))));
      }
    });
  }

  static bool needsJudging(const Attempt &A, const Task &Of) {
    return !A.Code.empty() &&
           (!A.Outcome || A.Options != Of.Options ||
            (A.Outcome->Cause && A.Outcome->Cause->RetryMayHelp));
  }

  bool wantsMore(ArrayRef<Attempt> Rounds) const {
    if (Rounds.empty())
      return true;
    uint64_t Tokens = 0;
    double Seconds = 0;
    for (const Attempt &Each : Rounds) {
      Tokens += Each.Used ? Each.Used->total() : 0;
      Seconds += Each.Seconds;
    }
    const Attempt *Best = bestOf(Rounds), &Last = Rounds.back();
    // With no speedup there is nothing to improve.
    bool IsDone =
        Best && Best->passes() &&
        Best->Speedup.value_or(INFINITY) >= Request.Enough.value_or(INFINITY);
    // On the CPU, the cause may be a construct that the next round can avoid.
    bool IsBlind = Last.Outcome && Last.Outcome->Cause &&
                   (Last.Outcome->Cause->RetryMayHelp ||
                    Last.Outcome->Cause->Of == Culprit::Problem);
    return Rounds.size() < Request.Rounds && !IsDone && !IsBlind &&
           Last.Ended != Ending::Refused &&
           Tokens < Request.BudgetTokens.value_or(UINT64_MAX) &&
           Seconds < Request.BudgetSeconds.value_or(INFINITY);
  }

  Error advance(const SampleId &Id, bool Judging) {
    const Task &Of = Tasks.at(Id);
    std::vector<Attempt> &Rounds = All.at(Id);
    bool MayWrite = !Writer->IsLocal || !Judging;
    for (size_t Round = 0; !hasFailed(); ++Round) {
      if (Round == Rounds.size() || Rounds[Round].isUnanswered()) {
        if (!wantsMore(ArrayRef(Rounds).take_front(Round))) {
          Rounds.resize(Round);
          break;
        }
        if (!MayWrite)
          break;
        KASSAY_TRY(draft(Id, Round, Rounds));
      }
      Attempt &Now = Rounds[Round];
      if (Now.isUnanswered() || !Judging)
        break;
      if (needsJudging(Now, Of))
        KASSAY_TRY(judge(Now));
    }
    const Attempt *Best = bestOf(Rounds);
    if (!Best || !Judging)
      return Error::success();
    KASSAY_TRY(makeFolders(parentPath(fileOf(Id))));
    return writeFile(fileOf(Id), Best->Code);
  }

  Error draft(const SampleId &Id, size_t Round, std::vector<Attempt> &Rounds) {
    const Task &Of = Tasks.at(Id);
    Attempt Made = {Id};
    Made.Round = Round;
    Made.Key = Key;
    Made.Problem = Of.Problem;
    KASSAY_TRY(Writer->write(Of, ArrayRef(Rounds).take_front(Round), Made));
    Made.Reply = withoutSecrets(Made.Reply);
    Made.Detail = withoutSecrets(Made.Detail);
    // As the file will give it back.
    Made.Code = json::isUTF8(Made.Code) ? Made.Code : json::fixUTF8(Made.Code);
    Made.Code = withoutKeys(Made.Code);
    if (Made.Used && Request.Charged)
      Made.Used->Dollars = Request.Charged->of(*Made.Used);
    // What failed before has cost something too.
    if (Round < Rounds.size()) {
      const Attempt &Lost = Rounds[Round];
      Made.Seconds += Lost.Seconds;
      Made.Requests += Lost.Requests;
      if (Lost.Used)
        addTo(Made.Used, *Lost.Used);
    }
    Rounds.resize(Round + 1);
    return keep(Rounds.back() = std::move(Made));
  }

  /// From a folder of its own, since a submission can read all of its folder.
  Error judge(Attempt &A) {
    const Task &Of = Tasks.at(A);
    KASSAY_LET(Apart, TemporaryDirectory::create());
    KASSAY_LET(Home, Apart.makeChild("sample"));
    EvalRequest Asked = Of.Asked;
    Asked.Submission = joinPath(Home, llvm::sys::path::filename(sampleName(A)));
    Asked.reseed(format("{0} {1}", sampleName(A), A.Round));
    KASSAY_TRY(writeFile(Asked.Submission, A.Code));

    std::unique_lock Guard(Lock);
    LaneFreed.wait(Guard, [&] { return !FreeLanes.empty(); });
    unsigned Lane = FreeLanes.pop_back_val();
    Guard.unlock();
    Clock::time_point Start = Clock::now();
    std::string Judged = printJSON(encode(Pool->verdictOn(Lane, Asked)));
    A.JudgingSeconds += secondsSince(Start);
    Guard.lock();
    FreeLanes.push_back(Lane);
    Guard.unlock();
    LaneFreed.notify_one();

    // That folder is about to go, and means nothing to the author.
    std::string Prefix = printJSON(encode(Home + "/"));
    KASSAY_LET(Bare,
               parseJSON(llvm::join(
                   llvm::split(Judged, StringRef(Prefix).trim('"')), "")));
    KASSAY_TRY(decode<RunResult>(Bare).moveInto(A.Judged));
    A.Options = Of.Options;
    A.Outcome = A.Judged->Run->Outcome;
    A.Speedup = A.Judged->Run->Speedup;
    KASSAY_TRY(Writer->feedbackOn(A).moveInto(A.Feedback));
    return keep(A);
  }

  Error keep(Attempt &A) {
    std::scoped_lock Guard(Lock);
    KASSAY_TRY(Log->append(encode(A)));
    A.Judged.reset();
    if (!A.Outcome && !A.Code.empty())
      return Error::success();
    std::string Said = A.Outcome ? spell(A.Outcome->Value).str()
                       : A.Ended == Ending::Complete ? "no code"
                                                     : spell(A.Ended).str();
    if (!A.Outcome && !A.Detail.empty())
      Said += ": " + A.Detail.substr(0, 300);
    // A provider's words are not for a terminal to obey.
    std::ranges::replace_if(
        Said, [](char C) { return !llvm::isPrint(C); }, '?');
    llvm::errs() << format("{0}, round {1}: {2}{3}\n", A.describe(), A.Round,
                           Said,
                           A.Speedup ? format(", {0:f2}x", *A.Speedup) : "");
    return Error::success();
  }

  bool hasFailed() {
    std::scoped_lock Guard(Lock);
    return Failure.has_value();
  }

  GenerateOutcome conclude() {
    for (std::vector<Attempt> &Rounds : llvm::make_second_range(All))
      for (Attempt &Each : Rounds)
        if (Request.Charged && Each.Used && !Each.Used->Dollars)
          Each.Used->Dollars = Request.Charged->of(*Each.Used);
    GenerateOutcome Out = {reportCosts(All, Request.PassAt), !PassesOver};
    Out.Costs.Model = authorName();
    for (const SampleId &Id : Wanted) {
      const Attempt *Best = bestOf(All.at(Id));
      Out.AllPass &= Best && Best->passes();
      for (const Attempt &Each : All.at(Id)) {
        Out.HasOurFault |= Each.Outcome && Each.Outcome->isOurFault();
        if (Each.Ended == Ending::Failed && !Failure)
          Failure =
              format("{0} got no answer: {1}", sampleName(Id), Each.Detail);
      }
    }
    if (Failure)
      Out.Failure = *Failure + "; what was answered is kept, and the same "
                               "command goes on from there";
    return Out;
  }

  const Session &S;
  Settings &Chosen;
  const GenerateRequest &Request;
  std::string Folder, Key;
  bool PassesOver = false;
  std::unique_ptr<Judges> Pool;
  Prompts Words;
  std::unique_ptr<Author> Writer;
  std::map<ProblemId, Task> Tasks;
  std::vector<SampleId> Wanted;
  /// No sample is added once the threads run, and each has one thread.
  Attempts All;

  std::mutex Lock;
  std::optional<Journal> Log;
  llvm::SmallVector<unsigned> FreeLanes;
  std::condition_variable LaneFreed;
  std::optional<std::string> Failure;
};

} // namespace

Expected<GenerateOutcome> generate(const Session &S, Settings &Chosen,
                                   const GenerateRequest &Request) {
  return Generator(S, Chosen, Request).run();
}

} // namespace kassay
