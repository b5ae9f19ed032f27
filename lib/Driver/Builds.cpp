#include "Builds.h"
#include "llvm/Support/Base64.h"

namespace kassay {

Expected<BuiltExtension> Builds::find(const ExtensionSpec &Spec,
                                      Deadline &Until) {
  std::string Request = BuiltExtension::requestKey(Spec);
  for (const BuiltExtension &Built : Known)
    if (Built.Request == Request)
      return Built;

  Job.Requested = Unforeseen.emplace_back(Spec);
  KASSAY_LET(Done, S.analyze(Job, Scratch, Until));
  // The run is about to end as a timeout, and nothing is held against the
  // source.
  if (Clock::now() >= Until)
    return BuiltExtension{.Record = {Spec.Name},
                          .Errors = {{.Message = "the deadline has passed"}}};
  HasUnforeseenKernels |= !Done.Checked.Kernels.empty();
  // Where the source was recovered well enough, its findings are in already,
  // and at their places.
  bool Recovered = Into.State == Status::Analyzed && !Into.Kernels.empty();
  for (const Finding &Found : Done.Checked.Findings)
    if (Found.isError() && (!Recovered || Found.isOf("build-")))
      Into.Findings.push_back(Found);
  if (!Done.Built.empty())
    return Known.emplace_back(Done.Built.front());
  if (Done.Checked.Findings.front().isError())
    return BuiltExtension{.Record = {Spec.Name},
                          .Errors = Done.Checked.Findings};
  return BuiltExtension{
      .Record = {.Name = Spec.Name,
                 .Fallback = Done.Checked.Findings.front().Message}};
}

Expected<std::string> Builds::publish(const BuiltExtension &Built) {
  std::vector<char> Decoded;
  KASSAY_TRY(llvm::decodeBase64(Built.Library, Decoded));
  StringRef Bytes(Decoded.data(), Decoded.size());
  // A cache that is full or read-only costs time, and nothing else.
  if (!StringRef(Built.CacheName).contains('/'))
    consumeError(
        S.Store
            .obtain(Built.CacheName,
                    [&](StringRef Path) { return writeFile(Path, Bytes); })
            .takeError());
  std::string Path = format("{0}/{1}.so", Directory, Into.Run->Builds.size());
  KASSAY_TRY(writeFile(Path, Bytes));
  return Path;
}

Expected<BuildReply> Builds::serve(const ExtensionSpec &Spec, Deadline &Until) {
  KASSAY_LET(Reply, answer(Spec, Until));
  Reply.WithLines = Job.Profiles;
  Reply.Cudnn = S.Machine.cudnn();
  return Replies.emplace_back(Reply);
}

Expected<BuildReply> Builds::answer(const ExtensionSpec &Spec,
                                    Deadline &Until) {
  std::vector<BuildRecord> &Records = Into.Run->Builds;
  if (const DeviceInfo &Chip = Into.Run->Device; Chip.isStaged()) {
    Refused = format("on {0}, only Triton and PyTorch run, and it builds the "
                     "extension '{1}'",
                     Chip.Kind, StringRef(Spec.Name).take_front(100));
    return BuildReply{.Errors = Refused};
  }
  if (Builder == Compiler::Nvcc) {
    Records.push_back({Spec.Name, Compiler::Nvcc, "pybind11"});
    return BuildReply();
  }
  KASSAY_LET(Built, find(Spec, Until));
  BuildRecord &Record = Records.emplace_back(Built.Record);
  if (!Built.Errors.empty())
    return BuildReply{
        .Errors = format("{0}:{1}: {2}", Built.Errors[0].Where.Path,
                         Built.Errors[0].Where.Line, Built.Errors[0].Message)};
  if (Record.Fallback && Builder == Compiler::Fast) {
    Refused = Record.Fallback;
    return BuildReply{.Errors = "--compiler fast cannot build it: " + *Refused};
  }
  if (Record.Fallback) {
    Record.By = Compiler::Nvcc;
    Record.Binding = "pybind11";
    return BuildReply();
  }
  KASSAY_LET(Path, publish(Built));
  return BuildReply{.Library = Path};
}

} // namespace kassay
