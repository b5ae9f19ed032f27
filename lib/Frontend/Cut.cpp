#include "Cut.h"
#include "Entities.h"
#include "Laxities.h"
#include "kassay/Support/Cache.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Lex/Lexer.h"
#include "clang/Lex/PPCallbacks.h"
#include "clang/Lex/Preprocessor.h"
#include <set>

using namespace clang;

namespace kassay {

template <typename Attribute> static bool isWritten(const Decl &D) {
  const auto *Found = D.getAttr<Attribute>();
  return Found && !Found->isImplicit();
}

bool isDeviceOnly(const Decl &D) {
  return D.hasAttr<CUDAGlobalAttr>() ||
         (isWritten<CUDADeviceAttr>(D) && !D.hasAttr<CUDAHostAttr>());
}

static bool isOnDevice(const Decl &D) {
  return D.hasAttr<CUDAGlobalAttr>() || isWritten<CUDADeviceAttr>(D) ||
         isWritten<CUDAConstantAttr>(D) || D.hasAttr<CUDASharedAttr>();
}

/// Whether NVRTC can compile the toolkit's header \p Name.
static bool isDeviceHeader(StringRef Name) {
  for (StringRef Prefix :
       {"cuda_fp", "cuda_bf16", "cuda_pipeline", "cuda_awbarrier", "mma.h",
        "cuComplex.h", "cooperative_groups", "cuda/", "cub/block", "cub/warp",
        "cub/thread", "curand_kernel.h", "math_constants.h", "hip/"})
    if (Name.starts_with(Prefix))
      return true;
  return false;
}

/// Ours, for a header that NVRTC can compile only a part of.
static StringRef standInFor(StringRef Name) {
  return Name == "cub/cub.cuh"            ? "Cub.h"
         : Name == "ATen/cuda/Atomic.cuh" ? "Atomic.h"
                                          : "";
}

namespace {

/// Bytes of one of the user's files.
struct Span {
  FileID File;
  unsigned Begin = 0, End = 0;

  bool contains(UserFiles::Place Where) const {
    return Where.first == File && Begin <= Where.second && Where.second < End;
  }
};

/// A declaration or a macro. It stays if code that stays mentions its name.
struct Item {
  Span Extent;
  std::vector<std::string> Names;
  bool Kept = false;
};

struct Include {
  Span Extent;
  /// The user's header that was entered here.
  FileID Entered;
  bool Kept = false;
};

struct Word {
  unsigned Begin, End;
  StringRef Identifier;
  bool InDirective;
};

} // namespace

class Cutter::Implementation {
public:
  explicit Implementation(const Installation &Machine) : Machine(Machine) {}

  class Observer : public PPCallbacks {
  public:
    explicit Observer(Implementation &Self) : Self(Self) {}

    void InclusionDirective(SourceLocation Hash, const Token &, StringRef Name,
                            bool, CharSourceRange NameRange,
                            OptionalFileEntryRef File, StringRef, StringRef,
                            const Module *, bool,
                            SrcMgr::CharacteristicKind) override {
      if (!Self.Files->contains(Hash))
        return;
      bool Declared = File && Self.Machine.isUnderIncludeRoot(File->getName());
      Self.UsesCccl |= Declared || Name.starts_with("cuda/") ||
                       Name.starts_with("cub/") || Name.starts_with("curand") ||
                       Name.starts_with("cooperative_groups") ||
                       Name.starts_with("cuda_pipeline") ||
                       Name.starts_with("cuda_awbarrier");
      if (StringRef Own = standInFor(Name); !Own.empty() && !Declared)
        Self.StandIns.insert(Own);
      Span Extent = Self.spanOf({Hash, Hash});
      Extent.End = Self.Files->place(NameRange.getEnd()).second;
      Self.Includes.push_back({Extent, {}, Declared || isDeviceHeader(Name)});
    }

    void LexedFileChanged(FileID File, LexedFileChangeReason Reason,
                          SrcMgr::CharacteristicKind, FileID,
                          SourceLocation) override {
      const SourceManager &SM = Self.Files->SM;
      if (Reason == LexedFileChangeReason::EnterFile &&
          Self.Files->contains(SM.getLocForStartOfFile(File)) &&
          Self.Files->contains(SM.getIncludeLoc(File)))
        Self.Includes.back().Entered = File;
      else if (OptionalFileEntryRef Entry = SM.getFileEntryRefForID(File);
               Entry && File != SM.getMainFileID() &&
               SM.isInSystemHeader(SM.getLocForStartOfFile(File)))
        Self.LibraryFiles.insert(Entry->getName().str());
    }

    void MacroDefined(const Token &Name, const MacroDirective *Macro) override {
      if (Self.Files->contains(Name.getLocation()))
        Self.Macros.push_back(
            {Self.spanOf({Name.getLocation(),
                          Macro->getMacroInfo()->getDefinitionEndLoc()}),
             {Name.getIdentifierInfo()->getName().str()}});
    }

    void SourceRangeSkipped(SourceRange Range, SourceLocation) override {
      if (Self.Files->contains(Range.getBegin()))
        Self.Skipped.push_back(Self.spanOf(Range));
    }

  private:
    Implementation &Self;
  };

  std::vector<const FunctionDecl *> run(ASTContext &Context, HostUnit &Out) {
    for (const Decl *D : Context.getTranslationUnitDecl()->noload_decls())
      if (!D->isFromASTFile())
        classify(*D);
    FileID Main = Files->SM.getMainFileID();
    for (const std::string &Path : LibraryFiles)
      Out.LibraryStamps.push_back(fileStamp(Path));
    emptyBodies(Main, Out);
    for (const Include &Directive : Includes)
      if (Directive.Entered.isValid())
        emptyBodies(Directive.Entered, Out);
    if (llvm::none_of(Declarations, [](const Item &I) { return I.Kept; }))
      return {};

    keepWhatIsMentioned();
    Device.Text.append(preamble(), {});
    splice(Main);
    Out.Device = std::move(Device);
    return Kernels;
  }

  const Installation &Machine;
  UserFiles *Files = nullptr;
  const LangOptions *Language = nullptr;
  std::vector<Span> DeviceFunctions, LentFunctions;

private:
  Span spanOf(SourceRange Range) const {
    const SourceManager &SM = Files->SM;
    CharSourceRange Expanded = SM.getExpansionRange(Range);
    auto [File, Begin] = SM.getDecomposedLoc(Expanded.getBegin());
    auto [LastFile, Last] = SM.getDecomposedLoc(Expanded.getEnd());
    if (File != LastFile)
      return {File, Begin, Begin};
    return {File, Begin,
            Last + Lexer::MeasureTokenLength(Expanded.getEnd(), SM, *Language)};
  }

  const std::vector<Word> &words(FileID File) {
    auto [Entry, IsNew] = Words.try_emplace(File);
    if (!IsNew)
      return Entry->second;
    Lexer Raw(File, Files->SM.getBufferOrFake(File), Files->SM, *Language);
    bool InDirective = false;
    for (Token T; Raw.LexFromRawLexer(T), T.isNot(tok::eof);) {
      if (T.isAtStartOfLine())
        InDirective = T.is(tok::hash);
      unsigned Begin = Files->SM.getFileOffset(T.getLocation());
      Entry->second.push_back(
          {Begin, Begin + T.getLength(),
           T.is(tok::raw_identifier) ? T.getRawIdentifier() : "", InDirective});
    }
    return Entry->second;
  }

  ArrayRef<Word> words(const Span &Extent) {
    return ArrayRef(words(Extent.File))
        .drop_while([&](const Word &W) { return W.Begin < Extent.Begin; })
        .take_while([&](const Word &W) { return W.Begin < Extent.End; });
  }

  // Which declarations stay.

  void addKernel(const FunctionDecl &Kernel) {
    Kernels.push_back(&Kernel);
    Device.Kernels.push_back(
        describeDeviceEntity(Kernel, Files->map(Kernel.getLocation())));
  }

  void noteFunction(const FunctionDecl &Function, const Span &Extent) {
    if (definesDeviceFunction(Function)) {
      Device.LacksDefinition = true;
      Device.TakesNvcc =
          format("'{0}' is defined without the __device__ of its declaration",
                 Function.getNameAsString());
    }
    if (!isDeviceOnly(Function))
      return;
    DeviceFunctions.push_back(Extent);
    if (nvccLendsToHost(Function))
      LentFunctions.push_back(Extent);
    if (!Function.doesThisDeclarationHaveABody())
      return;
    if (const Stmt *Body = Function.getBody();
        Body && Body->getBeginLoc().isFileID())
      DeviceBodies.push_back(spanOf(Body->getSourceRange()));
    if (!Function.hasAttr<CUDAGlobalAttr>() || Function.isInvalidDecl())
      return;
    size_t Before = Kernels.size();
    if (const FunctionTemplateDecl *Template =
            Function.getDescribedFunctionTemplate())
      for (const FunctionDecl *Instance : Template->specializations())
        if (Instance->isTemplateInstantiation() && Instance->isDefined())
          addKernel(*Instance);
    if (Kernels.size() == Before)
      addKernel(Function);
  }

  /// Returns whether it has members for the device.
  bool classifyMembers(const RecordDecl &Record) {
    bool ForDevice = false;
    for (const Decl *Member : Record.decls()) {
      const FunctionDecl *Method = Member->getAsFunction();
      if (const auto *Nested = dyn_cast<RecordDecl>(Member);
          Nested && !Nested->isImplicit())
        ForDevice |= classifyMembers(*Nested);
      if (!Method || Method->isImplicit())
        continue;
      Span Extent = spanOf(Member->getSourceRange());
      noteFunction(*Method, Extent);
      ForDevice |= isOnDevice(*Method);
      if (!isOnDevice(*Method) && !Method->isConstexpr() &&
          Method->isUserProvided())
        HostMethods.push_back(Extent);
    }
    return ForDevice;
  }

  void classify(const Decl &Whole, std::optional<Span> Outer = std::nullopt) {
    if (Whole.isImplicit() || !Files->contains(Whole.getLocation()))
      return;
    Item Found = {Outer.value_or(spanOf(Whole.getSourceRange()))};
    // `alignas` comes before where a declaration is said to begin.
    for (const AlignedAttr *Alignment : Whole.specific_attrs<AlignedAttr>())
      if (Span Written = spanOf(Alignment->getRange());
          Alignment->isAlignas() && Written.File == Found.Extent.File)
        Found.Extent.Begin = std::min(Found.Extent.Begin, Written.Begin);
    if (isa<NamespaceDecl, LinkageSpecDecl>(Whole)) {
      const auto *Linkage = dyn_cast<LinkageSpecDecl>(&Whole);
      for (const Decl *Inner : cast<DeclContext>(Whole).noload_decls())
        classify(*Inner, Linkage && !Linkage->hasBraces()
                             ? std::optional(Found.Extent)
                             : std::nullopt);
      return;
    }

    const auto *Template = dyn_cast<TemplateDecl>(&Whole);
    const Decl &D = Template && Template->getTemplatedDecl()
                        ? *Template->getTemplatedDecl()
                        : Whole;
    bool MayStay = true;
    Found.Kept = isOnDevice(D);
    if (const auto *Function = dyn_cast<FunctionDecl>(&D)) {
      noteFunction(*Function, Found.Extent);
      MayStay = Function->isConstexpr();
    } else if (const auto *Variable = dyn_cast<VarDecl>(&D)) {
      MayStay = Variable->getType().isConstant(D.getASTContext()) ||
                Variable->isTemplated();
      if (!Found.Kept && !MayStay)
        Device.HostVariables.insert(Variable->getName());
      if (Found.Kept && !D.hasAttr<CUDASharedAttr>() && !D.isTemplated() &&
          !D.isInvalidDecl())
        Device.Variables.push_back(
            describeDeviceEntity(*Variable, Files->map(D.getLocation())));
    } else if (const auto *Record = dyn_cast<RecordDecl>(&D)) {
      Found.Kept = classifyMembers(*Record);
    } else if (const auto *Enumeration = dyn_cast<EnumDecl>(&D)) {
      for (const EnumConstantDecl *Constant : Enumeration->enumerators())
        Found.Names.push_back(Constant->getNameAsString());
    } else if (const auto *Using = dyn_cast<UsingDirectiveDecl>(&D)) {
      // Only the libraries that the cut lacks have namespaces that it lacks.
      std::string Name =
          Using->getNominatedNamespace()->getQualifiedNameAsString();
      if (llvm::none_of(std::array{"at::", "torch::", "c10::", "std::",
                                   "pybind11", "thrust"},
                        [&](StringRef Absent) {
                          return StringRef(Name).starts_with(Absent);
                        }))
        return;
    }
    if (const auto *Named = dyn_cast<NamedDecl>(&D); Named && MayStay)
      Found.Names.push_back(Named->getNameAsString());
    Declarations.push_back(std::move(Found));
  }

  /// Goes by words, not by the AST, which has nothing of what was skipped.
  void keepWhatIsMentioned() {
    std::multimap<StringRef, Item *> ByName;
    std::vector<StringRef> Pending;
    auto Mention = [&](const Span &Extent) {
      for (const Word &W : words(Extent))
        if (!W.Identifier.empty() &&
            llvm::none_of(HostMethods, [&](const Span &S) {
              return S.contains({Extent.File, W.Begin});
            }))
          Pending.push_back(W.Identifier);
    };
    for (Item &Candidate : llvm::concat<Item>(Declarations, Macros)) {
      for (const std::string &Name : Candidate.Names)
        ByName.emplace(Name, &Candidate);
      if (Candidate.Kept)
        Mention(Candidate.Extent);
    }
    llvm::for_each(Skipped, Mention);
    for (const DeviceEntity &Kernel : Device.Kernels) {
      SmallVector<StringRef> Parts;
      llvm::SplitString(Kernel.Expression, Parts, "&*<>(),: ");
      llvm::append_range(Pending, Parts);
    }

    while (!Pending.empty()) {
      StringRef Name = Pending.back();
      Pending.pop_back();
      if (!Mentioned.insert(Name).second)
        continue;
      for (auto [It, End] = ByName.equal_range(Name); It != End; ++It)
        if (!std::exchange(It->second->Kept, true))
          Mention(It->second->Extent);
    }
  }

  // The text.

  /// Each header costs NVRTC time, so only those that are wanted come.
  std::string preamble() const {
    bool Narrow = false, Torch = false;
    for (StringRef Name : Mentioned.keys()) {
      Narrow |= Name.contains("half") || Name.contains("bfloat");
      Torch |= llvm::is_contained(
                   {"at", "c10", "torch", "Half", "BFloat16", "C10_WARP_SIZE"},
                   Name) ||
               Name.contains("TensorAccessor");
    }
    std::string Text = UsesCccl ? "#define KASSAY_USES_CCCL\n" : "";
    Text += format("#include <kassay/device/{0}.h>\n", Torch ? "Torch" : "Std");
    if (Narrow)
      Text += "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n";
    for (StringRef Header : StandIns)
      Text += format("#include <kassay/device/{0}>\n", Header);
    return Text;
  }

  /// Directives stay, wherever they are: a host function may define a macro.
  void blank(std::string &Text, const Span &Extent) {
    for (const Word &W : words(Extent))
      for (char &C : llvm::MutableArrayRef(&Text[W.Begin],
                                           W.InDirective ? 0 : W.End - W.Begin))
        C = C == '\n' ? C : ' ';
  }

  void emptyBodies(FileID File, HostUnit &Out) {
    std::string Text = Files->text(File).text();
    for (const Span &Body : DeviceBodies)
      if (Body.File == File && Body.End > Body.Begin + 2)
        blank(Text, {File, Body.Begin + 1, Body.End - 1});
    Out.WithoutDeviceBodies[Files->path(File)] = std::move(Text);
  }

  void splice(FileID File) {
    const MappedText &Source = Files->text(File);
    std::string Text = Source.text();
    for (const Item &Declared : Declarations)
      if (Declared.Extent.File == File && !Declared.Kept)
        blank(Text, Declared.Extent);
    // Declarations overlap, as in `const int a = 1, b = 2;`.
    for (const Item &Declared : Declarations)
      if (auto [In, Begin, End] = Declared.Extent; In == File && Declared.Kept)
        Text.replace(Begin, End - Begin, Source.text(), Begin, End - Begin);
    for (const Span &Method : HostMethods)
      if (Method.File == File)
        blank(Text, Method);

    // Clang would give the host a private copy of such a variable.
    if (llvm::any_of(words(File), [](const Word &W) {
          return W.Identifier == "__managed__";
        }))
      Device.TakesNvcc = "it has __managed__ variables";

    unsigned Done = StringRef(Text).starts_with("\xEF\xBB\xBF") ? 3 : 0;
    auto CopyUpTo = [&](unsigned End) {
      for (const Span &Unseen : Skipped)
        if (Unseen.File == File && Done <= Unseen.Begin && Unseen.Begin < End)
          Device.Unseen.emplace_back(Device.Text.size() + Unseen.Begin - Done,
                                     Device.Text.size() + Unseen.End - Done);
      for (; Done < End; ++Done)
        Device.Text.append(StringRef(&Text[Done], 1), Source.origin(Done));
    };
    for (const Include &Directive : Includes) {
      if (Directive.Extent.File != File ||
          (Directive.Kept && Directive.Entered.isInvalid()))
        continue;
      CopyUpTo(Directive.Extent.Begin);
      Done = std::max(Done, Directive.Extent.End);
      if (Directive.Entered.isValid())
        splice(Directive.Entered);
    }
    CopyUpTo(Text.size());
    Device.Text.append("\n", {});
  }

  std::vector<Item> Declarations, Macros;
  std::vector<Include> Includes;
  std::vector<Span> Skipped, HostMethods, DeviceBodies;
  std::map<FileID, std::vector<Word>> Words;
  llvm::StringSet<> Mentioned;
  std::set<std::string> LibraryFiles;
  std::set<StringRef> StandIns;
  bool UsesCccl = false;
  DeviceCode Device;
  std::vector<const FunctionDecl *> Kernels;
};

Cutter::Cutter(const Installation &Machine)
    : Self(std::make_unique<Implementation>(Machine)) {}
Cutter::~Cutter() = default;

void Cutter::observe(Preprocessor &PP, UserFiles &Files) {
  Self->Files = &Files;
  Self->Language = &PP.getLangOpts();
  PP.addPPCallbacks(std::make_unique<Implementation::Observer>(*Self));
}

std::vector<const FunctionDecl *> Cutter::run(ASTContext &Context,
                                              HostUnit &Out) {
  return Self->run(Context, Out);
}

bool Cutter::isInDeviceCode(UserFiles::Place Where) const {
  return llvm::any_of(Self->DeviceFunctions,
                      [&](const Span &S) { return S.contains(Where); });
}

bool Cutter::isLentToHost(UserFiles::Place Where) const {
  return llvm::any_of(Self->LentFunctions,
                      [&](const Span &S) { return S.contains(Where); });
}

} // namespace kassay
