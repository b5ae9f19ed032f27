#include "kassay/Core/Permissions.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

static bool isPractice(StringRef Name) {
  using namespace permission;
  return Name == LowerPrecision || Name == Fallback || Name == FixedShapes ||
         Name == Prepacking;
}

Expected<Permissions> Permissions::make(Policy Rules,
                                        ArrayRef<std::string> Allow,
                                        ArrayRef<std::string> Forbid) {
  Permissions Made;
  Made.Rules = Rules;
  for (auto [Names, Allowed] : {std::pair(Allow, true), {Forbid, false}})
    for (const std::string &Name : Names) {
      bool IsLibrary = !Name.empty() && llvm::all_of(Name, [](char C) {
        return llvm::isAlnum(C) || C == '_';
      });
      if (!IsLibrary && !isPractice(Name))
        return fail("'{0}' is neither the name of a library nor one of "
                    "lower-precision, fallback, fixed-shapes and prepacking",
                    Name);
      if (Made.Chosen.try_emplace(StringRef(Name).lower(), Allowed)
              .first->second != Allowed)
        return fail("'{0}' is both allowed and forbidden", Name);
    }
  return Made;
}

bool Permissions::allows(StringRef Name) const {
  if (auto Found = Chosen.find(Name); Found != Chosen.end())
    return Found->second;
  if (Rules != Policy::KernelBench)
    return Rules == Policy::Lint;
  return Name != permission::LowerPrecision && Name != permission::Fallback;
}

/// The vendor's library that does one of PyTorch's operators.
static StringRef backEndOf(StringRef Name) {
  std::string Lower = Name.lower();
  StringRef Operator = Lower;
  Operator.consume_front("nn.");
  if (Operator.starts_with("conv") || Operator == "lstm" || Operator == "gru" ||
      Operator == "rnn")
    return "cudnn";
  return llvm::is_contained({"@", "matmul", "mm", "bmm", "addmm", "baddbmm",
                             "linear", "einsum", "mv"},
                            Operator)
             ? "cublas"
             : "";
}

StringRef Permissions::objection(StringRef Provider, StringRef Name) const {
  StringRef BackEnd = Provider == "aten" ? backEndOf(Name) : "";
  if (BackEnd.empty() || allows(BackEnd) == allows("aten"))
    return allows(Provider) ? "" : Provider;
  if (allows(BackEnd) && !names("aten"))
    return "";
  return names(BackEnd) ? BackEnd : allows("aten") ? "" : "aten";
}

} // namespace kassay
