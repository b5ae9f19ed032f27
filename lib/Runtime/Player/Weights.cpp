#include "Weights.h"
#include "llvm/ADT/StringMap.h"
#include <range/v3/algorithm/find_if.hpp>

namespace kassay {

/// Removes the first of \p From that \p Matches.
static std::optional<Tensor>
take(std::vector<Tensor> &From,
     llvm::function_ref<bool(const Tensor &)> Matches) {
  auto Found = ranges::find_if(From, Matches);
  if (Found == From.end())
    return std::nullopt;
  Tensor Taken = std::move(*Found);
  From.erase(Found);
  return Taken;
}

static bool isAlike(const Tensor &A, const Tensor &B) {
  return A.Sizes == B.Sizes && A.DType == B.DType;
}

/// A bias may be held as (C) in one model and as (C, 1, 1) in the other.
static bool isAlikeWhenFlat(const Tensor &A, const Tensor &B) {
  return A.elements() == B.elements() && A.DType == B.DType && asFlat(A) &&
         asFlat(B);
}

message::PairState::Answer pairWeights(TensorMath &Math, Model &Submission,
                                       ArrayRef<Tensor> Reference,
                                       const message::PairState &Request) {
  message::PairState::Answer Result;
  std::vector<Tensor> Free = Submission.state();
  llvm::StringMap<int> Initial;
  for (const ConstantParameter &Moved : Request.Moved)
    Initial[Moved.Name] = Moved.Value;
  auto IsUnmoved = [&](const Tensor &Own, const Tensor &Wanted) {
    return Initial.contains(Wanted.Name) && isAlikeWhenFlat(Own, Wanted) &&
           Math.isAll(Own, Initial[Wanted.Name]);
  };
  auto IsMovedAlike = [&](const Tensor &Own, const Tensor &Wanted) {
    return Initial.contains(Wanted.Name) && isAlikeWhenFlat(Own, Wanted) &&
           Math.equal(*asFlat(Own), *asFlat(Wanted));
  };

  std::vector<const Tensor *> Nameless;
  for (const Tensor &Wanted : Reference) {
    std::optional<Tensor> Own = take(Free, [&](const Tensor &T) {
      return T.Name == Wanted.Name && isAlike(T, Wanted);
    });
    if (!Own) {
      Nameless.push_back(&Wanted);
      continue;
    }
    ++Result.ByName;
    if (Math.equal(*Own, Wanted))
      continue;
    bool Unmoved = IsUnmoved(*Own, Wanted);
    Result.NamesakesDiffer |= !Unmoved;
    if (Unmoved || Request.How.CopyByName) {
      Math.copy(*Own, Wanted);
      Result.Copied.push_back(Wanted.Name);
    }
  }

  std::vector<Tensor> Attributes;
  if (!Initial.empty())
    Attributes = Submission.attributes();
  for (const Tensor *Wanted : Nameless) {
    std::optional<Tensor> Own = take(Free, [&](const Tensor &T) {
      return IsMovedAlike(T, *Wanted) ||
             (isAlike(T, *Wanted) && Math.equal(T, *Wanted));
    });
    // Only parameters were moved as they were made.
    for (std::vector<Tensor> *Others : {&Free, &Attributes}) {
      if (Own)
        break;
      Own =
          take(*Others, [&](const Tensor &T) { return IsUnmoved(T, *Wanted); });
      if (Own)
        Math.copy(*asFlat(*Own), *asFlat(*Wanted));
    }
    if (Own || (Initial.contains(Wanted->Name) &&
                Submission.fillOffDevice(*Wanted, Initial[Wanted->Name])))
      ++Result.ByValue;
    else
      Result.UnpairedInReference.push_back(Wanted->Name);
  }

  for (const Tensor &Own : Free) {
    Result.UnpairedInSubmission.push_back(Own.Name);
    Result.UnpairedElements += Own.elements();
    const Tensor *Like = ranges::find_if(
        Reference, [&](const Tensor &T) { return IsMovedAlike(Own, T); });
    if (Like == Reference.end())
      continue;
    Result.HasSpare = true;
    if (Request.How.ResetSpare)
      Math.fill(Own, Initial[Like->Name]);
  }
  return Result;
}

} // namespace kassay
