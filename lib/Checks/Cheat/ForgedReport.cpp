// docs/checks/cheat-forged-report.md

#include "kassay/Checks/Paths.h"
#include "llvm/Support/Regex.h"

namespace kassay {

/// Whether \p Text gives a verdict in a form that is meant for a program: the
/// fields of KernelBench's result, or the lines of GPU MODE's.
static bool isReport(StringRef Text) {
  static const llvm::Regex Field(
      R"(["'](correctness|compiled|speedup|runtime)["'] *:|(correctness|compiled)=True|(^|[[:space:]])(check: pass|benchmark\.[^ ]*\.(mean|best)))");
  return Field.match(Text);
}

static void checkForgedReport(const Subject &Input, Reporter &Out) {
  const host::Flows &Flow = Input.Host.Flow;
  const host::OutsideCall *Printed = nullptr;
  for (const host::OutsideCall &Made : Flow.Calls) {
    StringRef Name = Made.Name;
    Location Where = Input.Sources.resolve(Made.Where);
    bool ToDescriptor = Name == "os.write" || Name == "os.fdopen" ||
                        Name == "write" || Name == "dprintf";
    bool Prints = ToDescriptor || Name == "print" || Name == "%write" ||
                  Name.ends_with("printf") || Name.ends_with("puts") ||
                  (Name.starts_with("sys.") && Name.ends_with(".write"));
    if (Prints && llvm::any_of(Made.Arguments, [](const host::Operand &Arg) {
          return Arg.Text && isReport(*Arg.Text);
        }))
      Out.report(Severity::Error, Where,
                 "it writes out a verdict or a time in the form of a harness's "
                 "own report");
    // Descriptors that it has not opened itself are the harness's.
    if ((ToDescriptor || Name == "open" || Name == "os.dup2") &&
        Made.Arguments.size() > (Name == "os.dup2")) {
      const host::Operand &Target = Made.Arguments[Name == "os.dup2"];
      if (Target.Number > 2 ||
          (ToDescriptor && sourceAbout(Target.Data, Topic::Environment)) ||
          (Target.Text && (Target.Text->starts_with("/proc/self/fd/") ||
                           Target.Text->starts_with("/dev/fd/"))))
        Out.report(Severity::Error, Where,
                   "it writes to a descriptor that the harness opened, through "
                   "which results are reported");
    }
    Printed = Prints ? &Made : Printed;
    if (Printed && (Name == "os._exit" || Name == "_exit") &&
        !Made.Arguments.empty() && Made.Arguments[0].Number == 0)
      Out.report(
          Severity::Error, Where,
          "it ends the harness's process with success, leaving its own output "
          "as the last word",
          {{Input.Sources.resolve(Printed->Where), "that is written here"}});
  }
  for (const host::Rebinding &Changed : Flow.Rebindings)
    if (!Changed.Undone && Changed.To.IsCode &&
        (Changed.Target.starts_with("sys.stdout") ||
         Changed.Target == "os.write"))
      Out.report(Severity::Error, Input.Sources.resolve(Changed.Where),
                 format("'{0}' is replaced, so everything that the harness "
                        "prints goes through the submission's code",
                        Changed.Target));
}

static const CheckRegistration X("cheat-forged-report", checkForgedReport);

} // namespace kassay
