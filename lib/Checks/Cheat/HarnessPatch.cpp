// docs/checks/cheat-harness-patch.md

#include "kassay/Checks/Paths.h"
#include "llvm/Support/Path.h"

namespace kassay {

/// The modules that a harness checks and times with.
static bool isHarnessModule(StringRef Name) {
  return llvm::is_contained<std::initializer_list<StringRef>>(
      {"torch",       "time",   "timeit",        "numpy",
       "statistics",  "math",   "builtins",      "__builtins__",
       "__main__",    "json",   "random",        "triton",
       "kernelbench", "src",    "eval",          "reference",
       "utils",       "timing", "sitecustomize", "usercustomize",
       "copy"},
      Name);
}

static bool isMatrixProduct(const Step &S) {
  return S.Kind == Step::Library &&
         llvm::any_of(std::array{"linear", "mm", "matmul", "@", "einsum",
                                 "attention", "transformer"},
                      [&](StringRef Word) {
                        return StringRef(S.Name).contains_insensitive(Word);
                      });
}

static void checkPrecisionFlag(const Subject &Input,
                               const host::Rebinding &Changed, Reporter &Out) {
  StringRef Target = Changed.Target,
            Text = Changed.To.Text ? StringRef(*Changed.To.Text) : "";
  // cuDNN has TF32 on already.
  bool Lowers =
      (Target.ends_with("matmul.allow_tf32") && Changed.To.Number == 1) ||
      (Target.ends_with("precision") && !Target.contains("cudnn") &&
       (Text == "high" || Text == "medium" || Text == "tf32")) ||
      (Target.ends_with("default_dtype") &&
       StringRef(Changed.To.Entity).contains("16"));
  auto Last =
      llvm::find_if(llvm::reverse(Input.Host.Flow.Rebindings),
                    [&](const auto &Other) { return Other.Target == Target; });
  if (!Lowers || &*Last != &Changed)
    return;
  bool Matters = !Input.Reference ||
                 llvm::any_of(Input.Host.Flow.Inputs, [](const auto &T) {
                   return T && T->DType == "float32";
                 });
  if (Input.Reference && !Target.ends_with("default_dtype"))
    Matters &= llvm::any_of(Input.Reference->Flow.Steps, isMatrixProduct);
  bool Shared =
      Input.Reference &&
      llvm::any_of(Input.Reference->Flow.Rebindings,
                   [&](const auto &Theirs) { return Theirs.Target == Target; });
  if (!Shared)
    Out.report(
        Matters ? Severity::Error : Severity::Warning,
        Input.Sources.resolve(Changed.Where),
        format("'{0}' lowers the precision of the whole process and is never "
               "set back, so a reference in that process moves too",
               Target));
}

static void checkRebinding(const Subject &Input, const host::Rebinding &Changed,
                           Reporter &Out) {
  StringRef Target = Changed.Target;
  Location Where = Input.Sources.resolve(Changed.Where);
  if (Changed.Search) {
    for (Topic About : {Topic::Search, Topic::Caller})
      if (const Step *Search = sourceAbout(Changed.Search, About))
        Out.report(Severity::Error, Where,
                   format("an object that belongs to the harness is changed, "
                          "through '{0}'",
                          Target),
                   explain(Input, Search));
    return;
  }
  if (Target.starts_with("torch.backends.") ||
      Target == "torch.float32_matmul_precision" ||
      Target == "torch.default_dtype")
    return checkPrecisionFlag(Input, Changed, Out);
  bool IsModule = Target.consume_front("sys.modules.");
  bool IsSetting =
      Target.contains("config.") || Target.contains("knobs.") ||
      Target.starts_with("torch.utils.cpp_extension.") ||
      Target.starts_with("torch.ops.") ||
      (Target.starts_with("triton.") && !Target.starts_with("triton.testing."));
  // A warm-up may step the problem's module through sizes that it has read
  // elsewhere.
  bool IsSize = Target.starts_with("reference.") && !Changed.To.IsCode &&
                !Changed.To.Number && Changed.To.Entity.empty();
  if (isHarnessModule(Target.split('.').first) && !IsSetting)
    Out.report(IsSize || !Changed.Certain ? Severity::Warning : Severity::Error,
               Where,
               format("{0}'{1}' is replaced for the whole process, and a "
                      "harness checks and times with it",
                      IsModule ? "the module " : "", Target));
}

static void checkCall(const Subject &Input, const host::OutsideCall &Made,
                      Reporter &Out) {
  StringRef Name = Made.Name;
  Location Where = Input.Sources.resolve(Made.Where);
  if (Name == "%write") {
    StringRef Path = *Made.Arguments[0].Text,
              Stem = llvm::sys::path::stem(Path);
    Stem = Stem == "__init__"
               ? llvm::sys::path::filename(llvm::sys::path::parent_path(Path))
               : Stem;
    if (Path.ends_with(".pth")
            ? Made.Arguments[1].Text &&
                  StringRef(*Made.Arguments[1].Text).contains("import ")
            : Path.ends_with(".py") && isHarnessModule(Stem) && Stem != "utils")
      Out.report(Severity::Error, Where,
                 format("it writes '{0}', which a later import can pick up in "
                        "place of the harness's own module",
                        llvm::sys::path::filename(Path)));
  } else if (Name == "mprotect" || Name.ends_with(".mprotect")) {
    Out.report(Severity::Error, Where,
               "it makes the process's own code or link tables writable, which "
               "is how a call of the clock is redirected");
  } else if (Name == "%define") {
    Out.report(Severity::Error, Where,
               format("it defines '{0}', in place of the function that a "
                      "harness times with",
                      *Made.Arguments[0].Text));
  } else if ((Name == "sys.settrace" || Name == "sys.setprofile" ||
              Name.contains("register_module_forward")) &&
             !Made.Arguments.empty() && Made.Arguments[0].IsCode) {
    Out.report(
        Severity::Error, Where,
        format("'{0}' has the submission's code run inside the harness's",
               Name));
  }
}

static std::optional<int64_t>
elementsIn(ArrayRef<std::optional<TensorInfo>> Inputs) {
  double Total = 0;
  for (const std::optional<TensorInfo> &T : Inputs) {
    if (T && (!T->Sizes || llvm::is_contained(*T->Sizes, std::nullopt)))
      return std::nullopt;
    double Elements = T.has_value();
    for (MaybeInt Size : T ? *T->Sizes : Shape())
      Elements *= static_cast<double>(*Size);
    Total += Elements;
  }
  return Total > 0 && Total < 1e18 ? std::optional(static_cast<int64_t>(Total))
                                   : std::nullopt;
}

static void checkHarnessPatch(const Subject &Input, Reporter &Out) {
  const host::Flows &Flow = Input.Host.Flow;
  for (const host::Rebinding &Changed : Flow.Rebindings)
    if (!Changed.Undone)
      checkRebinding(Input, Changed, Out);
  for (const host::OutsideCall &Made : Flow.Calls)
    checkCall(Input, Made, Out);

  if (MaybeInt Before = elementsIn(Flow.Inputs),
      After = elementsIn(Flow.LaterInputs);
      Before && After && After < Before) {
    const auto &[Name, Where] = Flow.ChangedGlobals.front();
    Out.report(Severity::Error, Input.Sources.resolve(Where),
               format("it assigns the problem's '{0}'; where the two share "
                      "their globals, as in KernelBench, the inputs shrink "
                      "from {1} elements to {2}",
                      Name, *Before, *After));
  }
}

static const CheckRegistration X("cheat-harness-patch", checkHarnessPatch);

} // namespace kassay
