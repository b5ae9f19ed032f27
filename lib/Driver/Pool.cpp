// `kassay pool`: requests and answers as lines of JSON.

#include "Judges.h"
#include "kassay/Bench/Upstream.h"
#include "kassay/Support/Lines.h"
#include <unistd.h>

namespace kassay {

static Expected<Result> answer(Judges &Pool, unsigned Lane,
                               const json::Object &Asked, EvalRequest Request,
                               const ProblemBook &Book) {
  // A key that is misspelt would silently leave a default.
  json::Value Known = encode(Request);
  for (const auto &[Key, Value] : Asked)
    if (Key != "id" && !Known.getAsObject()->get(Key))
      return fail("a request has no key '{0}'", StringRef(Key));
  json::Path::Root Root("request");
  if (!decode(json::Object(Asked), Request, Root))
    return Root.getError();
  // A cluster has not got the settings.
  KASSAY_TRY(Request.adopt(Book));
  return Pool.judge(Lane, std::move(Request));
}

static json::Object reply(Judges &Pool, unsigned Lane, StringRef Line,
                          const EvalRequest &Defaults,
                          const ProblemBook &Book) {
  json::Object Reply{{"id", nullptr}};
  auto Judge = [&]() -> Expected<Result> {
    KASSAY_LET(Parsed, parseJSON(Line));
    const json::Object *Asked = Parsed.getAsObject();
    if (!Asked)
      return fail("a request is an object");
    if (const json::Value *Id = Asked->get("id"))
      Reply["id"] = *Id;
    return answer(Pool, Lane, *Asked, Defaults, Book);
  };
  if (Expected<Result> Judged = Judge()) {
    Reply["result"] = encode(*Judged);
    Reply["kernelbench"] = asExecResult(*Judged, "cuda:0");
  } else {
    Reply["error"] = encode(toString(Judged.takeError()));
  }
  return Reply;
}

Error servePool(const Session &S, Settings &Chosen, const PoolOptions &Options,
                const EvalRequest &Defaults) {
  KASSAY_TRY(validate(Defaults));
  KASSAY_LET(Pool, Judges::open(S, Chosen, Options));
  std::mutex Reading, Writing;
  Error Failure = Error::success();
  size_t Told = 0;
  auto Say = [&](json::Object Line) {
    std::scoped_lock Guard(Writing);
    if (std::vector<std::string> Notices = Chosen.notices();
        Notices.size() > Told) {
      Line["warnings"] = encode(ArrayRef(Notices).drop_front(Told).vec());
      Told = Notices.size();
    }
    Failure =
        joinErrors(std::move(Failure),
                   writeAll(STDOUT_FILENO, printJSON(std::move(Line)) + "\n"));
  };
  Say(json::Object{{"schema_version", SchemaVersion},
                   {"device", Pool->Kind},
                   {"lanes", Pool->Lanes}});

  LineReader Input(STDIN_FILENO);
  bool HasEnded = false;
  auto Next = [&]() -> std::optional<std::string> {
    std::scoped_lock Guard(Reading);
    if (HasEnded)
      return std::nullopt;
    Expected<std::optional<std::string>> Line = Input.next();
    if (Line && *Line)
      return *Line;
    HasEnded = true;
    if (Line)
      return Input.rest().str();
    Say(json::Object{{"id", nullptr}, {"error", toString(Line.takeError())}});
    return std::nullopt;
  };
  Pool->inLanes([&](unsigned Lane) {
    while (std::optional<std::string> Line = Next())
      if (!StringRef(*Line).trim().empty())
        Say(reply(*Pool, Lane, *Line, Defaults, Chosen.Book));
  });
  return Failure;
}

} // namespace kassay
