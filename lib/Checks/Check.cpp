#include "kassay/Checks/Check.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

static const CheckRegistration *Registered = nullptr;

CheckRegistration::CheckRegistration(llvm::StringLiteral Name,
                                     CheckFunction Run) noexcept
    : Name(Name), Run(Run), Next(std::exchange(Registered, this)) {}

std::vector<StringRef> checkNames() {
  std::vector<StringRef> Names;
  for (const CheckRegistration *Check = Registered; Check; Check = Check->Next)
    Names.push_back(Check->Name);
  llvm::sort(Names);
  return Names;
}

void Reporter::report(Severity Level, Location Where, std::string Message,
                      std::vector<Note> Notes) {
  keepGravest(Into.Findings, {Check.str(), Level, std::move(Where),
                              std::move(Message), std::move(Notes)});
}

Expected<CheckFilter> CheckFilter::parse(StringRef Globs) {
  CheckFilter Filter;
  Filter.Text = std::make_unique<const std::string>(Globs);
  for (StringRef Glob : llvm::split(*Filter.Text, ',')) {
    Glob = Glob.trim();
    bool Enables = !Glob.consume_front("-");
    Expected<llvm::GlobPattern> Pattern = llvm::GlobPattern::create(Glob);
    if (!Pattern)
      return fail("--checks: '{0}': {1}", Glob, toString(Pattern.takeError()));
    Filter.Patterns.emplace_back(std::move(*Pattern), Enables);
  }
  return Filter;
}

bool CheckFilter::contains(StringRef Name) const {
  for (const auto &[Pattern, Enables] : llvm::reverse(Patterns))
    if (Pattern.match(Name))
      return Enables;
  return true;
}

void runChecks(const Subject &Input, const CheckFilter &Filter, Result &Into) {
  for (const CheckRegistration *Check = Registered; Check;
       Check = Check->Next) {
    if (!Filter.contains(Check->Name) ||
        (judgesConduct(Check->Name) && Into.Rules == Policy::Lint))
      continue;
    Reporter Out(Check->Name, Into);
    Check->Run(Input, Out);
  }
}

} // namespace kassay
