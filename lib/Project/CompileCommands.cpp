#include "kassay/Project/CompileCommands.h"
#include "kassay/Core/Extension.h"
#include "kassay/Project/Places.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"
#include "kassay/Toolchain/Flags.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace kassay {
namespace {

struct Entry {
  std::string Directory, File, Command;
  std::vector<std::string> Arguments;

  void fields(auto &F) {
    F("directory", Directory);
    F("file", File);
    F("command", Command);
    F("arguments", Arguments);
  }
};

} // namespace

static Expected<std::vector<Entry>> parseEntries(StringRef Text) {
  KASSAY_LET(Entries, decodeText<std::vector<Entry>>(Text));
  for (auto [Index, E] : llvm::enumerate(Entries))
    if (E.File.empty() || (E.Command.empty() && E.Arguments.empty()))
      return fail("entry {0} needs \"file\", and \"command\" or \"arguments\"",
                  Index + 1);
  return std::move(Entries);
}

static CompileCommand makeCommand(Entry From, StringRef Folder) {
  std::string Directory = joinPath(Folder, From.Directory);
  CompileCommand Made = {realPath(joinPath(Directory, From.File)),
                         {Directory, /*IsNvcc=*/false},
                         From.Arguments.empty() ? splitCommand(From.Command)
                                                : std::move(From.Arguments)};
  Made.IsCuda = isCudaFile(Made.File);
  StringRef Previous;
  for (StringRef Word : Made.Words) {
    // A launcher, such as ccache, may come before the compiler.
    Made.Context.IsNvcc |= llvm::sys::path::filename(Word).starts_with("nvcc");
    Made.IsCuda |= Word == "-x=cu" || Word == "--x=cu" || Word == "-xcuda" ||
                   ((Previous == "-x" || Previous == "--x") &&
                    (Word == "cu" || Word == "cuda"));
    Previous = Word;
  }
  return Made;
}

/// The deepest folder that holds both, with its last slash.
static StringRef commonFolder(StringRef A, StringRef B) {
  StringRef Same = A.take_front(std::ranges::mismatch(A, B).in1 - A.begin());
  return Same.take_front(Same.rfind('/') + 1);
}

/// The top of the source tree, if CMake configured \p Build.
static std::string cmakeSourceFolder(StringRef Build) {
  std::string Cache =
      llvm::expectedToOptional(readFile(joinPath(Build, "CMakeCache.txt")))
          .value_or("");
  StringRef Rest =
      StringRef(Cache).split("\nCMAKE_HOME_DIRECTORY:INTERNAL=").second;
  return Rest.split('\n').first.str();
}

Expected<CompilationDatabase> CompilationDatabase::load(StringRef Path) {
  std::string File = llvm::sys::fs::is_directory(Path)
                         ? joinPath(Path, "compile_commands.json")
                         : Path.str();
  KASSAY_LET(Text, readText(File, MaxDataBytes));
  Expected<std::vector<Entry>> Entries = parseEntries(Text);
  if (!Entries)
    return fail("{0}: {1}", File, toString(Entries.takeError()));

  CompilationDatabase Loaded;
  std::vector<CompileCommand> &All = Loaded.Commands;
  std::string Folder = parentPath(absolutePath(File));
  for (Entry &E : *Entries)
    All.push_back(makeCommand(std::move(E), Folder));
  std::ranges::stable_sort(All, {}, &CompileCommand::File);
  All.erase(std::ranges::unique(All, {}, &CompileCommand::File).begin(),
            All.end());

  Loaded.SourceFolders = {Folder, cmakeSourceFolder(Folder)};
  if (!All.empty())
    Loaded.SourceFolders.push_back(
        commonFolder(All.front().File, All.back().File).str());
  std::erase_if(Loaded.SourceFolders,
                [](StringRef Source) { return Source.rtrim('/').empty(); });
  return Loaded;
}

const CompileCommand *CompilationDatabase::find(StringRef File) const {
  std::string Real = realPath(File);
  const CompileCommand *Nearest = nullptr;
  for (const CompileCommand &Command : Commands) {
    if (Command.File == Real)
      return &Command;
    if (Command.IsCuda == isCudaFile(File) &&
        (!Nearest || commonFolder(Real, Command.File).size() >
                         commonFolder(Real, Nearest->File).size()))
      Nearest = &Command;
  }
  return Nearest;
}

} // namespace kassay
