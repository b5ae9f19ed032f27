#include "kassay/Bench/Layout.h"
#include "kassay/Core/Source.h"
#include "kassay/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

namespace fs = llvm::sys::fs;

namespace kassay {

std::optional<unsigned> problemNumber(StringRef Name) {
  unsigned Number = 0;
  if (Name.consumeInteger(10, Number) || !Name.starts_with("_") ||
      !Name.ends_with(".py"))
    return std::nullopt;
  return Number;
}

/// Also of "." and of a path that ends in a slash.
static std::string folderName(StringRef Folder) {
  llvm::SmallString<128> Whole(absolutePath(Folder));
  llvm::sys::path::remove_dots(Whole, /*remove_dot_dot=*/true);
  return llvm::sys::path::filename(Whole).str();
}

static std::optional<unsigned> levelNumber(StringRef Name) {
  unsigned Level = 0;
  return Name.consume_front("level") && llvm::to_integer(Name, Level, 10)
             ? std::optional(Level)
             : std::nullopt;
}

Expected<std::map<ProblemId, std::string>> findProblems(StringRef Folder) {
  std::map<ProblemId, std::string> Found;
  auto AddLevel = [&](unsigned Level, StringRef In) -> Error {
    KASSAY_LET(Names, listFolder(In));
    for (const std::string &Name : Names)
      if (std::optional<unsigned> Number = problemNumber(Name))
        if (auto [Entry, IsNew] =
                Found.try_emplace({Level, *Number}, joinPath(In, Name));
            !IsNew)
          return fail("{0} and {1} have the same number", Entry->second, Name);
    return Error::success();
  };
  if (auto Level = levelNumber(folderName(Folder))) {
    KASSAY_TRY(AddLevel(*Level, Folder));
  } else {
    std::string Top = joinPath(Folder, "KernelBench");
    Top = fs::is_directory(Top) ? Top : Folder.str();
    KASSAY_LET(Names, listFolder(Top));
    for (const std::string &Name : Names)
      if (auto Inner = levelNumber(Name);
          Inner && fs::is_directory(joinPath(Top, Name)))
        KASSAY_TRY(AddLevel(*Inner, joinPath(Top, Name)));
  }
  if (Found.empty())
    return fail("{0} has no problems such as level1/1_Name.py", Folder);
  return Found;
}

std::optional<std::string> ProblemId::source() const {
  return Operator ? std::optional(StringRef(*Operator).split("::").first.str())
                  : std::nullopt;
}

std::string SampleId::describe() const {
  return format(
      "{0}, sample {1}",
      Operator.value_or(format("level {0}, problem {1}", Level, Number)),
      Sample);
}

std::string sampleName(const SampleId &Id) {
  if (Id.Operator)
    return format("round_{0}/{1}.py", Id.Sample, *Id.Operator);
  return format("level_{0}_problem_{1}_sample_{2}_kernel.py", Id.Level,
                Id.Number, Id.Sample);
}

static Error addOperatorSamples(StringRef Folder, unsigned Sample,
                                std::map<SampleId, std::string> &Found) {
  KASSAY_LET(Names, listFolder(Folder));
  for (const std::string &Name : Names) {
    StringRef Stem = Name;
    // A CUDA file may be one that its namesake in Python loads.
    if (Stem.consume_back(".cu")
            ? llvm::is_contained(Names, Stem.str() + ".py")
            : !Stem.consume_back(".py") && !Stem.consume_back(".json"))
      continue;
    auto [Source, Own] = Stem.split(Stem.contains("::") ? "::" : "__");
    if (Source.empty() || Source.starts_with(".") || Own.empty())
      continue;
    SampleId Id = {{.Operator = format("{0}::{1}", Source, Own)}, Sample};
    if (auto [Entry, IsNew] = Found.try_emplace(Id, joinPath(Folder, Name));
        !IsNew)
      return fail("{0} and {1} are the same sample", Entry->second,
                  joinPath(Folder, Name));
  }
  return Error::success();
}

Expected<std::map<SampleId, std::string>> findOperatorSamples(StringRef Run) {
  KASSAY_LET(Names, listFolder(Run));
  std::map<SampleId, std::string> Found;
  for (const std::string &Name : Names) {
    unsigned Round = 0;
    if (StringRef Rest = Name; Rest.consume_front("round_") &&
                               llvm::to_integer(Rest, Round, 10) &&
                               fs::is_directory(joinPath(Run, Name)))
      KASSAY_TRY(addOperatorSamples(joinPath(Run, Name), Round, Found));
  }
  for (const std::string &Folder : {joinPath(Run, "kernels"), Run.str()})
    if (Found.empty() && fs::is_directory(Folder))
      KASSAY_TRY(addOperatorSamples(Folder, 0, Found));
  return Found;
}

Expected<std::map<SampleId, std::string>> findSamples(StringRef Run) {
  KASSAY_LET(Names, listFolder(Run));
  std::map<SampleId, std::string> Found;
  for (const std::string &Name : Names) {
    SampleId Id;
    StringRef Rest = Name;
    auto Take = [&](StringRef Word, unsigned &Number) {
      return Rest.consume_front(Word) && !Rest.consumeInteger(10, Number);
    };
    if (Take("level_", Id.Level) && Take("_problem_", Id.Number) &&
        Take("_sample_", Id.Sample) && Rest == "_kernel.py")
      if (auto [Entry, IsNew] = Found.try_emplace(Id, joinPath(Run, Name));
          !IsNew)
        return fail("{0} and {1} are the same sample", Entry->second, Name);
  }
  return Found;
}

std::string generationSetting(StringRef Run, StringRef Key) {
  constexpr uint64_t MaxBytes = 8192;
  std::string Text =
      llvm::expectedToOptional(
          readText(joinPath(Run, "generation_config.yaml"), MaxBytes))
          .value_or("");
  llvm::SourceMgr Sources;
  Sources.setDiagHandler([](const llvm::SMDiagnostic &, void *) {});
  llvm::yaml::Stream In(Text, Sources);
  llvm::SmallString<64> Storage;
  auto TextOf = [&](llvm::yaml::Node *Node) {
    auto *Scalar = llvm::dyn_cast_or_null<llvm::yaml::ScalarNode>(Node);
    return Scalar ? Scalar->getValue(Storage).str() : "";
  };
  if (auto *Top = llvm::dyn_cast_or_null<llvm::yaml::MappingNode>(
          In.begin()->getRoot()))
    for (llvm::yaml::KeyValueNode &Entry : *Top)
      if (TextOf(Entry.getKey()) == Key)
        return TextOf(Entry.getValue());
  return "";
}

std::string modelOf(StringRef Run) {
  if (std::string Named = generationSetting(Run, "model_name");
      !Named.empty() && Named != "null" && Named != "None")
    return Named;
  std::string Folder = folderName(Run);
  StringRef Stem = StringRef(Folder).rtrim("0123456789");
  bool HasLevel = Stem.size() < Folder.size() &&
                  (Stem.consume_back("_level_") ||
                   Stem.consume_back("_level") || Stem.consume_back("_l"));
  return HasLevel ? Stem.str() : Folder;
}

} // namespace kassay
