#include "kassay/Core/Target.h"
#include "kassay/Core/Source.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include <map>

namespace kassay {

static constexpr size_t MaxAlternatives = 256;

static bool isGlob(StringRef Text) {
  return Text.find_first_of("*?[{") != StringRef::npos;
}

Expected<Features> Features::load(StringRef Resources) {
  Features Loaded;
  KASSAY_TRY(
      readJSON<std::vector<Feature>>(joinPath(Resources, "data/features.json"))
          .moveInto(Loaded.All));
  return Loaded;
}

bool Features::contains(StringRef Name) const {
  return llvm::any_of(All, [&](const Feature &F) { return F.Name == Name; });
}

bool Features::matches(StringRef Glob, StringRef Key) {
  if (!Glob.contains('('))
    Key = Key.split('(').first;
  if (!isGlob(Glob))
    return Glob == Key;
  auto [Entry, IsNew] = Compiled.try_emplace(Glob);
  if (IsNew)
    Entry->second = llvm::expectedToOptional(
        llvm::GlobPattern::create(Entry->first(), MaxAlternatives));
  return Entry->second && Entry->second->match(Key);
}

const Feature *Features::of(StringRef Key) {
  auto [Entry, IsNew] = Known.try_emplace(Key);
  for (const Feature &Each : ArrayRef(All).take_front(IsNew ? All.size() : 0))
    if (llvm::any_of(Each.Matches,
                     [&](StringRef Glob) { return matches(Glob, Key); }))
      return Entry->second = &Each;
  return Entry->second;
}

const Fact *Features::find(const Target &Chip, StringRef Key) {
  const Feature *Family = of(Key);
  const Fact *Best = nullptr;
  enum { None, OfFeature, OfName, OfOverload } Rank = None;
  for (const Fact &Each : Chip.Facts)
    for (StringRef Subject : Each.Of) {
      auto Own = !Subject.contains(':')
                     ? (Family && Family->Name == Subject ? OfFeature : None)
                 : !matches(Subject, Key) ? None
                 : Subject.contains('(')  ? OfOverload
                                          : OfName;
      if (Own > Rank)
        std::tie(Best, Rank) = std::pair(&Each, Own);
    }
  return Best && Best->Is != Answer::Unknown ? Best : nullptr;
}

/// The first key of \p Given that reading it has dropped.
static std::optional<std::string> strayKey(const json::Value &Given,
                                           const json::Value &Kept) {
  if (Given.getAsArray())
    for (auto [Item, Twin] : llvm::zip(*Given.getAsArray(), *Kept.getAsArray()))
      if (std::optional<std::string> Key = strayKey(Item, Twin))
        return Key;
  if (Given.getAsObject())
    for (const auto &[Name, Member] : *Given.getAsObject()) {
      const json::Value *Twin = Kept.getAsObject()->get(Name);
      if (auto Key = Twin ? strayKey(Member, *Twin) : Name.str())
        return Key;
    }
  return std::nullopt;
}

namespace {

class Library {
public:
  Library(Features Catalog, ArrayRef<std::string> Folders)
      : Catalog(std::move(Catalog)) {
    for (const std::string &Folder : Folders)
      for (StringRef File : namesIn(Folder))
        if (StringRef Name = File; Name.consume_back(".json"))
          Paths.try_emplace(Name.str(), joinPath(Folder, File));
  }

  Expected<std::vector<Target>> matching(StringRef Name) {
    if (isTargetFile(Name)) {
      KASSAY_LET(Own, load(Name));
      return std::vector{std::move(Own)};
    }
    KASSAY_LET(Glob, llvm::GlobPattern::create(Name == "all" ? "*" : Name));
    std::vector<Target> Found;
    for (const auto &[Stem, Path] : Paths)
      if (Glob.match(Stem)) {
        KASSAY_LET(Each, load(Path));
        if (!Each.IsAbstract)
          Found.push_back(std::move(Each));
      }
    llvm::sort(Found, [](const Target &A, const Target &B) {
      auto Place = [](const Target &T) {
        return std::tuple(T.Vendor != "NVIDIA", StringRef(T.Vendor));
      };
      return Place(A) != Place(B)
                 ? Place(A) < Place(B)
                 : StringRef(A.Name).compare_numeric(B.Name) < 0;
    });
    return Found;
  }

private:
  Expected<Target> load(StringRef Path, unsigned Depth = 0) {
    if (auto Known = Loaded.find(Path); Known != Loaded.end())
      return Known->second;
    KASSAY_LET(Text, readText(Path));
    Expected<Target> Made = parse(Text, Depth);
    if (!Made)
      return Depth ? Made.takeError()
                   : fail("{0}: {1}", Path, toString(Made.takeError()));
    Made->Name = llvm::sys::path::stem(Path);
    return Loaded[Path] = std::move(*Made);
  }

  Expected<Target> parse(StringRef Text, unsigned Depth) {
    constexpr unsigned MaxDepth = 16;
    KASSAY_LET(Parsed, parseJSON(Text));
    KASSAY_LET(Made, decode<Target>(Parsed));
    if (std::optional<std::string> Key = strayKey(Parsed, encode(Made)))
      return fail("there is no key '{0}'", *Key);
    KASSAY_TRY(verify(Made));
    if (Made.Inherits.empty())
      return std::move(Made);
    if (!Paths.contains(Made.Inherits))
      return fail("it inherits '{0}', which is no target", Made.Inherits);
    if (Depth == MaxDepth)
      return fail("'{0}' inherits from itself", Made.Inherits);
    KASSAY_LET(Base, load(Paths[Made.Inherits], Depth + 1));
    inherit(Made, Base);
    return std::move(Made);
  }

  /// Also spells out its sources.
  Error verify(Target &Made) const {
    std::vector<std::string *> Keys;
    bool AllPositive = true;
    auto Collect = [&](StringRef, std::optional<Figure> &Each) {
      AllPositive &= !Each || Each->Is > 0;
      if (Each)
        Keys.push_back(&Each->Source);
    };
    Made.figures(Collect);
    if (!AllPositive)
      return fail("a size or a limit must be positive");
    if (!Made.Macros.empty() || !Made.DeviceMacros.empty() ||
        !Made.MacrosSource.empty())
      Keys.push_back(&Made.MacrosSource);
    for (Fact &Each : Made.Facts) {
      if (Each.Is != Answer::Unknown)
        Keys.push_back(&Each.Source);
      if (Each.Then < Fit::NeedsChanges)
        return fail("'then' cannot be '{0}'", spell(Each.Then));
      for (StringRef Subject : Each.Of)
        if (!Subject.contains(':') && !Catalog.contains(Subject))
          return fail("'{0}' is not a feature", Subject);
        else if (isGlob(Subject))
          KASSAY_TRY(
              llvm::GlobPattern::create(Subject, MaxAlternatives).takeError());
    }
    for (std::string *Key : Keys) {
      auto Cited = llvm::find_if(
          Made.Sources, [&](const Citation &C) { return C.Key == *Key; });
      if (Cited == Made.Sources.end() || Cited->Name.empty() ||
          Cited->Version.empty())
        return fail("each fact needs a source with a name and a version, and "
                    "'{0}' is none",
                    *Key);
      *Key = format("{0} ({1})", Cited->Name, Cited->Version);
    }
    return Error::success();
  }

  static void inherit(Target &Made, Target &Base) {
    std::map<StringRef, std::optional<Figure>> Theirs;
    auto Note = [&](StringRef Key, auto &Each) { Theirs[Key] = Each; };
    auto Take = [&](StringRef Key, auto &Each) {
      Each = Each ? Each : Theirs[Key];
    };
    Base.figures(Note);
    Made.figures(Take);
    llvm::append_range(Made.Facts, Base.Facts);
    llvm::append_range(Made.Macros, Base.Macros);
    llvm::append_range(Made.DeviceMacros, Base.DeviceMacros);
    for (auto Member : {&Target::Vendor, &Target::MacrosSource})
      if ((Made.*Member).empty())
        Made.*Member = Base.*Member;
  }

  Features Catalog;
  std::map<std::string, std::string> Paths;
  llvm::StringMap<Target> Loaded;
};

} // namespace

Expected<std::vector<Target>> loadTargets(StringRef Resources,
                                          ArrayRef<std::string> Names) {
  KASSAY_LET(Catalog, Features::load(Resources));
  std::vector<std::string> All;
  std::string Own = llvm::sys::Process::GetEnv("KASSAY_TARGETS").value_or("");
  for (StringRef Folder : llvm::split(Own, ':')) {
    if (!Folder.empty() && !llvm::sys::fs::is_directory(Folder))
      return fail("KASSAY_TARGETS: {0} is not a folder", Folder);
    if (!Folder.empty())
      All.push_back(Folder.str());
  }
  All.push_back(joinPath(Resources, "data/targets"));
  Library Known(std::move(Catalog), All);
  std::vector<Target> Chosen;
  for (const std::string &Name : Names) {
    KASSAY_LET(Found, Known.matching(Name));
    if (Found.empty()) {
      KASSAY_LET(Others, Known.matching("all"));
      return fail(
          "'{0}' is not a target; there are {1}, and all", Name,
          llvm::join(llvm::map_range(Others, std::mem_fn(&Target::Name)),
                     ", "));
    }
    for (Target &Each : Found) {
      auto Earlier = llvm::find_if(
          Chosen, [&](const Target &T) { return T.Name == Each.Name; });
      // A file takes the place of its namesake.
      if (Earlier == Chosen.end())
        Chosen.push_back(std::move(Each));
      else if (isTargetFile(Name))
        *Earlier = std::move(Each);
    }
  }
  return Chosen;
}

} // namespace kassay
