#include "Outputs.h"
#include "kassay/Bench/Upstream.h"
#include "kassay/Driver/Operators.h"
#include "kassay/Support/Files.h"
#include "llvm/Support/FileSystem.h"

namespace fs = llvm::sys::fs;

namespace kassay {

Error Outputs::prepare() {
  for (auto [Kind, Option] : {std::pair(OutputFormat::Json, &Line.JsonFile),
                              {OutputFormat::Html, &Line.HtmlFile},
                              {OutputFormat::Trace, &Line.TraceFile}}) {
    if (!Option->getNumOccurrences())
      continue;
    const std::string &Path = Option->getValue();
    std::string Folder = parentPath(absolutePath(Path));
    if (Path.empty() || fs::is_directory(Path) || !fs::is_directory(Folder) ||
        !fs::can_write(fs::exists(Path) ? Path : Folder))
      return fail("--{0}: cannot write a file '{1}'", spell(Kind), Path);
    if (fs::equivalent(Path, Line.Problem) ||
        fs::equivalent(Path, Line.Submission) ||
        llvm::is_contained(llvm::make_second_range(Files), absolutePath(Path)))
      return fail("--{0} would overwrite {1}", spell(Kind), Path);
    Files.emplace_back(Kind, absolutePath(Path));
  }
  auto Wants = [&](OutputFormat Kind) {
    return Line.Output == Kind ||
           llvm::is_contained(llvm::make_first_range(Files), Kind);
  };
  if (Line.Generate && !Wants(OutputFormat::Text) && !Wants(OutputFormat::Json))
    return fail("generate writes text or json");
  if (Wants(OutputFormat::Csv) && !Line.Reporting && !Line.Bench)
    return fail("only bench and report write csv");
  if ((Line.Reporting || Line.Bench) && Wants(OutputFormat::Sarif))
    return fail("bench and report write text, json, csv or html");
  if (Wants(OutputFormat::Sol) && !(Line.Eval && definitionAt(Line.Problem)))
    return fail("--format sol takes eval, and a problem of SOL-ExecBench's");
  if (Wants(OutputFormat::Trace) && !Line.Profiling &&
      (!Line.Eval || Line.Counters.empty()))
    return fail("a trace takes profile, or eval --counters");
  if (!Wants(OutputFormat::Html))
    return Error::success();
  if (!Line.Eval && !Line.Profiling && !Line.Reporting && !Line.Bench)
    return fail("only eval, profile, bench and report write html");
  return loadHtmlFormat(Resources).moveInto(Page);
}

const Format &Outputs::formatOf(OutputFormat Kind) const {
  switch (Kind) {
  case OutputFormat::Text:
    return Line.Profiling ? summaryFormat() : textFormat();
  case OutputFormat::Json:
    return jsonFormat();
  case OutputFormat::Sarif:
    return sarifFormat();
  case OutputFormat::Html:
    return *Page;
  case OutputFormat::Trace:
    return traceFormat();
  case OutputFormat::Csv:
    return csvFormat();
  case OutputFormat::Sol:
    return solFormat();
  }
  llvm_unreachable("every format is above");
}

Error Outputs::write(ArrayRef<Result> Results,
                     const Invocation &Command) const {
  // The files first: a reader that closes the pipe ends this process.
  Error Failures = Error::success();
  for (const auto &[Kind, Path] : Files) {
    std::string Text;
    llvm::raw_string_ostream OS(Text);
    formatOf(Kind).print(OS, Results, Command);
    Failures = joinErrors(std::move(Failures), writeOutput(Path, Text));
  }
  // That format has no place for why nothing was judged.
  for (const Result &R : Results)
    if (Line.Output == OutputFormat::Sol && asTraces(R).empty())
      textFormat().print(llvm::errs(), R, Command);
  format().print(llvm::outs(), Results, Command);
  return Failures;
}

} // namespace kassay
