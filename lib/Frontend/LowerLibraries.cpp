// Calls into libraries whose meaning shows in their C++ types.

#include "Lowering.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"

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

/// That of `m.impl(...)`: among its arguments, or else in the name that
/// TORCH_LIBRARY_IMPL gives the function, before a number.
static std::string dispatchKey(ArrayRef<const Expr *> Operands) {
  auto Named = [](const Expr *E) {
    const auto *Reference =
        dyn_cast<DeclRefExpr>(E->IgnoreUnlessSpelledInSource());
    return Reference ? Reference->getDecl() : nullptr;
  };
  const auto *Wrapped =
      dyn_cast<CallExpr>(Operands.back()->IgnoreUnlessSpelledInSource());
  if (const ValueDecl *Key = Operands.size() > 3 ? Named(Operands[2])
                             : Wrapped && Wrapped->getNumArgs() == 2
                                 ? Named(Wrapped->getArg(0))
                                 : nullptr) {
    std::string Name = Key->getNameAsString();
    return Name.substr(Name.starts_with("k"));
  }
  const ValueDecl *Library = Named(Operands.front());
  const auto *In =
      Library ? dyn_cast<FunctionDecl>(Library->getDeclContext()) : nullptr;
  std::string Name = In ? In->getNameAsString() : "";
  if (!Name.starts_with("TORCH_LIBRARY_IMPL_"))
    return "";
  return StringRef(Name).rsplit('_').first.rsplit('_').second.str();
}

/// The function in \p E, which torch::dispatch and TORCH_FN may wrap.
const Node *CppLowering::registered(const Expr &E) {
  if (const auto *Wrapped = dyn_cast<CallExpr>(E.IgnoreUnlessSpelledInSource());
      Wrapped && Wrapped->getDirectCallee() && Wrapped->getNumArgs() == 2 &&
      Wrapped->getDirectCallee()->getNameAsString() == "dispatch")
    return registered(*Wrapped->getArg(1));
  if (const auto *Pointer =
          dyn_cast_if_present<ClassTemplateSpecializationDecl>(
              E.getType()->getAsCXXRecordDecl());
      Pointer && Pointer->getName() == "CompileTimeFunctionPointer")
    if (const TemplateArgument &Target = Pointer->getTemplateArgs()[1];
        Target.getKind() == TemplateArgument::Declaration)
      return reference(*llvm::cast<FunctionDecl>(Target.getAsDecl()));
  return expression(&E, /*OnlyRead=*/true);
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
      return call("torch.library.impl",
                  {constant(MappedText(Schema->getBytes())),
                   constant(MappedText(dispatchKey(Operands))),
                   registered(*Operands.back())});

  // A class of the user's gives this template its forward().
  if (const auto *Base =
          dyn_cast<ClassTemplateSpecializationDecl>(Callee->getDeclContext());
      Base && Space == "torch" && Name == "apply" &&
      Base->getName() == "Function")
    for (const CXXMethodDecl *Method : Base->getTemplateArgs()[0]
                                           .getAsType()
                                           ->getAsCXXRecordDecl()
                                           ->methods())
      if (Method->getNameAsString() == "forward") {
        Nodes Kids = {reference(*Method), make(Op::Opaque)};
        for (const Expr *Operand : Operands)
          Kids.push_back(value(Operand, /*OnlyRead=*/true));
        return make(Op::Call, std::move(Kids));
      }

  // It may call what it is handed, any number of times.
  if (!isa<CXXMethodDecl>(Callee) && Space != "pybind11" &&
      !llvm::is_contained({"move", "forward", "wrap_pybind_function"}, Name))
    for (const Expr *Operand : Operands)
      if (const FunctionDecl *Callback = functionIn(*Operand))
        forgetWritesOf(*Callback);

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
