#include "CommandLine.h"
#include "kassay/Driver/Session.h"

using namespace kassay;

int main(int Count, char **Arguments) {
  if (Count == 2 && Arguments[1] == WorkerArgument)
    runWorker();

  CommandLine Line;
  char **End = Arguments + Count;
  char **Dashes = std::find(Arguments, End, StringRef("--"));
  Line.Arguments.assign(Arguments + 1, End);
  if (Dashes != End)
    Line.Flags.assign(Dashes + 1, End);

  for (cl::SubCommand *Command : cl::getRegisteredSubcommands())
    cl::HideUnrelatedOptions(Line.Ours, *Command);
  cl::SetVersionPrinter(
      [](llvm::raw_ostream &OS) { OS << "kassay " KASSAY_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(Dashes - Arguments, Arguments,
                                   "Judges generated GPU kernels.\n",
                                   &llvm::errs()))
    return Broken;
  return perform(Line);
}
