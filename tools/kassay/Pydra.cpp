#include "Pydra.h"
#include "kassay/Bench/Layout.h"
#include "kassay/Support/Files.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {
namespace {

class Translator {
public:
  std::map<std::string, std::string> Given;
  std::vector<std::string> Out;

  Error translate(bool IsBench) {
    if (std::string Mode = take("eval_mode").value_or("local"); Mode != "local")
      return fail("eval_mode={0} is not supported; --ray runs on a cluster",
                  Mode);
    // There is only the local copy.
    if (Given["dataset_src"] != "huggingface")
      take("dataset_src");
    rename("num_correct_trials", "--trials=");
    rename("timeout", "--timeout=");
    rename("precision", "--precision=");
    if (isOff("measure_performance"))
      Out.emplace_back("--no-timing");
    return IsBench ? translateRun() : translateSingle();
  }

  /// Where --problems is not given, as in a checkout.
  std::optional<std::string> Problems;

private:
  /// Without Python's quotes and brackets. None is nothing.
  std::optional<std::string> take(const std::string &Key) {
    auto Found = Given.extract(Key);
    if (!Found || Found.mapped() == "None")
      return std::nullopt;
    StringRef Value = StringRef(Found.mapped()).trim("\"'");
    bool IsList = Value.starts_with("[") || Value.starts_with("(");
    return (IsList ? Value.trim("[]()") : Value).str();
  }
  Expected<std::string> demand(const std::string &Key) {
    if (std::optional<std::string> Value = take(Key))
      return *Value;
    return fail("{0}= is required", Key);
  }
  void rename(const std::string &Key, const std::string &Option) {
    if (std::optional<std::string> Value = take(Key))
      Out.push_back(Option + *Value);
  }
  bool isOff(const std::string &Key) {
    return StringRef(take(Key).value_or("")).equals_insensitive("false");
  }

  Error translateRun() {
    KASSAY_LET(Name, demand("run_name"));
    KASSAY_LET(Level, demand("level"));
    llvm::append_values(
        Out, joinPath(take("runs_dir").value_or("runs"), Name),
        "--level=" + Level, "--problems=" + Problems.value_or("."),
        "--samples=" + take("num_samples_per_problem").value_or("1"));
    rename("pass_at_k_values", "--pass-at=");
    rename("num_cpu_workers", "-j");
    std::optional<std::string> Subset = take("subset"),
                               Ids = take("problem_ids");
    if (Subset && !Ids) {
      auto [First, Last] = StringRef(*Subset).split(',');
      Ids = format("{0}-{1}", First.trim() == "None" ? "0" : First.trim(),
                   Last.trim() == "None" ? "" : Last.trim());
    }
    if (Ids)
      Out.push_back("--only=" + *Ids);
    unsigned Gpus = 0;
    if (std::optional<std::string> Count = take("num_gpu_devices");
        Count && (!llvm::to_integer(*Count, Gpus, 10) || Gpus - 1 >= 1024))
      return fail("num_gpu_devices is a number of GPUs, not '{0}'", *Count);
    std::vector<std::string> Devices;
    while (Devices.size() < Gpus)
      Devices.push_back(format("cuda:{0}", Devices.size()));
    bool NamesDevice = llvm::any_of(Out, [](StringRef Argument) {
      return Argument.split('=').first == "--device";
    });
    if (Gpus > 1 && !NamesDevice)
      Out.push_back("--device=" + llvm::join(Devices, ","));
    return Error::success();
  }

  Error translateSingle() {
    KASSAY_LET(Origin, demand("ref_origin"));
    KASSAY_LET(Submission, demand("kernel_src_path"));
    Out.push_back(Submission);
    if (isOff("check_kernel"))
      Out.emplace_back("--checks=-*");
    if (Origin == "local") {
      KASSAY_LET(Problem, demand("ref_arch_src_path"));
      Out.push_back("--problem=" + Problem);
      return Error::success();
    }
    ProblemId Id;
    if (Origin != "kernelbench" ||
        !llvm::to_integer(take("level").value_or(""), Id.Level, 10) ||
        !llvm::to_integer(take("problem_id").value_or(""), Id.Number, 10))
      return fail("ref_origin is local, or kernelbench with a level= and a "
                  "problem_id=");
    KASSAY_LET(Paths, findProblems(Problems.value_or(".")));
    if (!Paths.contains(Id))
      return fail("there is no problem {0} of level {1}", Id.Number, Id.Level);
    Out.push_back("--problem=" + Paths[Id]);
    return Error::success();
  }
};

} // namespace

Expected<std::vector<std::string>>
translatePydra(std::vector<std::string> &Arguments) {
  // We find these out, or have our own way.
  static constexpr llvm::StringLiteral Idle[] = {"backend",
                                                 "build_cache",
                                                 "build_dir_prefix",
                                                 "clear_cache",
                                                 "dataset_name",
                                                 "dataset_src",
                                                 "gpu",
                                                 "gpu_arch",
                                                 "kernel_eval_build_dir",
                                                 "level",
                                                 "num_perf_trials",
                                                 "problem_id",
                                                 "ref_arch_src_path",
                                                 "timing_method",
                                                 "verbose"};
  bool IsBench = !Arguments.empty() && Arguments.front() == "bench";
  if (Arguments.empty() || (!IsBench && Arguments.front() != "eval"))
    return std::vector<std::string>();
  Translator Script;
  Script.Out = {Arguments.front()};
  for (ArrayRef<std::string> Rest = ArrayRef(Arguments).drop_front();
       !Rest.empty();) {
    StringRef Argument = Rest.consume_front();
    auto [Key, Value] = Argument.split('=');
    if (Key == "--problems" && (!Value.empty() || !Rest.empty()))
      Script.Problems = Value.empty() ? Rest.consume_front() : Value.str();
    else if (Key == Argument || Key.contains('/') || Key.starts_with("-") ||
             StringRef(Script.Out.back()).ltrim('-') == "set")
      Script.Out.push_back(Argument.str());
    else
      Script.Given[Key.str()] = Value;
  }
  if (llvm::none_of(llvm::make_first_range(Script.Given), [](StringRef Key) {
        return Key == "run_name" || Key == "level" || Key == "ref_origin" ||
               Key == "kernel_src_path";
      }))
    return std::vector<std::string>();
  KASSAY_TRY(Script.translate(IsBench));
  std::vector<std::string> Ignored;
  for (const std::string &Key : llvm::make_first_range(Script.Given)) {
    if (!llvm::is_contained(Idle, Key))
      return fail("KernelBench's script has no argument '{0}'", Key);
    Ignored.push_back(Key);
  }
  Arguments = std::move(Script.Out);
  return Ignored;
}

} // namespace kassay
