#include "kassay/Driver/Settings.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

Error Settings::verify(const Config &Keys, StringRef Path) {
  KASSAY_LET(Complaints, Keys.verify(Catalog, Path));
  for (std::string &Complaint : Complaints)
    notify(std::move(Complaint));
  return Error::success();
}

Error Settings::choose(StringRef Resources, const Config &CommandLine,
                       StringRef ConfigFile) {
  Catalog = loadCatalog(Resources);
  Searches = ConfigFile.empty();
  if (!Searches) {
    KASSAY_TRY(Config::load(ConfigFile, /*Trusted=*/true).moveInto(Trusted));
    KASSAY_TRY(verify(Trusted, ConfigFile));
  }
  Trusted.overlay(CommandLine);
  return verify(CommandLine, "");
}

std::optional<std::string> Settings::configFileFor(StringRef Path) const {
  return Searches ? Config::find(Path) : std::nullopt;
}

Expected<Config> Settings::forFile(StringRef Path, bool IsLinted) {
  std::optional<std::string> File = configFileFor(Path);
  if (!File)
    return Trusted;
  if (!IsLinted) {
    notify(format("{0} is ignored for submissions that are judged; if it is "
                  "yours, name it with --config-file",
                  *File));
    return Trusted;
  }
  std::scoped_lock Guard(Lock);
  if (!Found.contains(*File)) {
    KASSAY_LET(Keys, Config::load(*File, /*Trusted=*/false));
    if (std::vector<StringRef> Dropped = Keys.dropTrustedKeys();
        !Dropped.empty())
      notify(format("{0}: only --config-file can set {1}", *File,
                    llvm::join(Dropped, ", ")));
    KASSAY_TRY(verify(Keys, *File));
    Keys.overlay(Trusted);
    Found[*File] = std::move(Keys);
  }
  return Found[*File];
}

CheckOptions Settings::options(const Config &Keys) const {
  CheckOptions Options;
  Options.Problem = Problem;
  Options.Overrides = Overrides;
  Options.Entry = Keys.Entry;
  Options.Adapter = Adapter;
  Options.Rules = Keys.Rules;
  Options.Checks = llvm::join(Keys.Checks, ",");
  Options.Allow = Keys.Allow;
  Options.Forbid = Keys.Forbid;
  Options.Cast = Keys.Cast.value_or(Precision::Declared);
  Options.Layers = Keys.Layers.value_or(Mode::Train);
  return Options;
}

void Settings::notify(std::string Message) {
  std::scoped_lock Guard(Lock);
  if (!llvm::is_contained(Notices, Message))
    Notices.push_back(std::move(Message));
}

} // namespace kassay
