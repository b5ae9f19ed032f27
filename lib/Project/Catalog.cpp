#include "kassay/Project/Catalog.h"
#include "kassay/Checks/Check.h"
#include "kassay/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <set>

namespace kassay {

static bool hasFamily(StringRef Name) {
  return Name.contains('-') &&
         llvm::is_contained<std::initializer_list<StringRef>>(
             {"build", "cheat", "launch", "memory", "perf", "policy",
              "portability", "sync"},
             Name.split('-').first);
}

static std::string firstSentence(StringRef Page) {
  for (StringRef Paragraph : llvm::split(Page, "\n\n")) {
    if (Paragraph.trim().empty() || Paragraph.ltrim().starts_with("#"))
      continue;
    llvm::SmallVector<StringRef> Words;
    llvm::SplitString(Paragraph, Words);
    std::string Text = llvm::join(Words, " ");
    size_t End = Text.find(". ");
    return End == std::string::npos ? Text : Text.substr(0, End + 1);
  }
  return "";
}

std::vector<CheckPage> loadCatalog(StringRef Resources) {
  using namespace finding;
  std::vector<StringRef> Registered = checkNames();
  std::set<std::string> Names = {Input,           Syntax,         Entry,
                                 Compile,         Flags,          Link,
                                 Dependency,      Binding,        Unanalyzed,
                                 NoLint,          LaunchFailed,   IllegalAccess,
                                 NoKernelRan,     ImpossibleTime, GuardZone,
                                 MemorySanitizer, SyncSanitizer};
  for (StringRef Name : Registered)
    Names.insert(Name.str());
  std::string Folder = joinPath(Resources, "checks");
  for (StringRef Name : namesIn(Folder))
    if (Name.consume_back(".md") && hasFamily(Name))
      Names.insert(Name.str());

  std::vector<CheckPage> Catalog;
  for (const std::string &Name : Names) {
    std::string Text =
        llvm::expectedToOptional(readFile(joinPath(Folder, Name + ".md")))
            .value_or("");
    Catalog.push_back({Name, firstSentence(Text), Text,
                       llvm::is_contained(Registered, StringRef(Name))});
  }
  return Catalog;
}

static std::string suggestion(ArrayRef<CheckPage> Catalog, StringRef Name) {
  constexpr unsigned MaxEdits = 3;
  auto Distance = [&](const CheckPage &Page) {
    return StringRef(Page.Name).split('-').second == Name
               ? 0
               : Name.edit_distance(Page.Name);
  };
  const CheckPage *Nearest = llvm::min_element(
      Catalog, [&](auto &A, auto &B) { return Distance(A) < Distance(B); });
  return Nearest != Catalog.end() && Distance(*Nearest) <= MaxEdits
             ? format("did you mean '{0}'?", Nearest->Name)
             : "--list-checks names them all";
}

Expected<CheckPage> findPage(ArrayRef<CheckPage> Catalog, StringRef Name) {
  for (const CheckPage &Page : Catalog)
    if (Page.Name == Name)
      return Page;
  return fail("no check is called '{0}'; {1}", Name, suggestion(Catalog, Name));
}

bool globsSelect(ArrayRef<std::string> Globs, StringRef Name) {
  std::string Text = "-*," + llvm::join(Globs, ",");
  auto Filter = llvm::expectedToOptional(CheckFilter::parse(Text));
  return Filter && Filter->contains(Name);
}

Expected<std::vector<std::string>> findIdleGlobs(ArrayRef<CheckPage> Catalog,
                                                 ArrayRef<std::string> Globs,
                                                 StringRef Source) {
  std::vector<std::string> Complaints;
  for (StringRef Glob : Globs) {
    Glob.consume_front("-");
    Expected<llvm::GlobPattern> Pattern = llvm::GlobPattern::create(Glob);
    if (!Pattern)
      return fail("{0}: '{1}': {2}", Source, Glob,
                  toString(Pattern.takeError()));
    if (llvm::none_of(Catalog, [&](const CheckPage &Page) {
          return Pattern->match(Page.Name);
        }))
      Complaints.push_back(format("{0}: '{1}' matches no check; {2}", Source,
                                  Glob, suggestion(Catalog, Glob)));
  }
  return Complaints;
}

std::vector<std::string> splitList(ArrayRef<std::string> Lists) {
  llvm::SmallVector<StringRef> Parts;
  for (const std::string &List : Lists)
    llvm::SplitString(List, Parts, ",\n");
  std::vector<std::string> Items;
  for (StringRef Part : Parts)
    if (!Part.trim().empty())
      Items.push_back(Part.trim().str());
  return Items;
}

} // namespace kassay
