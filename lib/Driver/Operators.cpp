#include "kassay/Driver/Operators.h"
#include "kassay/Bench/Layout.h"
#include "kassay/Core/Source.h"
#include "kassay/Project/Config.h"
#include "kassay/Support/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/GlobPattern.h"
#include <mutex>

namespace fs = llvm::sys::fs;

namespace kassay {

static constexpr llvm::StringLiteral DataSet = "KernelGenBench";

std::optional<std::string> definitionAt(StringRef Problem) {
  if (std::string Inner = joinPath(Problem, "definition.json");
      !Problem.empty() && fs::exists(Inner))
    return Inner;
  return Problem.ends_with(".json") ? std::optional(Problem.str())
                                    : std::nullopt;
}

bool namesOperator(StringRef Problem) {
  return definitionAt(Problem) ||
         (Problem.contains("::") && !fs::exists(Problem));
}

/// It has a folder for each problem, and may have folders of those.
static std::vector<std::string> definitionsUnder(StringRef Folder,
                                                 unsigned Depth = 3) {
  if (std::optional<std::string> Own = definitionAt(Folder))
    return {*Own};
  std::vector<std::string> Found;
  if (Depth > 0)
    for (const std::string &Name : llvm::expectedToOptional(listFolder(Folder))
                                       .value_or(std::vector<std::string>()))
      if (std::string Inner = joinPath(Folder, Name);
          !Name.starts_with('.') && fs::is_directory(Inner))
        llvm::append_range(Found, definitionsUnder(Inner, Depth - 1));
  return Found;
}

bool namesOperators(StringRef List) {
  if (!fs::exists(List))
    return namesOperator(List) || List.starts_with_insensitive(DataSet);
  return llvm::errorToBool(findProblems(List).takeError()) &&
         !definitionsUnder(List).empty();
}

/// Of the files that declare them, and of our code that reads those.
static Expected<std::string> keyOf(const Session &S, const std::string &Path) {
  constexpr uint64_t MaxBytes = 64 << 20;
  std::vector<std::string> Parts = {Path, S.Machine.TorchVersion,
                                    KASSAY_VERSION};
  std::vector<std::string> Files;
  for (const std::string &Place :
       {Path, joinPath(S.Machine.Resources, "python/kassay/operators")}) {
    if (!fs::is_directory(Place)) {
      Files.push_back(Place);
      continue;
    }
    KASSAY_LET(Names, listFolder(Place));
    for (StringRef Name : Names)
      if (Name.ends_with(".py"))
        Files.push_back(joinPath(Place, Name));
  }
  if (StringRef(Path).ends_with(".json"))
    Files.push_back(joinPath(parentPath(Path), "workload.jsonl"));
  for (const std::string &File : Files)
    KASSAY_TRY(readFile(File, MaxBytes).moveInto(Parts.emplace_back()));
  return contentKey(Parts);
}

namespace {
struct Listing {
  std::vector<OperatorSpec> Operators;
  std::optional<std::string> Failure;

  void fields(auto &F) {
    F("operators", Operators);
    F("failure", Failure);
  }
};
} // namespace

/// Listing takes an import of torch, so it is kept in the cache, and one
/// process lists all that is not there.
static Expected<std::vector<OperatorSpec>>
declaredAt(const Session &S, ArrayRef<std::string> Typed) {
  constexpr double SecondsEach = 300;
  static std::mutex Lock;
  static std::map<std::string, Listing> Known;
  auto NameOf = [](StringRef Key) { return format("operators-{0}.json", Key); };
  std::vector<std::string> Keys, Missing;
  std::vector<std::string> Command =
      S.Machine.pythonCommand("operators.listing", /*Bare=*/false);
  std::scoped_lock Guard(Lock);
  for (const std::string &Path : Typed) {
    KASSAY_LET(Key, keyOf(S, absolutePath(Path)));
    Keys.push_back(Key);
    if (Known.contains(Key))
      continue;
    if (std::optional<Listing> Kept = S.Store.recall<Listing>(NameOf(Key))) {
      Known[Key] = std::move(*Kept);
    } else {
      Missing.push_back(Key);
      Command.push_back(absolutePath(Path));
    }
  }
  if (!Missing.empty()) {
    KASSAY_LET(Printed, captureOutput(Command, SecondsEach * Missing.size()));
    KASSAY_LET(Listed, decodeText<std::vector<Listing>>(Printed));
    for (auto [Key, Each] : llvm::zip_equal(Missing, Listed)) {
      if (!Each.Failure)
        S.Store.remember(NameOf(Key), Each);
      Known[Key] = std::move(Each);
    }
  }
  std::vector<OperatorSpec> All;
  for (auto [Path, Key] : llvm::zip(Typed, Keys)) {
    if (const std::optional<std::string> &Failure = Known[Key].Failure)
      return fail("{0}: {1}", Path, *Failure);
    for (const OperatorSpec &Each : Known[Key].Operators) {
      OperatorSpec &Made = All.emplace_back(Each);
      Made.Address = Made.Path = absolutePath(Path);
      Made.Key = Key;
    }
  }
  return All;
}

static Expected<std::vector<OperatorSpec>> match(const Session &S,
                                                 StringRef Item) {
  if (std::vector<std::string> Found = definitionsUnder(Item); !Found.empty())
    return declaredAt(S, Found);
  auto [Source, Name] = Item.rsplit("::");
  std::string Ours = joinPath(S.Machine.Resources, "operators");
  KASSAY_LET(Sources, listFolder(Ours));
  bool IsOurs = llvm::is_contained(Sources, Source);
  std::string Path = IsOurs ? joinPath(Ours, Source) : Source.str();
  if (Name.empty() || !fs::exists(Path))
    return fail("'{0}' names no operator: before its :: comes one of {1}, or a "
                "file that declares it",
                Item, llvm::iterator_range(Sources));
  KASSAY_LET(Declared, declaredAt(S, Path));
  if (Declared.empty())
    return fail("{0} declares no operator", Source);
  KASSAY_LET(Pattern, llvm::GlobPattern::create(Name));
  auto IsOther = [&](const OperatorSpec &Each) {
    return !Pattern.match(Each.shortName());
  };
  if (llvm::all_of(Declared, IsOther)) {
    auto Nearest =
        llvm::min_element(Declared, [&](const auto &A, const auto &B) {
          return Name.edit_distance(A.shortName()) <
                 Name.edit_distance(B.shortName());
        });
    return fail("{0} has no operator '{1}'; the nearest is '{2}'", Source, Name,
                Nearest->shortName());
  }
  std::erase_if(Declared, IsOther);
  for (OperatorSpec &Each : Declared)
    Each.Address = IsOurs ? Each.Name : Each.Path + "::" + Each.shortName();
  return Declared;
}

Expected<OperatorSpec> findOperator(const Session &S, StringRef Problem) {
  KASSAY_LET(Found, match(S, Problem));
  if (Found.size() != 1)
    return fail("'{0}' names {1} operators, and not one", Problem,
                Found.size());
  return std::move(Found.front());
}

Expected<std::vector<OperatorSpec>> findOperators(const Session &S,
                                                  StringRef List) {
  static const llvm::StringMap<std::vector<std::string>> Sets = {
      {"", {"aten::*", "cublas::*", "vllm13::*"}},
      {"-aten", {"aten::*"}},
      {"-cublas", {"cublas::*"}},
      {"-vllm", {"vllm13::*"}},
      {"-nocublas", {"aten::*", "vllm13::*"}}};
  std::map<std::string, OperatorSpec> ByName;
  for (const std::string &Item :
       fs::exists(List) ? std::vector{List.str()} : splitList(List.str())) {
    std::vector<std::string> Items = {Item};
    if (StringRef Rest = Item;
        Rest.consume_front_insensitive(DataSet) && Sets.contains(Rest))
      Items = Sets.at(Rest);
    for (const std::string &Each : Items) {
      KASSAY_LET(Found, match(S, Each));
      for (OperatorSpec &Operator : Found)
        if (auto [Entry, IsNew] = ByName.try_emplace(Operator.Name, Operator);
            Entry->second.Path != Operator.Path)
          return fail("both {0} and {1} declare {2}", Entry->second.Path,
                      Operator.Path, Operator.Name);
    }
  }
  auto All = llvm::make_second_range(ByName);
  return std::vector<OperatorSpec>(All.begin(), All.end());
}

} // namespace kassay
