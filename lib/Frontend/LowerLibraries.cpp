// Calls into libraries whose meaning shows in their C++ types.

#include "Lowering.h"

using namespace clang;

namespace kassay {

using host::Node;

static StringRef outermostNamespace(const Decl &D) {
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

/// Its object, if it has one, and then the arguments that are written out.
static SmallVector<const Expr *> operandsOf(const CallExpr &E) {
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

/// pybind11's objects, which stand for Python's.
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

const Node *CppLowering::libraryCall(const CallExpr &E) {
  const FunctionDecl *Callee = E.getDirectCallee();
  if (!Callee || isa<CUDAKernelCallExpr>(E) ||
      Files.contains(Callee->getLocation()))
    return nullptr;
  StringRef Space = outermostNamespace(*Callee);
  SmallVector<const Expr *> Operands = operandsOf(E);
  std::string Name = Callee->getNameAsString();

  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&E);
      Member && Space == "torch" &&
      isClassNamed(Member->getObjectType(), {"Library"}) && Operands.size() > 2)
    if (const auto *Schema =
            dyn_cast<StringLiteral>(Operands[1]->IgnoreUnlessSpelledInSource()))
      return call("%register " + Schema->getBytes().str(),
                  {expression(Operands.back(), /*OnlyRead=*/true)});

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
