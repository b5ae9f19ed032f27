#include "Sanitizer.h"
#include "kassay/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"
#include <future>

namespace kassay {

/// The kernel's name as it stands within the mangled one.
static StringRef plainName(StringRef Kernel) {
  Kernel = Kernel.split('<').first;
  return Kernel.substr(Kernel.rfind(':') + 1);
}

static constexpr llvm::StringLiteral TargetFailed =
    "Target application returned an error";

/// The exception that ended the program, or else the last thing that it said.
static StringRef causeIn(StringRef Log) {
  llvm::Regex IsException("^(what\\(\\):|[A-Za-z_.]*(Error|Exception)(:|$))");
  StringRef Last, Exception;
  for (StringRef Line : llvm::split(Log, '\n'))
    if (!Line.starts_with("=========") && !Line.trim().empty()) {
      Last = Line.trim();
      Exception = IsException.match(Last) ? Last : Exception;
    }
  Exception.consume_front("what():");
  return (Exception.empty() ? Last : Exception).ltrim().take_front(300);
}

static SanitizerRun readSanitizerLog(SanitizerTool Tool, StringRef Log,
                                     Result &R) {
  // A report is a headline and indented lines, each after this.
  constexpr llvm::StringLiteral Margin = "========= ";
  std::vector<std::vector<StringRef>> Reports;
  for (StringRef Line : llvm::split(Log, '\n')) {
    if (!Line.consume_front(Margin) || Line.trim().empty())
      continue;
    if (!Line.starts_with(" ") || Reports.empty())
      Reports.emplace_back();
    Reports.back().push_back(Line.trim().take_front(300));
  }
  SanitizerRun Run = {.Tool = Tool, .Failure = "it did not finish"};
  llvm::Regex IsFault(
      "^(Invalid |Misaligned|Barrier error|Stack overflow|Hardware "
      "exception|Out-of-range|(Error|Warning): Race )");
  for (const std::vector<StringRef> &Report : Reports) {
    StringRef Headline = Report.front();
    if (Headline.contains(" SUMMARY: ") && Run.Failure == "it did not finish")
      Run.Failure.reset();
    if (!IsFault.match(Headline)) {
      if (Headline.consume_front("Error: ") ||
          Headline.starts_with(TargetFailed))
        Run.Failure = Headline.str();
      continue;
    }
    if (Run.Faults++ > 0)
      continue;
    ArrayRef<StringRef> Details =
        ArrayRef(Report)
            .take_until([](StringRef Line) {
              return Line.starts_with("Saved host backtrace");
            })
            .take_front(6);
    std::string Text = llvm::join(Details, " ");
    auto Culprit = llvm::find_if(R.Kernels, [&](const KernelResult &K) {
      return StringRef(Text).contains(plainName(K.Name));
    });
    R.Findings.push_back(
        {Tool == SanitizerTool::MemCheck ? finding::MemorySanitizer
                                         : finding::SyncSanitizer,
         Severity::Error,
         Culprit == R.Kernels.end() ? Location{R.Path} : Culprit->Where,
         format("compute-sanitizer's {0} reports: {1}", spell(Tool), Text)});
  }
  // A fault ends the call, so that the process fails too.
  if (Run.Faults > 0)
    Run.Failure.reset();
  if (StringRef Cause = causeIn(Log); Run.Failure && !Cause.empty())
    *Run.Failure += ": " + Cause.str();
  return Run;
}

std::optional<std::string> findSanitizer(const Installation &Machine) {
  constexpr llvm::StringLiteral Name = "compute-sanitizer";
  std::string Own = joinPath(Machine.Cuda, "bin");
  for (llvm::ErrorOr<std::string> Found :
       {llvm::sys::findProgramByName(Name),
        llvm::sys::findProgramByName(Name, {Own})})
    if (Found)
      return *Found;
  return std::nullopt;
}

/// Side by side.
static std::vector<SanitizerRun> runTools(const Session &S,
                                          const std::string &Program,
                                          const SanitizerRequest &Request,
                                          Result &R) {
  std::vector<std::future<Expected<std::string>>> Logs;
  for (SanitizerTool Tool : Request.Tools) {
    std::vector<std::string> Command = {Program, "--tool", spell(Tool).str()};
    llvm::append_values(Command, "--report-api-errors", "no", "--print-limit",
                        "20", "--show-backtrace", "device");
    // The libraries' kernels would take minutes.
    if (R.State == Status::Analyzed)
      for (const KernelResult &K : R.Kernels)
        llvm::append_values(Command, "--kernel-name",
                            "kns=" + plainName(K.Name).str());
    if (Tool == SanitizerTool::MemCheck)
      llvm::append_values(Command, "--padding", "65536");
    llvm::append_range(Command,
                       S.Machine.pythonCommand("sanitize", /*Bare=*/false));
    llvm::append_values(Command, Request.TorchLibrary,
                        printJSON(encode(Request.Call)));
    Logs.push_back(std::async(std::launch::async, [&, Command] {
      return S.runConfined({Request.Call.Sandbox, Command, Request.Environment,
                            Request.TimeoutSeconds,
                            Request.Call.AllowUnconfined});
    }));
  }
  std::vector<SanitizerRun> Runs;
  for (auto [Tool, Pending] : llvm::zip(Request.Tools, Logs)) {
    Expected<std::string> Log = Pending.get();
    Runs.push_back(Log ? readSanitizerLog(Tool, *Log, R)
                       : SanitizerRun{Tool, 0, toString(Log.takeError())});
  }
  return Runs;
}

void sanitize(const Session &S, SanitizerRequest Request, Result &R) {
  std::vector<SanitizerRun> &Runs = R.Run->Sanitizers;
  std::optional<std::string> Program = findSanitizer(S.Machine);
  if (!Program) {
    for (SanitizerTool Tool : Request.Tools)
      Runs.push_back(
          {Tool, 0,
           "compute-sanitizer is neither on PATH nor in the CUDA toolkit"});
    return;
  }
  SandboxPolicy &Sandbox = Request.Call.Sandbox;
  llvm::append_values(Sandbox.Readable, parentPath(parentPath(*Program)),
                      Request.TorchLibrary);
  // The tool reaches its child through a local socket.
  Sandbox.MayConnect = true;

  llvm::erase_if(Request.Environment, [](StringRef Entry) {
    return Entry.starts_with("TMPDIR=") || Entry.starts_with("HOME=");
  });
  // In torch's pool, a tensor's neighbours are valid memory.
  llvm::append_values(Request.Environment, "PYTORCH_NO_CUDA_MEMORY_CACHING=1",
                      "TMPDIR=" + Sandbox.Scratch, "HOME=" + Sandbox.Scratch);
  Runs = runTools(S, *Program, Request, R);

  // Some models with a convolution abort under the tool, with no fault found.
  auto HasDied = [](const SanitizerRun &Run) {
    return Run.Failure && Run.Failure->starts_with(TargetFailed.str());
  };
  Request.Call.UsesCudnn = false;
  Request.Tools.clear();
  for (const SanitizerRun &Run : llvm::make_filter_range(Runs, HasDied))
    Request.Tools.push_back(Run.Tool);
  for (SanitizerRun &Again : runTools(S, *Program, Request, R))
    for (SanitizerRun &Run : Runs)
      if (Run.Tool == Again.Tool && !Again.Failure)
        Run = {Again.Tool, Again.Faults, std::nullopt, /*WithoutCudnn=*/true};
}

} // namespace kassay
