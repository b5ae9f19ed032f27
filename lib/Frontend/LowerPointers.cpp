// Pointers: how far they move, what they point to, and whose memory that is.

#include "Lowering.h"
#include "clang/AST/ASTContext.h"

using namespace clang;

namespace kassay {

using host::Node;

/// Whether \p S does anything with \p Variable but read it.
static bool mayChange(const Stmt *S, const VarDecl &Variable) {
  if (const auto *Cast = dyn_cast_if_present<ImplicitCastExpr>(S);
      Cast && isa<DeclRefExpr>(Cast->getSubExpr()) &&
      (Cast->getCastKind() == CK_LValueToRValue ||
       Cast->getType().isConstQualified()))
    return false;
  if (const auto *Reference = dyn_cast_if_present<DeclRefExpr>(S))
    return Reference->getDecl() == &Variable &&
           !Variable.getType().isConstQualified();
  return S && llvm::any_of(S->children(), [&](const Stmt *Child) {
           return mayChange(Child, Variable);
         });
}

/// For a local variable that never changes, its initialiser.
static const Expr *lookThrough(const Expr *E) {
  for (unsigned Hops = 0; Hops < 8; ++Hops) {
    E = E->IgnoreUnlessSpelledInSource()->IgnoreParenCasts();
    const auto *Reference = dyn_cast<DeclRefExpr>(E);
    const auto *Variable =
        Reference ? dyn_cast<VarDecl>(Reference->getDecl()) : nullptr;
    const auto *In = Variable && Variable->isLocalVarDecl()
                         ? dyn_cast<FunctionDecl>(Variable->getDeclContext())
                         : nullptr;
    if (!In || !Variable->hasInit() || Variable->getType()->isArrayType() ||
        mayChange(In->getBody(), *Variable))
      break;
    E = Variable->getInit();
  }
  return E;
}

static std::string calleeName(const Expr *E) {
  const auto *Call = dyn_cast<CallExpr>(E);
  return Call && Call->getDirectCallee()
             ? Call->getDirectCallee()->getNameAsString()
             : "";
}

static bool isHostMemory(const Expr *E) {
  if (const auto *Method = dyn_cast<CXXMemberCallExpr>(E))
    return calleeName(E) == "data" &&
           isClassNamed(
               Method->getImplicitObjectArgument()->IgnoreImpCasts()->getType(),
               {"vector", "array", "ArrayRef", "SmallVector"});
  const auto *Address = dyn_cast<UnaryOperator>(E);
  bool IsAddress = Address && Address->getOpcode() == UO_AddrOf;
  const auto *Reference = dyn_cast<DeclRefExpr>(
      IsAddress ? Address->getSubExpr()->IgnoreParens() : E);
  if (const auto *Variable =
          Reference ? dyn_cast<VarDecl>(Reference->getDecl()) : nullptr)
    return (IsAddress || Variable->getType()->isArrayType()) &&
           Variable->hasLocalStorage() &&
           !Variable->getType()->isReferenceType();
  return isa<CXXNewExpr>(E)
             ? cast<CXXNewExpr>(E)
                   ->getOperatorNew()
                   ->isReplaceableGlobalAllocationFunction()
             : calleeName(E) == "malloc" || calleeName(E) == "calloc";
}

const Node *CppLowering::kernelArgument(const Expr *E) {
  if (!E->getType()->isPointerType() ||
      calleeName(E->IgnoreParenCasts()).ends_with("data_ptr") ||
      !isHostMemory(lookThrough(E)))
    return value(E);
  return call("%host", {value(E)});
}

bool CppLowering::onlyReads(const FunctionDecl *Callee, size_t Position) {
  const FunctionDecl *Own = Callee ? ownDefinition(*Callee) : nullptr;
  return Own && Position < Own->getNumParams() &&
         isClassNamed(Own->getParamDecl(Position)->getType(), {"Tensor"}) &&
         !mayChange(Own->getBody(), *Own->getParamDecl(Position));
}

const Node *CppLowering::sizeOf(QualType T) {
  return constant(T->isIncompleteType() || T->isDependentType() ||
                          !T->isConstantSizeType()
                      ? int64_t(1)
                      : Context.getTypeSizeInChars(T).getQuantity());
}

const Node *CppLowering::inBytes(const Node *Count, QualType Pointer) {
  return make(Op::Operator, {Count, sizeOf(Pointer->getPointeeType())}, "*");
}

/// LibTorch has instantiated data_ptr<T>() for its own types alone.
static bool isNoElement(QualType T) {
  if (const CXXRecordDecl *Class = T->getAsCXXRecordDecl())
    return !llvm::is_contained({"c10", "torch"}, outermostNamespace(*Class));
  return T->isPointerType() || T->isVoidType() ||
         llvm::any_of(
             std::array{BuiltinType::Char_S, BuiltinType::LongLong,
                        BuiltinType::ULongLong},
             [&](auto Kind) { return T->isSpecificBuiltinType(Kind); });
}

const Node *CppLowering::typed(const Node *Call, const CXXMethodDecl &Method) {
  const TemplateArgumentList *Given = Method.getTemplateSpecializationArgs();
  if (!Given || Given->get(0).getKind() != TemplateArgument::Type ||
      !Method.getIdentifier() ||
      !(Method.getName().starts_with("data") ||
        Method.getName().ends_with("data_ptr") ||
        Method.getName().contains("accessor")))
    return Call;
  if (Method.getName().ends_with("data_ptr") &&
      Method.getParent()->getName() == "TensorBase" &&
      !Method.getTemplateInstantiationPattern(/*ForDefinition=*/false)
           ->isDefined() &&
      !Method.isDefined() && isNoElement(Given->get(0).getAsType()) &&
      Referenced.insert(&Method).second)
    Out.Undefined.push_back(
        {nameOf(Method), Method.getNameAsString(),
         format("{0}<{1}>()", Method.getName(),
                Given->get(0).getAsType().getAsString(
                    Context.getPrintingPolicy())),
         Where,
         "torch has it only for its own types, such as at::Half and int64_t; "
         "cast the pointer"});
  return call("%typed", {Call, sizeOf(Given->get(0).getAsType())});
}

const Node *CppLowering::pointerExpression(const Expr &E) {
  const auto *Unary = dyn_cast<UnaryOperator>(&E);
  bool IsAddress = Unary && Unary->getOpcode() == UO_AddrOf;
  const auto *Element = dyn_cast<ArraySubscriptExpr>(
      IsAddress ? Unary->getSubExpr()->IgnoreParens() : &E);
  if (Element &&
      Element->getBase()->IgnoreParenImpCasts()->getType()->isPointerType()) {
    const Node *Base = expression(Element->getBase()),
               *Index = expression(Element->getIdx());
    return IsAddress
               ? make(Op::Operator,
                      {Base, inBytes(Index, Element->getBase()->getType())},
                      "+")
               : make(Op::Opaque, {call("%follow", {Base}), Index});
  }
  if (Unary && Unary->getOpcode() == UO_Deref &&
      E.getType()->isArithmeticType())
    return make(Op::Opaque,
                {call("%follow", {expression(Unary->getSubExpr())})});
  return nullptr;
}

/// For a function that makes a tensor: the tensor whose options it is given,
/// None if they name no device, or else an unknown value. Null for other
/// functions.
const Node *CppLowering::deviceOfOptions(const CallExpr &E) {
  const auto *Given = llvm::find_if(argumentsOf(E), [](const Expr *Argument) {
    return isClassNamed(Argument->getType(), {"TensorOptions"});
  });
  // Each factory has an overload that takes the options one by one.
  if (Given == E.getArgs() + E.getNumArgs())
    return llvm::any_of(argumentsOf(E),
                        [](const Expr *Argument) {
                          return StringRef(Argument->getType().getAsString())
                              .ends_with("Device>");
                        })
               ? make(Op::Opaque)
               : nullptr;
  const Expr *Options = *Given;
  while (!isa<CXXDefaultArgExpr>(Options)) {
    Options = lookThrough(Options);
    std::string Name = calleeName(Options);
    const auto *Method = dyn_cast<CXXMemberCallExpr>(Options);
    if (Method && Name == "options" &&
        isa<DeclRefExpr>(
            Method->getImplicitObjectArgument()->IgnoreParenImpCasts()))
      return expression(Method->getImplicitObjectArgument(), /*OnlyRead=*/true);
    if (Method && (Name == "dtype" || Name == "requires_grad")) {
      Options = Method->getImplicitObjectArgument();
      continue;
    }
    const auto *Made = dyn_cast<CXXConstructExpr>(Options);
    if ((Name == "dtype" && !Method) || (Made && Made->getNumArgs() == 0) ||
        isScalarType(Options->getType()))
      break;
    return make(Op::Opaque);
  }
  return constant();
}

} // namespace kassay
