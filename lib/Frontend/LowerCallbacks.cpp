// Functions that are handed to a library, which may call them at any time.

#include "Lowering.h"
#include "clang/AST/Attr.h"

using namespace clang;

namespace kassay {

static const FunctionDecl *functionIn(const Expr &E) {
  if (const CXXRecordDecl *Class = E.getType()->getAsCXXRecordDecl())
    return Class->getLambdaCallOperator();
  const Expr *Named = E.IgnoreParenCasts();
  if (const auto *Address = dyn_cast<UnaryOperator>(Named))
    Named = Address->getSubExpr();
  return dyn_cast_if_present<FunctionDecl>(
      isa<DeclRefExpr>(Named) ? cast<DeclRefExpr>(Named)->getDecl() : nullptr);
}

/// What \p S assigns to, if anything.
static const Expr *targetOf(const Stmt &S) {
  if (const auto *Binary = dyn_cast<BinaryOperator>(&S))
    return Binary->isAssignmentOp() ? Binary->getLHS() : nullptr;
  if (const auto *Unary = dyn_cast<UnaryOperator>(&S))
    return Unary->isIncrementDecrementOp() ? Unary->getSubExpr() : nullptr;
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(&S);
  return Call && Call->isAssignmentOp() ? Call->getArg(0) : nullptr;
}

void CppLowering::forgetWritesOf(const FunctionDecl &Callback) {
  const FunctionDecl *Own = ownDefinition(Callback);
  if (!Own || Own->hasAttr<CUDAGlobalAttr>() || !Callbacks.insert(Own).second)
    return;
  for (SmallVector<const Stmt *> Left = {Own->getBody()}; !Left.empty();) {
    const Stmt *Next = Left.pop_back_val();
    if (!Next)
      continue;
    llvm::append_range(Left, Next->children());
    if (const auto *Call = dyn_cast<CallExpr>(Next);
        Call && Call->getDirectCallee())
      forgetWritesOf(*Call->getDirectCallee());
    const Expr *Target = targetOf(*Next);
    while (const auto *Member = dyn_cast_if_present<MemberExpr>(Target)) {
      Aliased.insert(Member->getMemberDecl());
      Target = Member->getBase()->IgnoreParenImpCasts();
    }
    if (const auto *Named = dyn_cast_if_present<DeclRefExpr>(Target))
      if (const auto *Variable = dyn_cast<VarDecl>(Named->getDecl());
          Variable && (Variable->hasGlobalStorage() ||
                       Named->refersToEnclosingVariableOrCapture()))
        Aliased.insert(Variable->getCanonicalDecl());
  }
}

void CppLowering::forgetWritesOfCallbacks(ArrayRef<const Expr *> Operands) {
  for (const Expr *Operand : Operands)
    if (const FunctionDecl *Callback = functionIn(*Operand))
      forgetWritesOf(*Callback);
}

} // namespace kassay
