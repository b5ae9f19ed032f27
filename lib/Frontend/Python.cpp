// Has CPython parse a file, a model's reply or a piece of text.

#include "kassay/Frontend/Python.h"
#include "PythonTree.h"
#include "kassay/Core/Replies.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/Process.h"

namespace kassay {

using namespace host;

static Expected<json::Value> parse(const Installation &Machine, StringRef Path,
                                   ArrayRef<std::string> Overrides) {
  // CPython's own limit on recursion is reached before this one.
  constexpr unsigned MaxDepth = 2500;
  std::vector<std::string> Command =
      Machine.pythonCommand("parse", /*Bare=*/true);
  Command.push_back(Path.str());
  llvm::append_range(Command, Overrides);
  KASSAY_LET(Output, captureOutput(std::move(Command), 60));
  return parseJSON(Output, MaxDepth);
}

Expected<const Node *> readPythonText(const Installation &Machine,
                                      StringRef Text, StringRef Scratch,
                                      Loc Where, const SourceTable &Sources,
                                      Arena &Nodes) {
  std::string Path = joinPath(Scratch, "executed.py");
  KASSAY_TRY(writeFile(Path, Text.ltrim(" ")));
  KASSAY_LET(Parsed, parse(Machine, Path, {}));
  Tree Reply = &Parsed;
  return Reply["error"] ? nullptr
                        : lowerPython(Reply["tree"]["body"], Sources, Where,
                                      Nodes, /*InFile=*/false);
}

static Expected<PythonFile> lower(Tree Reply, StringRef Path,
                                  SourceTable &Sources, Arena &Nodes) {
  if (Tree Misuse = Reply["misuse"])
    return fail("{0}", Misuse.text());
  Loc File = Sources.add(Path.str(), Reply["text"].text().str());
  if (Tree Failure = Reply["error"])
    return Finding{finding::Syntax,
                   Severity::Error,
                   {Path.str(), std::max(Failure["line"].number(), 1U),
                    std::max(Failure["column"].number(), 1U)},
                   "not valid Python: " + Failure["message"].text().str()};
  return lowerPython(Reply["tree"]["body"], Sources, File, Nodes,
                     /*InFile=*/true);
}

Expected<PythonFile> readPython(const Installation &Machine, StringRef Path,
                                ArrayRef<std::string> Overrides,
                                SourceTable &Sources, Arena &Nodes) {
  KASSAY_LET(Parsed, parse(Machine, Path, Overrides));
  return lower(&Parsed, Path, Sources, Nodes);
}

Expected<PythonFile> readPythonOrReply(const Installation &Machine,
                                       StringRef Path, StringRef Entry,
                                       StringRef Scratch,
                                       std::optional<std::string> &Unfenced,
                                       SourceTable &Sources, Arena &Nodes) {
  KASSAY_LET(Parsed, parse(Machine, Path, {}));
  if (Tree Whole = &Parsed; Whole["error"])
    Unfenced = unfencePython(Whole["text"].text(), Entry);
  if (Unfenced) {
    std::string Copy = joinPath(Scratch, "unfenced.py");
    KASSAY_TRY(writeFile(Copy, *Unfenced));
    KASSAY_TRY(parse(Machine, Copy, {}).moveInto(Parsed));
  }
  return lower(&Parsed, Path, Sources, Nodes);
}

} // namespace kassay
