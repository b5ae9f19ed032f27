#include "kassay/Bench/Journal.h"
#include "kassay/Core/Source.h"
#include "kassay/Support/JSON.h"
#include "kassay/Support/Lines.h"
#include "llvm/Support/FileSystem.h"
#include <fcntl.h>
#include <set>
#include <sys/file.h>
#include <unistd.h>

namespace kassay {

std::string journalName(unsigned Shard, unsigned Shards) {
  return Shards == 1 ? "results.jsonl"
                     : format("results-{0}-of-{1}.jsonl", Shard, Shards);
}

bool isJournalName(StringRef Name) {
  return Name.starts_with("results") && Name.ends_with(".jsonl");
}

bool Plan::existsIn(StringRef Folder) {
  return llvm::sys::fs::exists(joinPath(Folder, PlanName));
}

Expected<Plan> Plan::load(StringRef Folder) {
  std::string Path = joinPath(Folder, PlanName);
  KASSAY_LET(Text, readText(Path, MaxDataBytes));
  Expected<Plan> Loaded = parseVersioned<Plan>(Text);
  if (!Loaded)
    return fail("{0}: {1}", Path, toString(Loaded.takeError()));
  return Loaded;
}

Error Plan::save(StringRef Folder) const {
  // By hand, since a tree of all the samples would be the largest thing held.
  Plan Head = {Schema, Model, Options, Problems, {}, PassAt};
  json::Value Members = encode(Head);
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  json::OStream Out(OS);
  Out.object([&] {
    for (StringRef Key :
         {"schema_version", "model", "options", "pass_at", "problems"})
      Out.attribute(Key, *Members.getAsObject()->get(Key));
    Out.attributeArray("samples", [&] {
      for (const PlannedSample &Each : Samples)
        Out.value(encode(Each));
    });
  });
  return writeFile(joinPath(Folder, PlanName), Text + "\n");
}

namespace {

struct Position {
  size_t File = 0;
  off_t Start = 0;
  size_t Bytes = 0;
  /// Whether it is settled, and when it was written. The greatest stands.
  std::pair<bool, int64_t> Rank;
};

} // namespace

Error readJournals(StringRef Folder, const Plan &Current,
                   llvm::function_ref<void(JournalEntry &)> Visit) {
  std::map<SampleId, StringRef> Keys;
  for (const PlannedSample &Each : Current.Samples)
    Keys[Each] = Each.Key;
  KASSAY_LET(Names, listFolder(Folder));
  std::vector<std::string> Paths;
  for (StringRef Name : Names)
    if (isJournalName(Name))
      Paths.push_back(joinPath(Folder, Name));
  auto Open = [&](size_t File) {
    return Descriptor(::open(Paths[File].c_str(), O_RDONLY | O_CLOEXEC));
  };

  std::map<SampleId, Position> Standing;
  for (auto [Index, Path] : llvm::enumerate(Paths)) {
    Descriptor File = Open(Index);
    if (!File)
      return systemError("cannot read " + Path);
    LineReader Lines(File.get());
    // A last line with no end is being written, or was cut short.
    for (size_t Number = 1, Start = 0;; ++Number) {
      KASSAY_LET(Line, Lines.next());
      if (!Line)
        break;
      Position Here = {Index, off_t(Start), Line->size()};
      Start += Line->size() + 1;
      if (StringRef(*Line).trim().empty())
        continue;
      Expected<JournalEntry> Entry = parseVersioned<JournalEntry>(*Line);
      if (!Entry)
        return fail("{0}:{1}: {2}; delete that line to have it judged again",
                    Path, Number, toString(Entry.takeError()));
      Here.Rank = {Entry->isSettled(), Entry->Written};
      if (auto Wanted = Keys.find(*Entry);
          Wanted != Keys.end() && Wanted->second == Entry->Key)
        if (Position &Known = Standing[*Entry]; Here.Rank >= Known.Rank)
          Known = Here;
    }
  }

  for (const Position &At : llvm::make_second_range(Standing)) {
    std::string Line(At.Bytes, '\0');
    if (::pread(Open(At.File).get(), Line.data(), At.Bytes, At.Start) < 0)
      return systemError("cannot read " + Paths[At.File]);
    KASSAY_LET(Entry, parseVersioned<JournalEntry>(Line));
    Visit(Entry);
  }
  return Error::success();
}

Expected<Journal> Journal::open(const std::string &Path) {
  Descriptor File(
      ::open(Path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!File)
    return systemError("cannot write " + Path);
  // Some network file systems have no locks.
  if (::flock(File.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return fail("another kassay is writing {0}", Path);
  LineReader Lines(File.get());
  for (bool More = true; More;) {
    KASSAY_LET(Line, Lines.next());
    More = Line.has_value();
  }
  off_t Whole = ::lseek(File.get(), 0, SEEK_END) - off_t(Lines.rest().size());
  if (::ftruncate(File.get(), Whole) != 0)
    return systemError("cannot write " + Path);
  return Journal(Path, std::move(File));
}

Error Journal::append(const json::Value &Entry) {
  off_t Before = ::lseek(File.get(), 0, SEEK_END);
  Error Failure = writeAll(File.get(), printJSON(Entry) + "\n");
  if (!Failure && ::fdatasync(File.get()) != 0)
    Failure = systemError("cannot write");
  if (!Failure)
    return Error::success();
  // If this fails too, the next open() does it.
  std::ignore = ::ftruncate(File.get(), Before);
  return fail("{0}: {1}", Path, toString(std::move(Failure)));
}

} // namespace kassay
