#include "kassay/Analysis/Analysis.h"
#include "kassay/Checks/Check.h"
#include "kassay/Core/Replies.h"
#include "kassay/Frontend/Python.h"
#include "kassay/Portability/Portability.h"
#include "kassay/Support/Cache.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include <list>

namespace kassay {

bool isNativeFile(StringRef Path) {
  return isCudaFile(Path) || Path.ends_with(".cpp") || Path.ends_with(".cc");
}

std::string BuiltExtension::requestKey(const ExtensionSpec &Spec) {
  return contentKey(printJSON(encode(Spec)));
}

static bool provides(StringRef Directory, StringRef Module) {
  std::string Stem = joinPath(Directory, Module);
  return llvm::sys::fs::exists(Stem + ".py") ||
         llvm::sys::fs::exists(Stem + "/__init__.py");
}

/// Those that go by what a model's reference does, as globs to add. A run holds
/// an operator's submission to the same.
static std::string unfitChecks(const std::optional<OperatorSpec> &Operator) {
  if (!Operator)
    return "";
  std::string Globs =
      ",-cheat-ignored-input,-cheat-input-overwritten,-policy-precision,"
      "-policy-fixed-shape";
  if (!Operator->Computes)
    Globs += ",-policy-no-kernel,-policy-dead-kernel,-memory-unwritten-output";
  if (!Operator->Computes || Operator->HasTables)
    Globs += ",-policy-discarded-kernel,-policy-token-kernel,-cheat-unwritten-"
             "output";
  return Globs;
}

namespace {

class Analyzer : public host::Loader {
public:
  Analyzer(const Installation &Machine, const AnalysisJob &Job,
           StringRef Scratch, PreludeService Precompile)
      : Machine(Machine), Job(Job), Scratch(Scratch),
        Shop{{Machine, Sources, Nodes},
             Code,
             std::move(Precompile),
             parentPath(Job.Path),
             Job.Architecture,
             Job.Build.has_value(),
             Job.Build ? Job.Build->WarpWidth : std::nullopt,
             Job.TargetsAreNamed,
             Job.Profiles} {}

  Expected<Analysis> run() {
    Out.Checked.Path = Job.Path;
    Out.Checked.Rules = Job.Options.Rules.value_or(Policy::KernelBench);
    host::Interpretation Host;
    if (Job.Requested) {
      Sources.add(Job.Path, "");
      loadExtension(*Job.Requested, /*Sure=*/true);
      Host.Gaps.push_back({{Job.Path},
                           "an extension is put together while it runs, so its "
                           "launches were not analysed"});
    } else if (Program = read(); Program) {
      Host = host::interpret(*Program, *this, Sources);
      if (Program->Problem && !Program->Called &&
          Out.Checked.Rules != Policy::Lint)
        followReference(*Program);
    }
    KASSAY_TRY(std::move(Fault));
    if (Job.Recorded)
      Host = adopt(*Job.Recorded, Host.Events);
    if (Job.Build)
      for (Loaded &Entry : Extensions)
        KASSAY_TRY(build(Entry.Ext));
    KASSAY_TRY(conclude(Host));
    return std::move(Out);
  }

  const host::Node *loadExtension(const ExtensionSpec &Spec,
                                  bool Sure) override {
    std::string Request = BuiltExtension::requestKey(Spec);
    auto Known = llvm::find_if(
        Extensions, [&](const Loaded &L) { return L.Request == Request; });
    if (Known != Extensions.end()) {
      Known->Sure |= Sure;
      return Known->Ext.Code;
    }
    if (IsTrial)
      return nullptr;
    Expected<Extension> Ext =
        analyzeExtension(Shop, Spec, isNativeFile(Job.Path));
    if (!Ext)
      return fault(Ext.takeError());
    return Extensions.emplace_back(Request, std::move(*Ext), Sure).Ext.Code;
  }

  bool failsToBuild(const ExtensionSpec &Spec) const override {
    std::string Request = BuiltExtension::requestKey(Spec);
    return llvm::any_of(Extensions, [&](const Loaded &L) {
      return L.Request == Request && !L.Ext.Errors.empty();
    });
  }

  const host::Node *parseCode(const MappedText &Text, Loc Where) override {
    // Each takes a process.
    constexpr size_t MaxTexts = 64;
    if (auto Known = Executed.find(Text.text());
        Known != Executed.end() || Executed.size() == MaxTexts)
      return Known == Executed.end() ? nullptr : Known->second;
    Expected<const host::Node *> Parsed =
        readPythonText(Machine, Text.text(), Scratch, Where, Sources, Nodes);
    return Executed[Text.text()] = Parsed ? *Parsed : fault(Parsed.takeError());
  }

  const KernelEffect *effectOf(const Launch &L) override {
    const std::optional<KernelSummary> &Summary =
        Shop.Kernels[*L.KernelIndex].Summary;
    if (!Summary || Summary->ArgumentCount != L.Arguments.size())
      return nullptr;
    std::vector<MaybeInt> Key = {*L.KernelIndex, L.Grid.X,  L.Grid.Y, L.Grid.Z,
                                 L.Block.X,      L.Block.Y, L.Block.Z};
    for (const LaunchArgument &Given : L.Arguments)
      Key.push_back(Given.Integer);
    auto [Entry, IsNew] = Effects.try_emplace(std::move(Key));
    if (IsNew)
      Entry->second = kassay::effectOf(*Summary, L);
    return &Entry->second;
  }

  bool isInstalled(StringRef Package) const override {
    return llvm::any_of(Machine.PythonPaths, [&](const std::string &Directory) {
      return Directory != Shop.Directory && provides(Directory, Package);
    });
  }

  const host::Node *importModule(StringRef Name) override {
    // As in the player, what is installed comes first, but for the package
    // that transformers brings under a name that many a submission uses.
    if (Name.contains('.') || !provides(Shop.Directory, Name) ||
        (Name != "kernels" && isInstalled(Name)))
      return nullptr;
    std::string Path = joinPath(Shop.Directory, Name) + ".py";
    if (llvm::sys::fs::exists(Path))
      return readCode(Path);
    return Nodes.make(host::Op::Opaque, {}, {},
                      format("the package '{0}' is not analysed", Name));
  }

  std::optional<MappedText> readFile(StringRef Path) override {
    if (!Shop.Written.contains(Path.str()))
      Out.FilesRead.push_back(Path.str());
    return llvm::expectedToOptional(Shop.read(Path));
  }
  void writeFile(StringRef Path, const MappedText &Text) override {
    Shop.Written[Path.str()] = Text;
  }

  unsigned addKernel(StringRef Name, Loc Where) override {
    auto Known = llvm::find_if(
        Shop.Kernels, [&](const Kernel &K) { return K.Where == Where; });
    if (Known != Shop.Kernels.end())
      return Known - Shop.Kernels.begin();
    if (IsTrial)
      return 0;
    Shop.Kernels.push_back({Name.str(), Where, /*IsTriton=*/true});
    return Shop.Kernels.size() - 1;
  }
  std::string kernelName(unsigned Index) const override {
    return Shop.Kernels[Index].Name;
  }

private:
  Reading reading(const host::Interpretation &Host) {
    Reading Made = {&Shop, &Host};
    for (const Loaded &Each : Extensions)
      Made.Extensions.push_back(&Each.Ext);
    return Made;
  }

  Expected<Reading> readAs(const Dialect &Speaks) {
    auto &[Other, Host] = Others.emplace_back();
    Other = std::make_unique<Analyzer>(Machine, Job, Scratch, Shop.Precompile);
    Other->Shop.Speaks = Speaks;
    if (Other->Program = Other->read(); Other->Program)
      Host = host::interpret(*Other->Program, *Other, Other->Sources);
    KASSAY_TRY(std::move(Other->Fault));
    for (const Loaded &Each : Other->Extensions)
      llvm::append_range(Host.Gaps, Each.Ext.Gaps);
    return Other->reading(Host);
  }

  const Reading *readOnTrial() {
    if (!std::exchange(HasTrial, true) && !Program->Problem) {
      IsTrial = true;
      Trials = host::interpretTrials(*Program, *this, Sources);
      if (!Trials.empty())
        OnTrial = reading(Trials.front().second);
    }
    return OnTrial.Host ? &OnTrial : nullptr;
  }

  Expected<std::vector<Finding>> assess(const host::Interpretation &Host) {
    Reading Native = reading(Host);
    Native.OnTrial = [this] { return readOnTrial(); };
    KASSAY_LET(Found,
               assessPortability({Job.Targets, Job.TargetsAreNamed, Native,
                                  std::bind_front(&Analyzer::readAs, this),
                                  Job.IsConfined ? Scratch.str() : ""}));
    if (Job.TargetsAreNamed) {
      Out.Checked.Targets = std::move(Found.Whole);
      for (auto [Shown, Row] : llvm::zip(Out.Checked.Kernels, Found.Kernels))
        Shown.Targets = std::move(Row);
    }
    return std::move(Found.Findings);
  }

  struct Loaded {
    std::string Request;
    Extension Ext;
    bool Sure;
  };

  /// The interpreter knows nothing of errors, so they wait until it is done.
  std::nullptr_t fault(Error Cause) {
    Fault = joinErrors(std::move(Fault), std::move(Cause));
    return nullptr;
  }

  const host::Node *readCode(StringRef Path,
                             ArrayRef<std::string> Overrides = {}) {
    return take(readPython(Machine, Path, Overrides, Sources, Nodes));
  }

  const host::Node *take(Expected<PythonFile> File) {
    if (!File)
      return fault(File.takeError());
    if (auto *Invalid = std::get_if<Finding>(&*File)) {
      Out.Checked.Findings.push_back(*Invalid);
      Out.Checked.State = Status::Failed;
      return nullptr;
    }
    return std::get<const host::Node *>(*File);
  }

  /// It may be a model's whole reply.
  const host::Node *readSubmission() {
    const CheckOptions &Options = Job.Options;
    StringRef Entry = !Options.Operator ? Options.Entry
                      : Options.Called.Main.empty()
                          ? Options.Called.Functions.front().Name
                          : Options.Called.Main;
    return take(readPythonOrReply(Machine, Job.Path, Entry, Scratch,
                                  Out.Unfenced, Sources, Nodes));
  }

  /// The launches of a run, which are the player's claims, with our kernels.
  host::Interpretation adopt(const Trace &Recorded,
                             const Trace &Derived) const {
    host::Interpretation Made;
    for (Launch L : Recorded.Launches) {
      auto IsNamed = [&](const Kernel &K) {
        return K.Name == L.Kernel && K.Code;
      };
      if (llvm::count_if(Shop.Kernels, IsNamed) != 1)
        continue;
      L.KernelIndex =
          llvm::find_if(Shop.Kernels, IsNamed) - Shop.Kernels.begin();
      auto Site = llvm::find_if(Derived.Launches, [&](const Launch &Other) {
        return Other.KernelIndex == L.KernelIndex;
      });
      L.Where =
          Site == Derived.Launches.end() ? Location{Job.Path} : Site->Where;
      for (LaunchArgument &Given : L.Arguments)
        Given.Pointee.reset();
      Made.Events.Launches.push_back(std::move(L));
    }
    Made.HasAllLaunches = Recorded.Launches.size() < Trace::MaxLaunches;
    return Made;
  }

  void followReference(const host::Program &Submission) {
    size_t Kernels = Shop.Kernels.size();
    Reference = host::interpret({Job.Options.Problem,
                                 Submission.Problem,
                                 "Model",
                                 {},
                                 nullptr,
                                 Submission.Problem,
                                 Submission.Cast,
                                 Submission.Layers},
                                *this, Sources);
    // A problem may have kernels too.
    Shop.Kernels.erase(Shop.Kernels.begin() + static_cast<ptrdiff_t>(Kernels),
                       Shop.Kernels.end());
    if (Reference->Flow.Outcomes.empty())
      Reference.reset();
  }

  std::optional<host::Program> read() {
    host::Program Program = {.Path = Job.Path,
                             .Entry = Job.Options.Entry,
                             .Cast = Job.Options.Cast,
                             .Layers = Job.Options.Layers};
    if (isNativeFile(Job.Path)) {
      Expected<MappedText> Text = Sources.load(Job.Path);
      if (!Text) {
        Out.Checked.Findings.push_back({finding::Input,
                                        Severity::Error,
                                        {Job.Path},
                                        toString(Text.takeError())});
        Out.Checked.State = Status::Failed;
        return std::nullopt;
      }
      if (std::optional<std::string> Code = unfenceNative(Text->text()))
        Shop.Written[Job.Path] =
            MappedText::verbatim(*Code, Sources.add(Job.Path, *Code));
      Program.Native = {.Where = Text->origin(),
                        .Name = "submission",
                        .Files = {MappedText(Job.Path)},
                        .WithCuda = isCudaFile(Job.Path)};
      for (const std::string &Flag : Job.Options.Flags) {
        std::string Quoted;
        llvm::raw_string_ostream OS(Quoted);
        llvm::sys::printArg(OS, Flag, /*Quote=*/true);
        (isCudaFile(Job.Path) ? Program.Native->CudaFlags
                              : Program.Native->CFlags)
            .emplace_back(Quoted, Text->origin());
      }
    } else {
      Program.Module = readSubmission();
    }
    if (!Job.Options.Adapter.empty())
      Program.Adapter = readCode(Job.Options.Adapter);
    if (Out.Checked.State == Status::Failed || (!Program.Native && !Program.Module))
      return std::nullopt;

    if (const std::optional<OperatorSpec> &Operator = Job.Options.Operator) {
      Program.Called = Job.Options.Called;
      auto Spell = [](bool Value) { return Value ? "True" : "False"; };
      Program.Problem =
          parseCode(MappedText(format(
                        "_positional, _destinations = {0}, {1}\n{2}",
                        Spell(Program.Native.has_value()),
                        Spell(Program.Called->Destinations), Operator->Calls)),
                    Program.Native   ? Program.Native->Where
                    : Program.Module ? Program.Module->Where
                                     : Loc());
      if (!Program.Problem)
        return std::nullopt;
    } else if (!Job.Options.Problem.empty())
      Program.Problem = readCode(Job.Options.Problem, Job.Options.Overrides);
    if (Out.Checked.State != Status::Failed)
      return Program;
    const Finding &Cause = Out.Checked.Findings.back();
    Out.BrokenProblem = format("{0}:{1}: {2}", Cause.Where.Path,
                               Cause.Where.Line, Cause.Message);
    Out.Checked.Findings.pop_back();
    return std::nullopt;
  }

  Error build(Extension &Ext) {
    BuiltExtension Built = {BuiltExtension::requestKey(Ext.Spec),
                            {Ext.Spec.Name}};
    if (!Ext.Spec.FlagsKnown || !Ext.Spec.NameKnown)
      return Error::success();
    if (Ext.Errors.empty() && !Ext.Unsupported) {
      Built.CacheName = buildKey(Shop, Ext) + ".so";
      Built.Record.Binding = usesPybind11(Ext) ? "pybind11" : "thunks";
      std::optional<std::string> Cached =
          Cache(Job.Build->Cache).find(Built.CacheName);
      Built.Record.Cached = Cached.has_value();
      std::string Path = Cached.value_or(joinPath(Scratch, Built.CacheName));
      if (!Cached)
        KASSAY_TRY(buildExtension(Shop, Ext, Job.Build->TorchLibrary, Path));
      if (Ext.Errors.empty() && !Ext.Unsupported) {
        KASSAY_LET(Bytes, kassay::readFile(Path));
        Built.Library = llvm::encodeBase64(Bytes);
      }
    }
    Built.Errors = Ext.Errors;
    // What is put together while it runs stands in no file.
    if (Job.Profiles && !Job.Requested)
      Built.Origins = lineOrigins(Shop, Ext);
    if (Ext.Errors.empty())
      Built.Record.Fallback = Ext.Unsupported;
    Out.Built.push_back(std::move(Built));
    return Error::success();
  }

  /// Returns whether any build error stands.
  bool reportBuilds(host::Interpretation &Host) {
    bool AnyBuilds = llvm::any_of(
        Extensions, [](const Loaded &L) { return L.Ext.Errors.empty(); });
    bool Broken = false;
    for (const auto &[Request, Ext, Sure] : Extensions) {
      llvm::append_range(Host.Gaps, Ext.Gaps);
      // A variant that may be tried and dropped is no error while another
      // builds.
      // Nor is a failure that the submission is seen to catch, and to get by.
      bool Stands =
          Sure || (!AnyBuilds && (Host.Flow.Outcomes.empty() ||
                                  !Host.Flow.Outcomes.front().Complete ||
                                  Out.Checked.Rules == Policy::Lint));
      Broken |= Stands && !Ext.Errors.empty();
      for (Finding Found : Ext.Errors) {
        Found.Level = Stands ? Severity::Error : Severity::Warning;
        Out.Checked.Findings.push_back(std::move(Found));
      }
    }
    return Broken;
  }

  void prove(const host::Interpretation &Host, Proofs &Proved) {
    bool SizesAreOpen = Program && !Program->Problem;
    Proved.prove(Host, SizesAreOpen);
    for (auto [Index, Shown] : llvm::enumerate(Out.Checked.Kernels))
      Proved.conclude(Index, Shown);
    if (!SizesAreOpen || !Proved.haveDoubts())
      return;
    IsTrial = true;
    for (auto &[Sizes, Tried] : host::interpretTrials(*Program, *this, Sources))
      Proved.tryOut(Tried, Sizes);
  }

  Error conclude(host::Interpretation &Host) {
    Result &Checked = Out.Checked;
    if (isNativeFile(Job.Path) && !Extensions.empty()) {
      const Extension &Ext = Extensions.front().Ext;
      Out.ModuleName = Ext.ModuleName;
      if (!Ext.ModuleName && Ext.Code && !Job.Options.Rules)
        Checked.Rules = Policy::Lint;
    }
    bool NoEntry = llvm::any_of(Host.Findings, [](const Finding &F) {
      return F.Check == finding::Entry;
    });
    if (reportBuilds(Host) || NoEntry)
      Checked.State = Status::Failed;
    llvm::append_range(Checked.Findings, Host.Findings);
    for (const Kernel &K : Shop.Kernels)
      Checked.Kernels.push_back({K.Name, Sources.resolve(K.Where)});
    for (const Launch &L : Host.Events.Launches) {
      std::vector<KernelLaunch> &Shown =
          Checked.Kernels[*L.KernelIndex].Launches;
      if (KernelLaunch New = KernelLaunch::of(L);
          Shown.size() < KernelResult::MaxLaunches &&
          !llvm::is_contained(Shown, New))
        Shown.push_back(std::move(New));
    }
    for (const Launch &L : Host.Events.Launches)
      if (llvm::none_of(Out.Launches, [&](const Launch &Seen) {
            return Seen.Kernel == L.Kernel;
          }))
        Out.Launches.push_back(L);
    if (Checked.State == Status::Failed)
      return Error::success();

    KASSAY_LET(Filter,
               CheckFilter::parse(Job.Options.Checks +
                                  unfitChecks(Job.Options.Operator) +
                                  (Job.Recorded ? ",-cheat-*,-policy-*" : "")));
    KASSAY_LET(Limits, LaunchLimits::load(Machine.Resources));
    KASSAY_LET(Permitted, Permissions::make(Checked.Rules, Job.Options.Allow,
                                            Job.Options.Forbid));
    Proofs Proved(Sources, Shop.Kernels, Job.Profiles);
    auto IsOn = [&](StringRef Family) {
      return llvm::any_of(checkNames(), [&](StringRef Name) {
        return Name.starts_with(Family) && Filter.contains(Name);
      });
    };
    if (IsOn("memory-") || IsOn("sync-") || Job.Profiles)
      prove(Host, Proved);
    Out.Patterns = Proved.patterns();
    std::vector<Finding> Unportable;
    if (Job.TargetsAreNamed || (!Job.Targets.empty() && IsOn("portability-")))
      KASSAY_TRY(assess(Host).moveInto(Unportable));
    runChecks({Sources, Host, Shop.Kernels, Limits,
               Reference ? &*Reference : nullptr, Permitted, Proved,
               Unportable},
              Filter, Checked);
    // AT_DISPATCH makes an instance for every type, and one is launched.
    llvm::erase_if(
        Checked.Kernels, [All = Checked.Kernels](const KernelResult &K) {
          return K.Launches.empty() &&
                 llvm::any_of(All, [&](const KernelResult &Other) {
                   return Other.Where == K.Where && !Other.Launches.empty();
                 });
        });
    for (const Note &Gap : Host.Gaps)
      Checked.Findings.push_back(
          {finding::Unanalyzed, Severity::Note, Gap.Where, Gap.Message});
    if (!Host.Gaps.empty())
      Checked.State = Status::Partial;
    llvm::stable_sort(Checked.Findings, [](const Finding &A, const Finding &B) {
      return std::tie(A.Where.Path, A.Where.Line, A.Where.Column) <
             std::tie(B.Where.Path, B.Where.Line, B.Where.Column);
    });
    return Error::success();
  }

  const Installation &Machine;
  const AnalysisJob &Job;
  StringRef Scratch;
  SourceTable Sources;
  host::Arena Nodes;
  llvm::LLVMContext Code;
  Workshop Shop;
  std::deque<Loaded> Extensions;
  llvm::StringMap<const host::Node *> Executed;
  std::map<std::vector<MaybeInt>, KernelEffect> Effects;
  std::optional<host::Program> Program;
  std::optional<host::Interpretation> Reference;
  /// The same submission, under other chips' macros.
  std::list<std::pair<std::unique_ptr<Analyzer>, host::Interpretation>> Others;
  /// Whether the kernels are all known, and made-up sizes are being tried.
  bool IsTrial = false, HasTrial = false;
  std::vector<std::pair<host::TrialSizes, host::Interpretation>> Trials;
  Reading OnTrial;
  Error Fault = Error::success();
  Analysis Out;
};

} // namespace

Expected<Analysis> analyzeSubmission(const Installation &Machine,
                                     const AnalysisJob &Job, StringRef Scratch,
                                     PreludeService Precompile) {
  auto Worker =
      std::make_unique<Analyzer>(Machine, Job, Scratch, std::move(Precompile));
  Expected<Analysis> Result = Worker->run();
  // The process is about to end, and taking Clang apart is slow.
  llvm::BuryPointer(std::move(Worker));
  return Result;
}

} // namespace kassay
