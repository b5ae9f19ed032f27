// The submission's own classes. A member is followed like a variable, and a
// method takes `this` as its first argument.

#include "Lowering.h"
#include "clang/AST/ASTContext.h"

using namespace clang;

namespace kassay {

using host::Node;

const CXXRecordDecl *CppLowering::plainClass(QualType T) const {
  const CXXRecordDecl *Class =
      T.isNull() ? nullptr : T.getNonReferenceType()->getAsCXXRecordDecl();
  Class = Class ? Class->getDefinition() : nullptr;
  return Class && Files.contains(Class->getLocation()) && !Class->isLambda() &&
                 !Class->isUnion() && !Class->getNumBases() &&
                 !Class->isPolymorphic()
             ? Class
             : nullptr;
}

const Node *CppLowering::field(const Node *Object, const FieldDecl &Field) {
  // The percent sign marks an object that is a part of the other, and is copied
  // with it.
  bool IsPart =
      plainClass(Field.getType()) && !Field.getType()->isReferenceType();
  return make(Op::Attribute, {Object},
              format(".{0}{1}", IsPart ? "%" : "", Field.getFieldIndex()));
}

const Node *CppLowering::assignField(const Node *Object, const FieldDecl &Field,
                                     const Node *Value, bool Declares) {
  if (!Declares && Field.getType()->isReferenceType())
    Aliased.insert(&Field);
  Node *Made = make(Op::Assign, {field(Object, Field), Value});
  Assignments.emplace_back(&Field, Made, Declares);
  return Made;
}

/// Reading a member that has no value yet is undefined, so it may as well be
/// zero.
const Node *CppLowering::zero(QualType T) {
  if (const CXXRecordDecl *Class =
          T->isReferenceType() ? nullptr : plainClass(T))
    return newObject(*Class);
  return T->isPointerType() || isClassNamed(T, {"Tensor", "optional"})
             ? constant()
         : T->isIntegerType() ? constant(int64_t(0))
                              : make(Op::Opaque);
}

const Node *CppLowering::newObject(const CXXRecordDecl &Class,
                                   ArrayRef<Expr *> Values) {
  const Node *Object = Pool.temporary(Where);
  Nodes Steps = {make(Op::Assign, {Object, call("%new", {})})};
  for (const FieldDecl *Field : Class.fields()) {
    const Expr *Given = Field->getFieldIndex() < Values.size()
                            ? Values[Field->getFieldIndex()]
                            : Field->getInClassInitializer();
    Steps.push_back(assignField(
        Object, *Field, Given ? expression(Given) : zero(Field->getType()),
        /*Declares=*/true));
  }
  Steps.push_back(Object);
  return make(Op::Block, std::move(Steps));
}

const Node *CppLowering::callOwnMethod(const FunctionDecl &Method,
                                       ArrayRef<const Expr *> Operands) {
  return make(Op::Call, withArguments(reference(Method), Operands));
}

const Node *CppLowering::classExpression(const Expr &E, bool OnlyRead) {
  if (isa<CXXThisExpr>(E))
    return make(Op::Local, {}, "this");
  if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(&E))
    return expression(Default->getExpr());
  if (isa<ImplicitValueInitExpr>(E))
    return zero(E.getType());
  if (const auto *Member = dyn_cast<MemberExpr>(&E)) {
    const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl());
    if (!Field || !plainClass(Context.getCanonicalTagType(Field->getParent())))
      return nullptr;
    if (!OnlyRead && !E.getType().isConstQualified() &&
        !plainClass(E.getType()))
      Aliased.insert(Field);
    return field(expression(Member->getBase()), *Field);
  }
  // Whoever has an object's bytes may change any member.
  if (const auto *Cast = dyn_cast<CastExpr>(&E);
      Cast && (Cast->getCastKind() == CK_BitCast ||
               Cast->getCastKind() == CK_LValueBitCast)) {
    QualType From = Cast->getSubExpr()->getType();
    if (const CXXRecordDecl *Class =
            plainClass(From->isPointerType() ? From->getPointeeType() : From))
      Aliased.insert_range(Class->fields());
    return nullptr;
  }
  if (const auto *Unary = dyn_cast<UnaryOperator>(&E))
    return (Unary->getOpcode() == UO_Deref && plainClass(E.getType())) ||
                   (Unary->getOpcode() == UO_AddrOf &&
                    plainClass(Unary->getSubExpr()->getType()))
               ? expression(Unary->getSubExpr())
               : nullptr;
  if (const auto *New = dyn_cast<CXXNewExpr>(&E))
    return !New->isArray() && New->getInitializer() &&
                   plainClass(New->getAllocatedType())
               ? expression(New->getInitializer())
               : nullptr;

  const CXXRecordDecl *Class = plainClass(E.getType());
  if (const auto *List = dyn_cast<InitListExpr>(&E); List && Class)
    return List->isTransparent() ? expression(List->getInit(0))
                                 : newObject(*Class, List->inits());
  if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(&E);
      Call && Class && Call->getOperator() == OO_Equal &&
      !ownDefinition(*Call->getDirectCallee()))
    return call("%assign",
                {expression(Call->getArg(0)), expression(Call->getArg(1))});
  const auto *Construct = dyn_cast<CXXConstructExpr>(&E);
  if (!Construct)
    return nullptr;
  const CXXConstructorDecl &Constructor = *Construct->getConstructor();
  if (Class && !Constructor.isUserProvided())
    return Constructor.isCopyOrMoveConstructor()
               ? call("%copy", {expression(Construct->getArg(0))})
               : newObject(*Class);
  if (!ownDefinition(Constructor))
    return nullptr;
  const Node *Object = Pool.temporary(Where);
  Nodes Kids = withArguments(reference(Constructor), argumentsOf(*Construct));
  Kids.insert(Kids.begin() + 1,
              make(Op::Assign,
                   {Object, Class ? newObject(*Class) : call("%holder", {})}));
  return make(Op::Block, {make(Op::Call, std::move(Kids)), Object});
}

/// An object's destructor runs after the statements that follow it.
const Node *CppLowering::compound(ArrayRef<Stmt *> Statements) {
  Nodes Kids;
  for (auto [Position, Next] : llvm::enumerate(Statements)) {
    Kids.push_back(statement(Next));
    const auto *Declares = dyn_cast<DeclStmt>(Next);
    const auto *Variable =
        Declares ? dyn_cast<VarDecl>(*Declares->decl_begin()) : nullptr;
    const CXXRecordDecl *Class = Variable && Variable->hasLocalStorage()
                                     ? Variable->getType()->getAsCXXRecordDecl()
                                     : nullptr;
    if (!Class || !Class->getDestructor() ||
        !ownDefinition(*Class->getDestructor()))
      continue;
    Kids.push_back(
        make(Op::Finally, {compound(Statements.drop_front(Position + 1)),
                           make(Op::Call, {reference(*Class->getDestructor()),
                                           variable(*Variable, Op::Local)})}));
    break;
  }
  return make(Op::Block, std::move(Kids));
}

} // namespace kassay
