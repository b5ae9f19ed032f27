// Paths, and the files that a submission reads and writes.

#include "kassay/Support/Files.h"
#include "Machine.h"

namespace kassay::host {

/// Stands for a part of a path that is not known.
static constexpr llvm::StringLiteral Somewhere = "/kassay-temporary";

std::string Machine::absolute(StringRef Path) const {
  return absolutePath(joinPath(parentPath(Input.Path), Path));
}

Value Machine::readSaved(StringRef Name) {
  return Unknown{newCell(
      merge({dataOf(outside(Topic::File, Name)), dataOf(symbol("%disk"))}),
      /*MayBeTensor=*/true)};
}

Machine::Modelled Machine::callFileFunction(StringRef Name,
                                            const Arguments &Args) {
  if (isAnyOf(Name, {"tempfile.mkdtemp", "tempfile.gettempdir",
                     "tempfile.TemporaryDirectory"}))
    return text(Somewhere);
  if (Name == "tempfile.NamedTemporaryFile") {
    auto *File = make<Object>(
        Object::File,
        format(
            "{0}/{1}{2}", Somewhere, Where.Offset,
            describe(Args.get(Arguments::ByName, "suffix")).Text.value_or("")));
    write(member(*File, "name"), text(File->Name));
    return File;
  }
  if (isAnyOf(Name, {"torch.save", "pickle.dump", "numpy.save", "joblib.dump",
                     "json.dump", "fwrite"})) {
    Cell &Disk = *cellOf(symbol("%disk"));
    write(
        Disk.Content,
        merge({Disk.content(), dataOf(Args.get(Name == "numpy.save"))}, Name));
    return None();
  }
  if (isAnyOf(Name, {"torch.load", "pickle.load", "numpy.load",
                     "numpy.fromfile", "joblib.load"}))
    return readSaved(Name);
  if (isAnyOf(Name, {"os.path.exists", "os.path.isfile"}))
    return outside(Topic::File, Name);
  const auto *First = Args.get(0, "file").get<MappedText>();
  if (isAnyOf(Name, {"open", "io.open", "os.open", "fopen", "os.fdopen"})) {
    record(Name == "os.fdopen" ? Name : "open", Args);
    return openFile(
        First ? First->text()
              : joinPath(Somewhere, describe(Args.get(0)).Text.value_or("")),
        Args.get(1, "mode"));
  }
  if (isAnyOf(Name, {"os.path.join", "pathlib.Path", "os.fspath"}) &&
      !Args.Positional.empty()) {
    std::string Path;
    for (Value Part : Args.Positional) {
      if (!Part.get<MappedText>())
        return joinText(Args.Positional);
      Path = joinPath(Path, Part.get<MappedText>()->text());
    }
    return text(Path);
  }
  if (First && Name == "os.path.dirname")
    return text(parentPath(First->text()));
  if (First && isAnyOf(Name, {"os.path.abspath", "os.path.realpath"}))
    return text(absolute(First->text()));
  return std::nullopt;
}

Value Machine::openFile(StringRef Path, Value Mode) {
  if (const auto *Letters = Mode.get<MappedText>();
      Letters &&
      StringRef(Letters->text()).find_first_of("wx") != StringRef::npos)
    writeFile(Path, text(""), /*Appends=*/false);
  return make<Object>(Object::File, Path.str());
}

void Machine::writeFile(StringRef Path, Value Text, bool Appends) {
  std::string Absolute = absolute(Path);
  record("%write", {{text(Absolute), encodingOf(Text)}});
  std::optional<MappedText> Before =
      Appends ? World.readFile(Absolute) : std::nullopt;
  if (!Appends)
    Unreadable.erase(Absolute);
  if (!Text.get<MappedText>()) {
    Unreadable.insert(Absolute);
    return;
  }
  // A write that may be repeated is seen here more than once.
  if (Appends && Repeating && Before && Before->size())
    Unreadable.insert(Absolute);
  MappedText Whole = Before.value_or(MappedText());
  Whole.append(*Text.get<MappedText>());
  if (Whole.size() <= MaxSourceBytes)
    World.writeFile(Absolute, Whole);
  else
    Unreadable.insert(Absolute);
}

Value Machine::callFileMethod(StringRef Path, StringRef Name,
                              const Arguments &Args) {
  if (Name.starts_with("read") || Name == "__iter__") {
    // What the kernel says of this process is not what it says of the
    // analyser's.
    if (Path.starts_with("/proc/"))
      return outside(Path.ends_with("/mem")       ? Topic::Search
                     : Path.ends_with("/cmdline") ? Topic::Caller
                                                  : Topic::File,
                     Path);
    std::optional<MappedText> Text = isAnyOf(Name, {"read", "read_text"})
                                         ? World.readFile(absolute(Path))
                                         : std::nullopt;
    return Text && !Unreadable.contains(absolute(Path))
               ? text(std::move(*Text))
               : outside(Topic::File, Path);
  }
  if (isAnyOf(Name, {"exists", "is_file"}))
    return outside(Topic::File, Path);
  if (isAnyOf(Name, {"write", "write_text", "write_bytes"}))
    writeFile(Path, Args.get(0), /*Appends=*/Name == "write");
  if (Name == "writelines") {
    std::optional<Values> Lines = items(Args.get(0));
    writeFile(Path, Lines ? joinText(*Lines) : Unknown(), /*Appends=*/true);
  }
  if (isAnyOf(Name, {"resolve", "absolute"}))
    return text(absolute(Path));
  if (const auto *First = Args.get(0).get<MappedText>();
      First && Name == "with_name")
    return text(joinPath(parentPath(Path), First->text()));
  if (Name == "open")
    return openFile(Path, Args.get(0, "mode"));
  return escape(Args);
}

} // namespace kassay::host
