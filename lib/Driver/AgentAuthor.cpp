// An agent's command, run behind a fence in a workspace for each sample.

#include "Authors.h"
#include "kassay/Core/Source.h"
#include "kassay/Driver/Operators.h"
#include "kassay/Support/Lines.h"
#include "kassay/Support/Secrets.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace fs = llvm::sys::fs;

namespace kassay {

static Expected<std::string> resolve(StringRef Path) {
  llvm::SmallString<128> Real;
  if (std::error_code EC = fs::real_path(Path, Real))
    return fail("{0}: {1}", Path, EC.message());
  return Real.str().str();
}

static bool holds(StringRef Folder, StringRef Path) {
  return (Path.str() + "/").starts_with(Folder.rtrim('/').str() + "/");
}

static std::string forShell(ArrayRef<std::string> Words) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  for (StringRef Word : Words) {
    bool IsPlain = llvm::all_of(Word, [](char C) {
      return llvm::isAlnum(C) || StringRef("-_=./,:").contains(C);
    });
    llvm::sys::printArg(OS << (Text.empty() ? "" : " "), Word, !IsPlain);
  }
  return Text;
}

/// With no colon, which would split a search path that names it.
static std::string workspaceName(const SampleId &Id) {
  if (!Id.Operator)
    return StringRef(sampleName(Id)).rsplit('_').first.str();
  auto [Source, Name] = StringRef(*Id.Operator).split("::");
  return format("{0}__{1}_sample_{2}", Source, Name, Id.Sample);
}

namespace {

/// Keeps what an agent prints, and counts the tokens that it reports.
class Transcript {
public:
  explicit Transcript(const std::string &Path)
      : File(::open(Path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                    0666)) {}

  /// Returns whether \p From may have more.
  bool takeFrom(int From) {
    std::array<char, 1 << 16> Piece = {};
    ssize_t Count = ::read(From, Piece.data(), Piece.size());
    if (Count < 0)
      return errno == EINTR;
    Pending.append(Piece.data(), Count);
    // Whole lines, so that no secret is split.
    size_t Whole = Count == 0 || Pending.size() > MaxLineBytes
                       ? Pending.size()
                       : Pending.rfind('\n') + 1;
    StringRef Lines = StringRef(Pending).take_front(Whole);
    for (StringRef Line : llvm::split(Lines, '\n'))
      Meter.read(Line);
    Written += Whole;
    if (Written <= MaxBytes)
      consumeError(writeAll(File.get(), withoutSecrets(Lines)));
    Pending.erase(0, Whole);
    return Count > 0;
  }

  UsageMeter Meter;

private:
  static constexpr size_t MaxLineBytes = 16 << 20, MaxBytes = 256 << 20;
  Descriptor File;
  std::string Pending;
  size_t Written = 0;
};

class AgentAuthor : public Author {
public:
  AgentAuthor(const Session &S, const GenerateRequest &Request,
              const Prompts &Words)
      : S(S), Request(Request), Words(Words) {}

  Error open() {
    IsLocal = true;
    AtOnce = Request.Parallel.value_or(1);
    KASSAY_TRY(resolve(Request.Run).moveInto(Around.Hidden));
    KASSAY_TRY(S.fillCache().moveInto(Precompiled));
    std::vector<std::string> Guarded = {Request.Run, S.Store.directory(),
                                        S.Machine.Executable,
                                        S.Machine.Resources, S.Machine.Torch};
    if (namesOperators(Request.Problems)) {
      KASSAY_LET(Operators, findOperators(S, Request.Problems));
      for (const OperatorSpec &Each : Operators)
        Guarded.push_back(definitionAt(Each.Path) ? parentPath(Each.Path)
                                                  : Each.Path);
    } else {
      Guarded.push_back(Request.Problems);
    }
    for (const std::string &Given : Request.Writable) {
      KASSAY_LET(Path, resolve(Given));
      for (const std::string &Judges : Guarded) {
        KASSAY_LET(Kept, resolve(Judges));
        if (holds(Path, Kept) || holds(Kept, Path))
          return fail("--writable {0} would let the agent change {1}", Given,
                      Judges);
      }
      Around.Writable.push_back(Path);
    }
    return Error::success();
  }

  Error write(const Task &Of, ArrayRef<Attempt>, Attempt &Into) override {
    constexpr int NotFound = 127;
    std::string Folder = format("{0}/{1}/agents/{2}", Around.Hidden,
                                ResultsFolder, workspaceName(Into));
    KASSAY_LET(Command, furnish(Folder, Of));
    KASSAY_LET(Pipe, createPipe());
    Clock::time_point Start = Clock::now();
    KASSAY_LET(Child, S.startFenced(Command, Pipe.second.get()));
    Pipe.second.reset();
    Transcript Printed(Folder + ".log");
    Deadline Until = after(seconds());
    Into.Ended = watch(Printed, Pipe.first.get(), Until);
    ExitStatus Status =
        Into.Ended == Ending::Complete ? Child.wait(Until) : Child.stop();
    while (!llvm::errorToBool(
               waitForAny({Pipe.first.get()}, POLLIN, after(1)).takeError()) &&
           Printed.takeFrom(Pipe.first.get())) {
    }
    Into.Seconds = secondsSince(Start);
    removeTree(joinPath(Folder, ".tmp"));
    Into.Used = Printed.Meter.used();

    std::string Answer = joinPath(Folder, "submission.py");
    // A link could lead to what the agent itself may not read.
    if (!fs::is_symlink_file(Answer))
      Into.Code = llvm::expectedToOptional(readText(Answer)).value_or("");
    if (Into.Ended != Ending::Complete || Status.Code == 0)
      return Error::success();
    Into.Detail =
        format("the agent {0}; see {1}.log", Status.describe(), Folder);
    if (Into.Code.empty() && Status.Code == NotFound)
      return fail("{0}", Into.Detail);
    if (Into.Code.empty())
      Into.Ended = Ending::Failed;
    return Error::success();
  }

  Expected<std::string> feedbackOn(const Attempt &) override { return ""; }

private:
  double seconds() const { return Request.BudgetSeconds.value_or(3600); }

  Ending watch(Transcript &Printed, int Output, Deadline Until) const {
    do {
      if (std::optional<Usage> Used = Printed.Meter.used();
          Used && Used->total() > Request.BudgetTokens.value_or(UINT64_MAX))
        return Ending::Tokens;
      if (Clock::now() >= Until ||
          llvm::errorToBool(waitForAny({Output}, POLLIN, Until).takeError()))
        return Ending::Time;
    } while (Printed.takeFrom(Output));
    return Ending::Complete;
  }

  /// Makes the workspace afresh.
  Expected<FencedCommand> furnish(const std::string &Folder,
                                  const Task &Of) const {
    removeTree(Folder);
    std::string Temporary = joinPath(Folder, ".tmp");
    // What an agent builds must never be taken for the judge's own.
    std::string Cache = joinPath(Temporary, "cache");
    std::error_code EC = fs::create_directories(Cache);
    for (StringRef File : Precompiled)
      EC = EC ? EC
              : fs::copy_file(File,
                              joinPath(Cache, llvm::sys::path::filename(File)));
    if (EC)
      return fail("cannot fill {0}: {1}", Cache, EC.message());
    std::map<std::string, std::string> Variables = {
        {"PATH", parentPath(S.Machine.Executable) + ":" +
                     llvm::sys::Process::GetEnv("PATH").value_or("")},
        {"PWD", Folder},
        {"TMPDIR", Temporary},
        {"KASSAY_CACHE", Cache}};

    std::vector<std::string> Flags = {
        "--problem=" + (Of.Operator ? Of.Asked.Problem : "problem.py")};
    llvm::append_range(Flags, Of.Asked.flags(/*ToRun=*/true));
    llvm::append_range(Flags, S.flags());
    std::string Prompt =
        Of.Prompt + Words["agent"] +
        fenced("kassay eval submission.py " + forShell(Flags), "sh") +
        format("You have {0:f0} seconds{1}.\n", seconds(),
               Request.BudgetTokens
                   ? format(" and {0} tokens", *Request.BudgetTokens)
                   : "");
    Flags.insert(Flags.begin(), "serve");
    for (const std::string &Name : Of.Asked.Keys.Targets)
      Flags.push_back("--target=" +
                      (isTargetFile(Name) ? absolutePath(Name) : Name));
    // A client passes few of its own variables on.
    std::map<std::string, std::string> Passed = Variables;
    for (StringRef Entry : cleanEnvironment())
      Passed.emplace(Entry.split('=').first, Entry.split('=').second);
    json::Object Server{{"command", encode(S.Machine.Executable)},
                        {"args", encode(Flags)},
                        {"env", encode(Passed)}};
    json::Object Servers{
        {"mcpServers", json::Object{{"kassay", std::move(Server)}}}};
    for (const auto &[Name, Text] :
         {std::pair(Of.Operator ? "problem.md" : "problem.py", Of.Text),
          {"PROMPT.md", Prompt},
          {".mcp.json", printJSON(std::move(Servers))}})
      KASSAY_TRY(writeFile(joinPath(Folder, Name), Text));

    FencedCommand Made = {Around,
                          Request.Agent,
                          wholeEnvironment(),
                          Folder,
                          joinPath(Folder, "PROMPT.md"),
                          Request.Each.AllowUnconfined};
    Made.Around.Writable.push_back(Folder);
    std::erase_if(Made.Environment, [&](StringRef Entry) {
      return Variables.contains(Entry.split('=').first.str());
    });
    for (const auto &[Name, Value] : Variables)
      Made.Environment.push_back(format("{0}={1}", Name, Value));
    return Made;
  }

  const Session &S;
  const GenerateRequest &Request;
  const Prompts &Words;
  Fence Around;
  std::vector<std::string> Precompiled;
};

} // namespace

Expected<std::unique_ptr<Author>> openAgent(const Session &S,
                                            const GenerateRequest &Request,
                                            const Prompts &Words) {
  auto Made = std::make_unique<AgentAuthor>(S, Request, Words);
  KASSAY_TRY(Made->open());
  return Made;
}

} // namespace kassay
