// `kassay serve`: settles the problems and the options, and hands over to
// kassay.mcp_server.

#include "ProblemSets.h"
#include "Prompts.h"
#include "kassay/Driver/Generation.h"
#include "kassay/Driver/Operators.h"
#include "kassay/Support/Lines.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <sys/mman.h>
#include <unistd.h>

namespace kassay {

static Expected<ProblemSet> offered(const Session &S, StringRef One,
                                    StringRef Several) {
  if (One.empty() == Several.empty())
    return fail("serve needs either --problem or --problems");
  if (One.empty() || namesOperator(One))
    return listProblems(S, One.empty() ? Several : One);
  if (!llvm::sys::fs::is_regular_file(One))
    return fail("{0} is no file", One);
  return ProblemSet{{{}, {One.str(), llvm::sys::path::filename(One).str()}}};
}

Error serveMcp(const Session &S, Settings &Chosen, const EvalRequest &Defaults,
               StringRef Problems) {
  KASSAY_TRY(validate(Defaults));
  KASSAY_LET(Known, offered(S, Defaults.Problem, Problems));
  KASSAY_LET(Words, Prompts::load(S.Machine.Resources, {},
                                  /*ForOperators=*/false, {}, std::nullopt));
  json::Array Posed;
  for (const auto &[Id, Problem] : Known) {
    std::string Name = Problems.empty() || Id.Operator
                           ? Problem.Name
                           : format("level{0}/{1}", Id.Level, Problem.Name);
    KASSAY_LET(Text, textOf(Problem));
    EvalRequest Asked = Defaults;
    Asked.Problem = Id.Operator ? Problem.Path : absolutePath(Problem.Path);
    Asked.Keys = Chosen.trusted();
    KASSAY_TRY(Asked.adopt(Chosen.Book));
    std::vector<std::string> Flags = Asked.flags(/*ToRun=*/false);
    for (const std::string &Root : S.Machine.IncludeRoots)
      Flags.push_back("--include-root=" + Root);
    Posed.push_back(
        json::Object{{"name", encode(Name)},
                     {"text", encode(Text)},
                     {"rules", encode(Words.rules(Asked, Problem.Operator) +
                                      Prompts::terms(Asked, Problem.Operator))},
                     {"request", encode(Asked)},
                     {"flags", encode(Flags)}});
  }
  std::string Device = Defaults.Device;
  if (Device.empty())
    Device = llvm::errorToBool(S.probeGpu(cleanEnvironment()).takeError())
                 ? "cpu"
                 : "cuda";

  // They may be too long for an argument.
  Descriptor File(::memfd_create("settings", 0));
  KASSAY_TRY(writeAll(
      File.get(),
      printJSON(json::Object{{"problems", std::move(Posed)},
                             {"device", encode(Device)},
                             {"arguments", encode(S.flags())},
                             {"executable", encode(S.Machine.Executable)},
                             {"version", KASSAY_VERSION}})));
  ::lseek(File.get(), 0, SEEK_SET);
  std::vector<std::string> Command =
      S.Machine.pythonCommand("mcp_server", /*Bare=*/false);
  Command.push_back(std::to_string(File.get()));
  return replaceProcess(Command, wholeEnvironment());
}

} // namespace kassay
