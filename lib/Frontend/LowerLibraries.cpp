// Calls into libraries whose meaning shows in their C++ types.

#include "Lowering.h"

using namespace clang;

namespace kassay {

using host::Node;

StringRef outermostNamespace(const Decl &D) {
  StringRef Name;
  for (const DeclContext *In = D.getDeclContext(); In; In = In->getParent())
    if (const auto *Space = dyn_cast<NamespaceDecl>(In))
      Name = Space->getName();
  return Name;
}

static bool isFromPybind11(QualType T) {
  const CXXRecordDecl *Class = T.getNonReferenceType()->getAsCXXRecordDecl();
  return Class && outermostNamespace(*Class) == "pybind11";
}

SmallVector<const Expr *> operandsOf(const CallExpr &E) {
  SmallVector<const Expr *> Operands;
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&E))
    Operands.push_back(Member->getImplicitObjectArgument());
  llvm::copy_if(
      E.arguments(), std::back_inserter(Operands),
      [](const Expr *Argument) { return !isa<CXXDefaultArgExpr>(Argument); });
  return Operands;
}

const Node *CppLowering::libraryObject(const CXXConstructExpr &E) {
  ArrayRef<const Expr *> Arguments = argumentsOf(E);
  QualType Type = E.getType();
  if (Arguments.empty() || E.getConstructor()->isCopyOrMoveConstructor())
    return nullptr;
  if (const CXXRecordDecl *Task = plainClass(Arguments[0]->getType());
      Task && isClassNamed(Type, {"thread"}))
    for (const CXXMethodDecl *Method : Task->methods())
      if (Method->getOverloadedOperator() == OO_Call)
        return call("std::thread",
                    withArguments(reference(*Method), Arguments));
  if (isClassNamed(Type, {"thread", "CUDAStreamGuard"}))
    return call(Type->getAsCXXRecordDecl()->getQualifiedNameAsString(),
                withArguments(nullptr, Arguments));
  bool IsText = isClassNamed(Type, {"basic_string"}) &&
                Arguments[0]->getType()->isPointerType() &&
                (Arguments.size() == 1 || isa<CXXDefaultArgExpr>(Arguments[1]));
  bool Wraps = isFromPybind11(Type) &&
               (Arguments.size() == 1 || isClassNamed(Type, {"cpp_function"}));
  return IsText || Wraps ? expression(Arguments[0], /*OnlyRead=*/true)
                         : nullptr;
}

const Node *CppLowering::libraryCall(const CallExpr &E) {
  const FunctionDecl *Callee = E.getDirectCallee();
  if (!Callee || isa<CUDAKernelCallExpr>(E) ||
      Files.contains(Callee->getLocation()))
    return nullptr;
  StringRef Space = outermostNamespace(*Callee);
  SmallVector<const Expr *> Operands = operandsOf(E);
  std::string Name = Callee->getNameAsString();

  if (const Node *Custom = Space == "torch" ? customOperatorCall(E) : nullptr)
    return Custom;

  // It may call what it is handed, any number of times.
  if (!isa<CXXMethodDecl>(Callee) && Space != "pybind11" &&
      !llvm::is_contained({"move", "forward", "wrap_pybind_function"}, Name))
    forgetWritesOfCallbacks(Operands);

  bool MayLaunch = Space == "cutlass"
                       ? isa<CXXMethodDecl>(Callee) &&
                             (Name == "run" || Name == "operator()" ||
                              Name == "initialize" || Name == "update")
                       : (Space == "thrust" || Space == "cub") &&
                             Operands.size() > 1 && Callee->getIdentifier() &&
                             !Name.starts_with("make_");
  if (MayLaunch)
    return call(format("%template {0}::{1}", Space, Name),
                withArguments(nullptr, Operands));

  // Which of its arguments a C function can write through.
  if (!Space.empty() || isa<CXXMethodDecl>(Callee) || Callee->isNoReturn() ||
      Callee->getBuiltinID() || !Callee->getIdentifier())
    return nullptr;
  uint64_t Writable = 0;
  for (auto [Position, Parameter] :
       llvm::enumerate(Callee->parameters().take_front(63)))
    if (QualType Target = Parameter->getType()->getPointeeType();
        !Target.isNull() && !Target.isConstQualified())
      Writable |= uint64_t(1) << Position;
  if (!Writable)
    return nullptr;
  Nodes Kids = withArguments(nullptr, Operands);
  Kids.push_back(
      make(Op::Keyword, {constant(static_cast<int64_t>(Writable))}, "%writes"));
  return convert(call(Name, std::move(Kids)), E.getType());
}

} // namespace kassay
