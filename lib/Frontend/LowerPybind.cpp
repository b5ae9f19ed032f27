// Calls on pybind11's objects, which stand for Python's.

#include "Lowering.h"

using namespace clang;

namespace kassay {

using host::Node;

const Node *CppLowering::pythonCall(const CallExpr &E) {
  const FunctionDecl *Callee = E.getDirectCallee();
  if (!Callee || outermostNamespace(*Callee) != "pybind11")
    return nullptr;
  SmallVector<const Expr *> Operands = operandsOf(E);
  std::string Name = Callee->getNameAsString();
  auto Lower = [&](ArrayRef<const Expr *> Some) {
    Nodes Kids;
    for (const Expr *Operand : Some)
      Kids.push_back(expression(Operand, /*OnlyRead=*/true));
    return Kids;
  };
  // What is done to the extension's own module is an export.
  if (Operands.empty() ||
      (isa<CXXMemberCallExpr>(E) && Name.starts_with("def")))
    return nullptr;
  if (Name == "attr")
    return call("getattr", Lower(Operands));
  if (Name == "operator()")
    return make(Op::Call, Lower(Operands));
  if (Name == "operator[]")
    return make(Op::Index, Lower(Operands));
  if (Name == "operator=")
    if (const auto *Target =
            dyn_cast<CallExpr>(Operands[0]->IgnoreUnlessSpelledInSource());
        Target && Target->getDirectCallee() &&
        operandsOf(*Target).size() == 2) {
      Nodes Kids = Lower(operandsOf(*Target));
      Kids.push_back(expression(Operands[1], /*OnlyRead=*/true));
      return call(isa<CXXOperatorCallExpr>(Target) ? "operator.setitem"
                                                   : "setattr",
                  std::move(Kids));
    }
  if (Name == "cast" || Name == "ptr" || Name.starts_with("reinterpret_") ||
      isa<CXXConversionDecl>(Callee))
    return expression(Operands[0], /*OnlyRead=*/true);
  if (Name == "exec" || Name == "eval")
    return call("%run", Lower(ArrayRef(Operands).take_front()));
  return nullptr;
}

} // namespace kassay
