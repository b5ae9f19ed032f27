// What the Python side of the CPU device asks of the emulator: the stand-in for
// torch.cuda, and Triton's interpreter.

#include "Emulator.h"
#include "kassay/Support/JSON.h"

namespace kassay::emulator {

static Expected<json::Value> answer(StringRef Request,
                                    const json::Value &Given) {
  Emulator &E = Emulator::get();
  std::scoped_lock Guard(E.Lock);
  const json::Object &Fields = *Given.getAsObject();
  if (Request == "refuse") {
    E.Unsupported = E.Unsupported.value_or(Fields.getString("what")->str());
  } else if (Request == "fatal") {
    return E.Fatal == cudaSuccess ? "" : E.FatalMessage;
  } else if (Request == "launch") {
    KASSAY_LET(L, decode<Launch>(Given));
    std::optional<std::string> Refusal = E.admit(L);
    return json::Object{
        {"refusal", Refusal},
        {"runs", !Refusal && E.note(L.Kernel, Owner::Submission)},
        {"rehearses", E.Rehearses}};
  } else if (Request == "chip") {
    return encode(E.Options.Chip);
  } else if (Request == "compiles") {
    return E.Options.Compiles;
  } else if (Request == "memory") {
    json::Array All;
    for (auto [Data, Bytes] : E.memory())
      All.push_back(json::Array{reinterpret_cast<intptr_t>(Data), Bytes});
    return All;
  } else if (Request == "work") {
    E.Work += *Fields.getNumber("units");
  } else {
    KASSAY_LET(Fault, decode<Finding>(Given));
    if (Request == "fatal-fault") {
      E.Fatal = cudaErrorIllegalAddress;
      E.FatalMessage = Fault.Message;
    }
    E.report(std::move(Fault));
  }
  return nullptr;
}

/// The fields and the answer are JSON.
extern "C" KASSAY_EXPORT const char *kassayAskEmulator(const char *Request,
                                                       const char *Fields) {
  thread_local std::string Answer;
  Answer = printJSON(cantFail(answer(Request, cantFail(parseJSON(Fields)))));
  return Answer.c_str();
}

} // namespace kassay::emulator
