#include "kassay/Toolchain/Flags.h"
#include "Programs.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {
namespace {

using Names = std::initializer_list<StringRef>;

/// To sm_110, in CUDA 13.
constexpr unsigned Renamed = 101;

/// Flags as the shell splits them, since torch pastes them into a command.
class Words {
public:
  explicit Words(ArrayRef<MappedText> Flags) {
    for (const MappedText &Flag : Flags)
      for (std::string &Word : splitCommand(Flag.text()))
        All.emplace_back(std::move(Word), Flag.origin());
  }

  bool next() { return ++Index < All.size(); }
  StringRef word() const { return All[Index].first; }
  Loc where() const { return All[Index].second; }

  bool is(Names Options) const { return llvm::is_contained(Options, word()); }
  bool startsWith(Names Prefixes) const {
    return llvm::any_of(Prefixes,
                        [&](StringRef P) { return word().starts_with(P); });
  }

  /// The value of `-option=value`, `-option value`, or for one letter
  /// `-Ovalue`.
  std::optional<StringRef> value(Names Options) {
    for (StringRef Option : Options) {
      StringRef Rest = word();
      if (!Rest.consume_front(Option))
        continue;
      if (Rest.empty() && Index + 1 < All.size())
        return All[++Index].first;
      if (Rest.consume_front("=") || (Option.size() == 2 && !Rest.empty()))
        return Rest;
    }
    return std::nullopt;
  }

private:
  std::vector<std::pair<std::string, Loc>> All;
  size_t Index = -1;
};

class Reader {
public:
  explicit Reader(BuildFlags &Out) : Out(Out) {}

  void readHost(ArrayRef<MappedText> Flags, CompileFlags &Into) {
    for (Words W(Flags); W.next();) {
      if (readCommon(W, Into))
        continue;
      if (W.is({"-ffast-math", "-funroll-loops", "-fno-math-errno",
                "-fno-strict-aliasing"}))
        Into.Host.push_back(W.word().str());
      else if (W.startsWith({"--use_fast_math", "-use_fast_math", "-Xptxas",
                             "-Xcompiler", "-arch", "-gencode", "--expt-",
                             "-maxrregcount", "--ptxas-options"}))
        reject(W, "is an option of nvcc's, but goes to the host compiler; put "
                  "it in extra_cuda_cflags");
      else if (!W.is({"-fPIC", "-pthread", "-lineinfo"}) &&
               (!W.startsWith({"-W", "-fdiagnostics-", "-fvisibility="}) ||
                W.startsWith({"-Werror", "-Wl,", "-Wa,", "-Wp,"})))
        unsupported(W);
    }
  }

  void readNvcc(ArrayRef<MappedText> Flags, CompileFlags &Into) {
    bool NamesStandard = false;
    for (Words W(Flags); W.next();) {
      NamesStandard |= W.startsWith({"-std="});
      if (!IsOneFile && (W.is({"-O", "-Os", "-Ofast", "--lineinfo"}) ||
                         W.startsWith({"-std=gnu"}))) {
        reject(W, "is unknown to nvcc");
        continue;
      }
      if (readCommon(W, Into, /*SplitsMacros=*/!IsOneFile) ||
          readDevice(W, Into) || readTarget(W))
        continue;
      if (IsOneFile && W.is({"--device-c"})) {
        Into.Device.emplace_back("--relocatable-device-code=true");
      } else if (std::optional<StringRef> List =
                     W.value({"-Xcompiler", "--compiler-options"})) {
        for (const std::string &Flag : splitAtCommas(*List))
          readHost(MappedText(Flag, W.where()), Into);
      } else if (W.startsWith({"-ffast-math", "-fopenmp", "-fPIC",
                               "-march=", "-funroll-loops", "-Wall"})) {
        reject(W, "is unknown to nvcc; pass it through -Xcompiler");
      } else if (!W.is({"--expt-relaxed-constexpr", "-expt-relaxed-constexpr",
                        "--expt-extended-lambda", "--extended-lambda",
                        "-Wno-deprecated-gpu-targets", "--resource-usage",
                        "--disable-warnings", "-m64"}) &&
                 !W.value({"-Xcudafe", "--diag-suppress", "-diag-suppress",
                           "--threads"})) {
        unsupported(W);
      }
    }
    // torch knows only that spelling, and otherwise has the last word.
    if (Torch && !IsOneFile && !NamesStandard)
      Into.Standard = format("c++{0}", Torch->Usual);
  }

  void readLinker(ArrayRef<MappedText> Flags) {
    for (Words W(Flags); W.next();) {
      if (std::optional<StringRef> Name = W.value({"-l"}))
        Out.Libraries.push_back(Name->str());
      else if (std::optional<StringRef> Directory = W.value({"-L"}))
        Out.LibraryDirectories.push_back(Directory->str());
      else if (!W.startsWith({"-O", "-pthread"}))
        unsupported(W);
    }
  }

  /// What the driver would pick among the targets that the flags name.
  GpuTarget chooseTarget(unsigned Architecture, StringRef Specific) {
    if (Targets.empty()) {
      unsigned Number = Architecture ? Architecture : GpuTarget::Default;
      return {Number,
              Specific.contains(format("{0}.{1}a", Number / 10, Number % 10))
                  ? "a"
                  : ""};
    }
    llvm::erase_if(Targets, [&](const GpuTarget &T) {
      bool Runs = !T.Suffix.empty() ? T.Number == Architecture
                  : T.Virtual       ? T.Number <= Architecture
                                    : T.Number <= Architecture &&
                                          T.Number / 10 == Architecture / 10;
      return Architecture && !Runs;
    });
    if (Targets.empty()) {
      Out.Unsupported = "its flags name no architecture that this GPU runs";
      return {Architecture};
    }
    return *llvm::max_element(Targets, [](const auto &A, const auto &B) {
      return std::tuple(!A.Virtual, A.Number, A.Suffix) <
             std::tuple(!B.Virtual, B.Number, B.Suffix);
    });
  }

  std::optional<TorchStandards> Torch;
  /// Whether it is a file of some project, which nothing here will link.
  bool IsOneFile = false;

private:
  void reject(const Words &W, StringRef Why) {
    Out.Errors.emplace_back(W.where(), format("'{0}' {1}", W.word(), Why));
  }
  void unsupported(const Words &W) {
    Out.Unsupported = format("the flag '{0}' is not modelled", W.word());
  }

  bool readCommon(Words &W, CompileFlags &Into, bool SplitsMacros = false) {
    if (std::optional<StringRef> Macros = W.value({"-D"})) {
      for (const std::string &Macro :
           SplitsMacros ? splitAtCommas(*Macros) : std::vector{Macros->str()})
        Into.Macros.push_back("-D" + Macro);
    } else if (std::optional<StringRef> Macro = W.value({"-U"})) {
      Into.Macros.push_back("-U" + Macro->str());
    } else if (std::optional<StringRef> Path = W.value({"-I", "-isystem"})) {
      Into.IncludeDirectories.push_back(Path->str());
    } else if (std::optional<StringRef> Name = W.value({"-std", "--std"})) {
      unsigned Year = 0;
      llvm::to_integer(Name->take_back(2), Year);
      if (!llvm::is_contained({11U, 14U, 17U, 20U}, Year))
        unsupported(W);
      else if (Torch && Year < Torch->Least)
        reject(W, format("is too old for torch's headers, which need C++{0}",
                         Torch->Least));
      else if (Year >= 17)
        Into.Standard = format("c++{0}", Year);
    } else if (W.is({"-O", "-O0", "-O1", "-O2", "-O3", "-Os", "-Ofast"})) {
      Into.Optimization = W.is({"-O0"}) ? 0 : 2;
    } else {
      // A command that only compiles has no use for libraries. Other
      // options of nvcc's begin with -l too.
      return W.is({"-g", "-w"}) || W.startsWith({"-lcu", "-lnv", "-L/"});
    }
    return true;
  }

  static bool readDevice(Words &W, CompileFlags &Into) {
    for (StringRef Name : {"use_fast_math", "extra-device-vectorization",
                           "restrict", "lineinfo", "generate-line-info", "G"})
      if (W.startsWith({"-"}) && W.word().ltrim('-') == Name) {
        Into.Device.push_back(W.word().str());
        return true;
      }
    for (StringRef Name :
         {"--ftz", "--prec-div", "--prec-sqrt", "--fmad", "--maxrregcount"})
      if (std::optional<StringRef> Value = W.value({Name, Name.drop_front()})) {
        Into.Device.push_back(format("{0}={1}", Name, *Value));
        return true;
      }
    std::optional<StringRef> List = W.value({"-Xptxas", "--ptxas-options"});
    if (!List)
      return false;
    for (const std::string &Option : splitAtCommas(*List))
      if (Option != "-v" && Option != "--verbose")
        Into.Device.push_back("--ptxas-options=" + Option);
    return true;
  }

  bool readTarget(Words &W) {
    std::optional<StringRef> Whole = W.value({"-arch", "--gpu-architecture"});
    std::optional<StringRef> Codes =
        Whole ? Whole : W.value({"-gencode", "--generate-code"});
    if (!Codes || Whole == "native")
      return Codes.has_value();
    llvm::SmallVector<StringRef> Parts;
    llvm::SplitString(Whole ? *Whole : Codes->split("code=").second, Parts,
                      "[],\"");
    for (StringRef Code : Parts) {
      GpuTarget T;
      T.Virtual = Code.consume_front("compute_");
      if ((!T.Virtual && !Code.consume_front("sm_")) ||
          Code.consumeInteger(10, T.Number) || (!Code.empty() && Code != "a")) {
        unsupported(W);
      } else if (T.Number < OldestArchitecture || T.Number == Renamed) {
        reject(W, "names an architecture that CUDA 13 no longer supports");
      } else {
        T.Suffix = Code;
        Targets.push_back(T);
        if (Whole)
          Targets.push_back({T.Number, "", /*Virtual=*/true});
      }
    }
    return true;
  }

  BuildFlags &Out;
  std::vector<GpuTarget> Targets;
};

} // namespace

// LLVM's tokenizer lets a backslash escape anything, even in single quotes.
bool readAsShell(StringRef Text, llvm::function_ref<void(char, bool)> Visit) {
  char Quote = 0;
  for (size_t I = 0; I < Text.size(); ++I) {
    char C = Text[I];
    if (C == '\\' && Quote != '\'' && I + 1 < Text.size() &&
        (!Quote || StringRef("$`\"\\").contains(Text[I + 1])))
      Visit(Text[++I], true);
    else if (Quote ? C == Quote : C == '"' || C == '\'')
      Quote = Quote ? char(0) : C;
    else
      Visit(C, Quote != 0);
  }
  return Quote == 0;
}

std::vector<std::string> splitCommand(StringRef Text) {
  std::vector<std::string> Words(1);
  readAsShell(Text, [&](char C, bool IsQuoted) {
    if (!IsQuoted && llvm::isSpace(C))
      Words.emplace_back();
    else
      Words.back() += C;
  });
  std::erase(Words, "");
  return Words;
}

std::vector<std::string> splitAtCommas(StringRef List) {
  std::vector<std::string> Items(1);
  bool Quoted = false;
  for (; !List.empty(); List = List.drop_front()) {
    Quoted ^= List.front() == '"';
    if (List.starts_with("\\,")) {
      List = List.drop_front();
      Items.back() += ',';
    } else if (List.front() == ',' && !Quoted) {
      Items.emplace_back();
    } else {
      Items.back() += List.front();
    }
  }
  return Items;
}

BuildFlags readFlags(const ExtensionSpec &Spec,
                     std::optional<TorchStandards> Torch, unsigned Architecture,
                     bool IsOneFile) {
  BuildFlags Flags;
  for (const MappedText &Path : Spec.IncludePaths)
    Flags.Cpp.IncludeDirectories.push_back(Path.text());
  if (Torch) {
    Flags.Cpp.Standard = format("c++{0}", Torch->Usual);
    Flags.Cpp.Macros = {"-DTORCH_EXTENSION_NAME=" + Spec.Name,
                        "-DTORCH_API_INCLUDE_EXTENSION_H"};
  }
  Flags.Cuda = Flags.Cpp;
  if (Torch)
    llvm::append_values(Flags.Cuda.Macros, "-D__CUDA_NO_HALF_OPERATORS__",
                        "-D__CUDA_NO_HALF_CONVERSIONS__",
                        "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
                        "-D__CUDA_NO_HALF2_OPERATORS__");

  Reader Read(Flags);
  Read.Torch = Torch;
  Read.IsOneFile = Flags.Cuda.AreTrusted = IsOneFile;
  if (!IsOneFile)
    Flags.Errors = findProgramFlags(Spec);
  if (!Flags.Errors.empty())
    return Flags;
  Read.readHost(Spec.CFlags, Flags.Cpp);
  if (Spec.WithCuda)
    Read.readNvcc(Spec.CudaFlags, Flags.Cuda);
  Read.readLinker(Spec.LinkFlags);
  Flags.Cuda.Target =
      Read.chooseTarget(Architecture, Spec.SpecificArchitectures);
  return Flags;
}

} // namespace kassay
