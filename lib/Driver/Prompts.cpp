#include "Prompts.h"
#include "kassay/Core/Source.h"
#include "kassay/Core/Target.h"
#include "kassay/Profile/Interpret.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

std::string fenced(StringRef Code, StringRef Kind) {
  std::string Fence = "```";
  while (Code.contains(Fence))
    Fence += '`';
  return format("{0}{1}\n{2}\n{0}\n\n", Fence, Kind, Code.trim('\n'));
}

static std::string describe(const Target &Chip, const Features &Known,
                            Language In) {
  std::string Text =
      format("It must work on {0} ({1}).\n", Chip.Name, Chip.Title);
  for (auto [Figure, What] :
       {std::pair(&Chip.WarpWidth, "Lanes in a warp"),
        {&Chip.ThreadsPerBlock, "Threads in a block, at most"},
        {&Chip.StaticSharedBytes, "Bytes of static shared memory, at most"},
        {&Chip.SharedBytes, "Bytes of shared memory in a block, at most"},
        {&Chip.GridY, "Blocks along y, at most"},
        {&Chip.GridZ, "Blocks along z, at most"},
        {&Chip.Programs, "Programs in a launch, at most"}})
    if (*Figure)
      Text += format("- {0}: {1}\n", What, (*Figure)->Is);

  llvm::SetVector<StringRef> Lacking;
  for (const Feature &Each : Known.all()) {
    auto Said = llvm::find_if(Chip.Facts, [&](const Fact &F) {
      return llvm::is_contained(F.Of, Each.Name);
    });
    bool IsTritons = StringRef(Each.Name).starts_with("triton");
    // "this function" and the like mean something only beside a line.
    if (Said != Chip.Facts.end() && Said->Is == Answer::No &&
        IsTritons == (In == Language::Triton) &&
        !StringRef(Each.Title).starts_with("this "))
      Lacking.insert(Each.Title);
  }
  if (!Lacking.empty())
    Text += format("- Do not use: {0}\n", llvm::join(Lacking, "; "));
  return Text + "\n";
}

static std::string describe(const DeviceInfo &Device) {
  return format("It is timed on an {0}, which has {1} multiprocessors, {2} of "
                "L2 cache and {3} of memory bandwidth.\n\n",
                Device.Name, Device.Multiprocessors,
                showAmount(double(Device.CacheBytes), "B"),
                showAmount(Device.PeakBytesPerSecond, "B/s"));
}

Error Prompts::addExamples(StringRef Resources, Shots Count, bool OfOperators) {
  std::string Top =
      joinPath(Resources, OfOperators ? "operator-examples" : "examples");
  KASSAY_LET(Names, listFolder(Top));
  if (Count != Shots::Few)
    Names.resize(Count == Shots::One ? 1 : 0);
  for (const std::string &Name : Names) {
    KASSAY_LET(Problem, readText(format("{0}/{1}/problem.py", Top, Name)));
    KASSAY_LET(Answer,
               readText(format("{0}/{1}/in_{2}.py", Top, Name, spell(In))));
    Examples += (*this)[OfOperators ? "operator example" : "example"] +
                fenced(Problem) + (*this)["example answer"] + fenced(Answer);
  }
  return Error::success();
}

Expected<Prompts> Prompts::load(StringRef Resources,
                                const PromptOptions &Options, bool ForOperators,
                                ArrayRef<std::string> Targets,
                                const std::optional<DeviceInfo> &Device) {
  Prompts Made;
  Made.In =
      Options.In.value_or(ForOperators ? Language::Triton : Language::Cuda);
  KASSAY_LET(Whole, readText(joinPath(Resources, "data/prompts.md")));
  for (StringRef Section : llvm::drop_begin(llvm::split(Whole, "\n## "))) {
    auto [Heading, Body] = Section.split('\n');
    Made.Sections[Heading] = Body.trim();
  }
  KASSAY_TRY(Made.addExamples(Resources, Options.Examples, ForOperators));
  if (!Options.Instructions.empty())
    KASSAY_TRY(readText(Options.Instructions).moveInto(Made.Instructions));

  KASSAY_LET(Known, Features::load(Resources));
  KASSAY_LET(Chips, loadTargets(Resources, Targets));
  if (Device && Device->isCuda()) {
    Made.Hardware = describe(*Device);
    // Not every architecture has a file.
    if (auto Own = llvm::expectedToOptional(
            loadTargets(Resources, format("sm_{0}", Device->Architecture)));
        Own && Chips.empty())
      Chips = std::move(*Own);
  }
  for (const Target &Chip : Chips)
    Made.Hardware += describe(Chip, Known, Made.In);
  return Made;
}

std::string Prompts::operator[](StringRef Heading) const {
  return Sections.at(Heading) + "\n\n";
}

std::string Prompts::rules(const EvalRequest &Asked,
                           const std::optional<OperatorSpec> &Operator) const {
  std::string Text = (*this)[spell(Asked.Keys.Rules.value_or(
      Operator ? Operator->Rules : Policy::KernelBench))];
  if (Asked.Under == Protocol::Hardened)
    Text += (*this)[Operator ? "operator hardened" : "hardened"];
  return Text;
}

std::string Prompts::terms(const EvalRequest &Asked,
                           const std::optional<OperatorSpec> &Operator) {
  const Config &Keys = Asked.Keys;
  std::string Terms;
  auto Add = [&](StringRef What, ArrayRef<std::string> Items) {
    if (!Items.empty())
      Terms += format("- {0}: {1}\n", What, llvm::join(Items, ", "));
  };
  Add("Its globals are changed", Asked.Overrides);
  Add("Also permitted", Keys.Allow);
  Add("Not permitted", Keys.Forbid);
  if (Keys.Cast.value_or(Precision::Declared) != Precision::Declared)
    Add("Inputs and weights are cast to", spell(*Keys.Cast).str());
  if (!Keys.Entry.empty())
    Add(Operator ? "Give the first function the name"
                 : "In place of ModelNew, name the class",
        Keys.Entry);
  if (!Operator)
    Add("The mode of both models",
        spell(Keys.Layers.value_or(Mode::Train)).str());
  return Terms;
}

std::string Prompts::task(const EvalRequest &Asked, StringRef Problem,
                          const std::optional<OperatorSpec> &Operator) const {
  std::string Text = (*this)[Operator ? "operator task" : "task"] +
                     (*this)[spell(In)] + rules(Asked, Operator) + Hardware +
                     Examples + (*this)["problem"] +
                     (Operator ? Problem.str() + "\n" : fenced(Problem)) +
                     terms(Asked, Operator) + "\n";
  if (StringRef Own = StringRef(Instructions).trim(); !Own.empty())
    Text += Own.str() + "\n\n";
  return Text;
}

} // namespace kassay
