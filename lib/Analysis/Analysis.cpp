#include "kassay/Analysis/Analysis.h"
#include "Reader.h"
#include "kassay/Checks/Check.h"
#include "kassay/Support/Cache.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/BuryPointer.h"
#include <list>

namespace kassay {

bool isNativeFile(StringRef Path) {
  return isCudaFile(Path) || Path.ends_with(".cpp") || Path.ends_with(".cc");
}

std::string BuiltExtension::requestKey(const ExtensionSpec &Spec) {
  return contentKey(printJSON(encode(Spec)));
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
    Globs += ",-policy-no-kernel,-policy-dead-kernel";
  if (!Operator->Computes || Operator->IsCanonical)
    Globs += ",-memory-unwritten-output";
  if (!Operator->Computes || Operator->HasTables)
    Globs += ",-policy-discarded-kernel,-policy-token-kernel,-cheat-unwritten-"
             "output";
  return Globs;
}

namespace {

class Analyzer {
public:
  Analyzer(const Installation &Machine, const AnalysisJob &Job,
           StringRef Scratch, PreludeService Precompile)
      : Machine(Machine), Job(Job), Scratch(Scratch),
        In(Machine, Job, Scratch, std::move(Precompile), Out) {}

  Expected<Analysis> run() {
    Out.Checked.Path = Job.Path;
    Out.Checked.Rules = Job.Options.Rules.value_or(Policy::KernelBench);
    host::Interpretation Host;
    if (Job.Requested) {
      Sources.add(Job.Path, "");
      In.loadExtension(*Job.Requested, /*Sure=*/true);
      Host.Gaps.push_back({{Job.Path},
                           "an extension is put together while it runs, so its "
                           "launches were not analysed"});
    } else if (Program = In.read(); Program) {
      Host = In.interpret(*Program);
      if (Program->Problem && !Program->Called &&
          Out.Checked.Rules != Policy::Lint)
        followReference(*Program);
    }
    KASSAY_TRY(In.takeFault());
    if (Job.Recorded)
      Host = adopt(*Job.Recorded, Host.Events);
    if (Job.Build)
      for (Reader::Loaded &Entry : In.Extensions)
        KASSAY_TRY(build(Entry.Ext));
    KASSAY_TRY(conclude(Host));
    KASSAY_TRY(In.takeFault());
    return std::move(Out);
  }

private:
  Expected<Reading> readAs(const Dialect &Speaks) {
    auto &[Unused, Other, Host] = Others.emplace_back();
    Other.emplace(Machine, Job, Scratch, Shop.Precompile, Unused);
    Other->Shop.Speaks = Speaks;
    if (std::optional<host::Program> Again = Other->read())
      Host = Other->interpret(*Again);
    KASSAY_TRY(Other->takeFault());
    for (const Reader::Loaded &Each : Other->Extensions)
      llvm::append_range(Host.Gaps, Each.Ext.Gaps);
    return Other->reading(Host);
  }

  const Reading *readOnTrial() {
    if (!std::exchange(HasTrial, true) && !Program->Problem) {
      In.IsTrial = true;
      Trials = host::interpretTrials(*Program, In, Sources);
      if (!Trials.empty())
        OnTrial = In.reading(Trials.front().second);
    }
    return OnTrial.Host ? &OnTrial : nullptr;
  }

  Expected<std::vector<Finding>> assess(const host::Interpretation &Host) {
    Reading Native = In.reading(Host);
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
    Reference = In.interpret({Job.Options.Problem,
                              Submission.Problem,
                              "Model",
                              {},
                              nullptr,
                              Submission.Problem,
                              Submission.Cast,
                              Submission.Layers});
    // A problem may have kernels too.
    Shop.Kernels.erase(Shop.Kernels.begin() + static_cast<ptrdiff_t>(Kernels),
                       Shop.Kernels.end());
    if (Reference->Flow.Outcomes.empty())
      Reference.reset();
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
        KASSAY_LET(Bytes, readFile(Path));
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
    bool AnyBuilds = llvm::any_of(In.Extensions, [](const Reader::Loaded &L) {
      return L.Ext.Errors.empty();
    });
    bool Broken = false;
    for (const auto &[Request, Ext, Sure] : In.Extensions) {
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
    In.IsTrial = true;
    for (auto &[Sizes, Tried] : host::interpretTrials(*Program, In, Sources))
      Proved.tryOut(Tried, Sizes);
  }

  Error conclude(host::Interpretation &Host) {
    Result &Checked = Out.Checked;
    if (isNativeFile(Job.Path) && !In.Extensions.empty()) {
      const Extension &Ext = In.Extensions.front().Ext;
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
  Analysis Out;
  Reader In;
  SourceTable &Sources = In.Sources;
  Workshop &Shop = In.Shop;
  std::optional<host::Program> Program;
  std::optional<host::Interpretation> Reference;
  /// The same submission, under other chips' macros.
  std::list<std::tuple<Analysis, std::optional<Reader>, host::Interpretation>>
      Others;
  bool HasTrial = false;
  std::vector<std::pair<host::TrialSizes, host::Interpretation>> Trials;
  Reading OnTrial;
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
