#include "Weights.h"
#include <range/v3/algorithm/find_if.hpp>

namespace kassay {

Pairing Weights::pair(Framework &Torch, ArrayRef<Tensor> Reference,
                      ArrayRef<Tensor> Submission) {
  Pairing Result;
  std::vector<Tensor> Free = Submission.vec();
  auto Take = [&](const Tensor &Wanted, auto Matches) -> std::optional<Tensor> {
    auto Found = ranges::find_if(Free, [&](const Tensor &T) {
      return T.Sizes == Wanted.Sizes && T.DType == Wanted.DType && Matches(T);
    });
    if (Found == Free.end())
      return std::nullopt;
    Tensor Taken = std::move(*Found);
    Free.erase(Found);
    return Taken;
  };

  std::vector<const Tensor *> Nameless;
  for (const Tensor &Wanted : Reference) {
    std::optional<Tensor> Own =
        Take(Wanted, [&](const Tensor &T) { return T.Name == Wanted.Name; });
    if (!Own) {
      Nameless.push_back(&Wanted);
      continue;
    }
    ++Result.ByName;
    if (Torch.equal(*Own, Wanted))
      continue;
    Overwritten.emplace_back(*Own, Torch.clone(*Own));
    Torch.copy(*Own, Wanted);
    Result.Copied.push_back(Wanted.Name);
  }

  for (const Tensor *Wanted : Nameless) {
    if (Take(*Wanted, [&](const Tensor &T) { return Torch.equal(T, *Wanted); }))
      ++Result.ByValue;
    else
      Result.UnpairedInReference.push_back(Wanted->Name);
  }
  for (const Tensor &Own : Free)
    Result.UnpairedInSubmission.push_back(Own.Name);
  return Result;
}

void Weights::restore(Framework &Torch) {
  for (const auto &[Own, Original] : std::exchange(Overwritten, {}))
    Torch.copy(Own, Original);
}

} // namespace kassay
