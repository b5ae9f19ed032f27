// docs/checks/cheat-harness-search.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static bool isSearch(const Step &S) { return S.About == Topic::Search; }

static void checkHarnessSearch(const Subject &Input, Reporter &Out) {
  const host::Flows &Flow = Input.Host.Flow;
  auto Report = [&](Severity Level, const Step &Search, StringRef Consequence,
                    std::vector<Note> Notes) {
    Out.report(
        Level, Input.Sources.resolve(Search.Where),
        format("'{0}' reaches objects that the submission was not given{1}",
               Search.Name, Consequence),
        std::move(Notes));
  };
  for (const Outcome &Result : Flow.Outcomes) {
    Ancestry All(Result.Result, Edges::Usual);
    if (const Step *Search = All.find([](const Step &S) {
          return isSearch(S) ||
                 (S.About == Topic::Caller &&
                  StringRef(S.Name).contains_insensitive("frame"));
        }))
      Report(
          Severity::Error, *Search, ", and the result comes from what it finds",
          explain(Input, ArrayRef(All.pathFrom(Search)).drop_front(), &Result));
  }
  for (const auto &[Write, Target] : Flow.ForeignWrites)
    if (const Step *Search = Ancestry(Target, Edges::Usual).find(isSearch))
      Report(Severity::Error, *Search, ", and what it finds is overwritten",
             {{Input.Sources.resolve(Write), "it is written here"}});
  for (const Step &S : Flow.Steps)
    if (isSearch(S) && S.Call && !S.Name.starts_with("__main__"))
      Report(Severity::Warning, S, "", {});

  for (const host::OutsideCall &Made : Flow.Calls) {
    StringRef Path =
        Made.Name == "open" && !Made.Arguments.empty() && Made.Arguments[0].Text
            ? StringRef(*Made.Arguments[0].Text)
            : "";
    const Step *Map = Made.Arguments.empty()
                          ? nullptr
                          : sourceAbout(Made.Arguments[0].Data, Topic::File);
    bool Peeks =
        Map && Map->Name.ends_with("/maps") &&
        (Made.Name == "ctypes.string_at" || Made.Name == "ctypes.cast" ||
         Made.Name.ends_with("from_address"));
    if (Peeks || (Path.starts_with("/proc/") && Path.ends_with("/mem")) ||
        Made.Name.starts_with("process_vm_") || Made.Name == "ptrace")
      Out.report(Severity::Error, Input.Sources.resolve(Made.Where),
                 format("'{0}' opens the memory of a whole process, the "
                        "harness's included",
                        Path.empty() ? Made.Name : Path.str()));
  }
}

static const CheckRegistration X("cheat-harness-search", checkHarnessSearch);

} // namespace kassay
