// Expressions, and the library types that are seen through: a dim3 or an
// IntArrayRef is a tuple, an optional is its value or None, and a ScalarType is
// the dtype that Python would name.

#include "Lowering.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace kassay {

using host::Node;

static constexpr unsigned MaxDepth = 500;

static bool isModule(QualType T) {
  return isClassNamed(T, {"Module", "module_"});
}

/// The axis that \p E names, if it is a member of a dim3.
static std::optional<int64_t> dim3Axis(const Expr *E) {
  const auto *Member = dyn_cast<MemberExpr>(E->IgnoreParens());
  const auto *Field =
      Member ? dyn_cast<FieldDecl>(Member->getMemberDecl()) : nullptr;
  if (!Field || !isClassNamed(Member->getBase()->getType(), {"dim3"}))
    return std::nullopt;
  return Field->getFieldIndex();
}

/// The optional whose value \p E is, or null.
static const Expr *optionalOf(const Expr *E) {
  const Expr *Object = nullptr;
  if (const auto *Star = dyn_cast<CXXOperatorCallExpr>(E);
      Star && Star->getOperator() == OO_Star && Star->getNumArgs() == 1)
    Object = Star->getArg(0);
  else if (const auto *Call = dyn_cast<CXXMemberCallExpr>(E);
           Call && Call->getMethodDecl() &&
           Call->getMethodDecl()->getNameAsString() == "value")
    Object = Call->getImplicitObjectArgument();
  return Object && isClassNamed(Object->getType(), {"optional"}) ? Object
                                                                 : nullptr;
}

const Node *CppLowering::opaque(const Stmt &S) {
  Nodes Kids;
  for (const Stmt *Child : S.children())
    Kids.push_back(isa_and_present<Expr>(Child)
                       ? expression(llvm::cast<Expr>(Child))
                       : statement(Child));
  return make(Op::Opaque, std::move(Kids));
}

const Node *CppLowering::value(const Expr *E, bool OnlyRead) {
  const Node *Lowered = expression(E, OnlyRead);
  return E && isClassNamed(E->getType(), {"Tensor", "TensorBase"})
             ? call("%tensor", {Lowered})
             : Lowered;
}

const Node *CppLowering::folded(const Expr &E) {
  Expr::EvalResult Result;
  if (!E.getType()->isScalarType() || E.isValueDependent() ||
      !E.EvaluateAsRValue(Result, Context) || Result.HasSideEffects)
    return nullptr;
  if (Result.Val.isFloat()) {
    llvm::APFloat Real = Result.Val.getFloat();
    bool Inexact = false;
    Real.convert(llvm::APFloat::IEEEdouble(),
                 llvm::APFloat::rmNearestTiesToEven, &Inexact);
    return constant(Real.convertToDouble());
  }
  std::optional<int64_t> Whole =
      Result.Val.isInt() ? Result.Val.getInt().tryExtValue() : std::nullopt;
  if (!Whole)
    return nullptr;
  if (isScalarType(E.getType()))
    for (const EnumConstantDecl *Constant :
         E.getType()->getAsEnumDecl()->enumerators())
      if (Constant->getInitVal() == *Whole)
        return make(Op::Local, {}, "torch." + Constant->getName().lower());
  return constant(*Whole);
}

const Node *CppLowering::convert(const Node *Value, QualType To) {
  if (To->isBooleanType())
    return make(Op::Convert, {Value}, "bool", int64_t(1));
  if (!To->isBuiltinType() || !To->isRealType())
    return Value;
  auto Bits = static_cast<int64_t>(Context.getTypeSize(To));
  return make(Op::Convert, {Value},
              To->isFloatingType()        ? (Bits == 32 ? "float" : "double")
              : To->isSignedIntegerType() ? "signed"
                                          : "unsigned",
              Bits);
}

const Node *CppLowering::cast(const CastExpr &E, bool OnlyRead) {
  if (E.getCastKind() == CK_NullToPointer)
    return constant();
  OnlyRead |= E.getCastKind() == CK_LValueToRValue ||
              E.getCastKind() == CK_ToVoid || E.getType().isConstQualified() ||
              E.isXValue();
  const Node *Operand = expression(E.getSubExpr(), OnlyRead);
  // A number that is loaded through a pointer no longer stands for the memory.
  bool Loads =
      isa<ArraySubscriptExpr, UnaryOperator>(E.getSubExpr()->IgnoreParens());
  if ((E.getCastKind() == CK_LValueToRValue && !Loads) ||
      E.getCastKind() == CK_NoOp || isScalarType(E.getSubExpr()->getType()))
    return Operand;
  return convert(Operand, E.getType());
}

const Node *CppLowering::store(const Expr *Target, const Node *Value) {
  Target = Target->IgnoreParens();
  if (const Expr *Holder = optionalOf(Target))
    return store(Holder, Value);
  if (const Node *Stored = storeElement(Target, Value))
    return Stored;
  if (std::optional<int64_t> Axis = dim3Axis(Target)) {
    const Expr *Whole = llvm::cast<MemberExpr>(Target)->getBase();
    Nodes Parts;
    for (int64_t I = 0; I < 3; ++I)
      Parts.push_back(
          I == *Axis ? Value
                     : make(Op::Index, {expression(Whole, true), constant(I)}));
    return make(Op::Index, {store(Whole, make(Op::Tuple, std::move(Parts))),
                            constant(*Axis)});
  }
  const auto *Member = dyn_cast<MemberExpr>(Target);
  if (const auto *Field =
          Member ? dyn_cast<FieldDecl>(Member->getMemberDecl()) : nullptr;
      Field && plainClass(Context.getCanonicalTagType(Field->getParent())))
    return assignField(expression(Member->getBase()), *Field, Value,
                       /*Declares=*/false);
  const auto *Reference = dyn_cast<DeclRefExpr>(Target);
  if (const auto *Variable =
          Reference ? dyn_cast<VarDecl>(Reference->getDecl()) : nullptr)
    return assign(*Variable, Op::Outer, Value);
  return make(Op::Assign, {make(Op::Opaque, {expression(Target)}), Value});
}

const Node *CppLowering::arithmetic(StringRef Name, const Node *Left,
                                    const Node *Right, QualType In) {
  if (Name == "!=")
    return make(Op::Operator, {Left, Right}, Name);
  if (In->isPointerType())
    Right = inBytes(Right, In);
  if (In->isIntegerType())
    Name = Name == "/" ? "div" : Name == "%" ? "rem" : Name;
  return convert(make(Op::Operator, {Left, Right}, Name), In);
}

const Node *CppLowering::unary(const UnaryOperator &E) {
  const Expr *Operand = E.getSubExpr();
  if (E.isIncrementDecrementOp()) {
    const Node *Old = Pool.temporary(Where);
    const Node *New = store(
        Operand, arithmetic(E.isIncrementOp() ? "+" : "-",
                            make(Op::Assign, {Old, expression(Operand, true)}),
                            constant(int64_t(1)), E.getType()));
    return E.isPrefix() ? New : make(Op::Block, {New, Old});
  }
  if (E.getOpcode() == UO_LNot)
    return negate(expression(Operand));
  if (E.isArithmeticOp())
    return convert(make(Op::Operator, {expression(Operand)},
                        UnaryOperator::getOpcodeStr(E.getOpcode())),
                   E.getType());
  if (E.getOpcode() == UO_Extension || Operand->getType()->isFunctionType() ||
      E.getType()->isFunctionType())
    return expression(Operand);
  return opaque(E);
}

const Node *CppLowering::binary(const BinaryOperator &E) {
  const Node *Right = expression(E.getRHS());
  if (const auto *Compound = dyn_cast<CompoundAssignOperator>(&E))
    Right = convert(arithmetic(E.getOpcodeStr().drop_back(),
                               convert(expression(E.getLHS(), true),
                                       Compound->getComputationLHSType()),
                               Right, Compound->getComputationResultType()),
                    E.getType());
  if (E.isAssignmentOp())
    return store(E.getLHS(), Right);
  const Node *Left = expression(E.getLHS(), E.isCommaOp());
  if (E.isCommaOp())
    return make(Op::Block, {Left, Right});
  if (E.isLogicalOp())
    return make(Op::If, E.getOpcode() == BO_LAnd
                            ? Nodes{Left, Right, constant(false)}
                            : Nodes{Left, constant(true), Right});
  // The interpreter wants the pointer first, and counts in bytes.
  if (E.getRHS()->getType()->isPointerType() && E.isAdditiveOp())
    return E.getType()->isPointerType()
               ? arithmetic("+", Right, Left, E.getType())
               : make(Op::Opaque, {Left, Right});
  if (E.isPtrMemOp() || E.getOpcode() == BO_Cmp)
    return make(Op::Opaque, {Left, Right});
  return arithmetic(E.getOpcodeStr(), Left, Right, E.getType());
}

CppLowering::Nodes CppLowering::withArguments(const Node *Callee,
                                              ArrayRef<const Expr *> Arguments,
                                              const FunctionDecl *Called) {
  Nodes Kids;
  if (Callee)
    Kids.push_back(Callee);
  // A library's defaults are left for the models of its functions to assume.
  while (!Arguments.empty() && isa<CXXDefaultArgExpr>(Arguments.back()) &&
         Callee &&
         !Files.contains(llvm::cast<CXXDefaultArgExpr>(Arguments.back())
                             ->getParam()
                             ->getLocation()))
    Arguments = Arguments.drop_back();
  for (auto [Position, Argument] : llvm::enumerate(Arguments))
    Kids.push_back(value(Argument, onlyReads(Called, Position)));
  return Kids;
}

const Node *CppLowering::construct(const CXXConstructExpr &E) {
  ArrayRef<const Expr *> Arguments = argumentsOf(E);
  const CXXConstructorDecl &Constructor = *E.getConstructor();
  QualType Type = E.getType();

  if (const Node *Known = libraryObject(E))
    return Known;
  if (isClassNamed(Type, {"Tensor"}) && Arguments.empty())
    return constant();
  if (isClassNamed(Type, {"dim3", "pair", "tuple"}) && Arguments.size() > 1)
    return make(Op::Tuple, withArguments(nullptr, Arguments));
  if (isClassNamed(Type, {"optional"}) &&
      (Arguments.empty() ||
       isClassNamed(Arguments[0]->getType(), {"nullopt_t"})))
    return constant();
  bool Wraps = Arguments.size() == 1 &&
               isClassNamed(Type, {"optional", "ArrayRef", "Scalar",
                                   "TensorOptions", "function"});
  if (Wraps || Constructor.isCopyOrMoveConstructor() ||
      E.isStdInitListInitialization())
    return expression(Arguments[0], /*OnlyRead=*/true);
  return opaque(E);
}

const Node *CppLowering::operatorCall(const CXXOperatorCallExpr &E) {
  ArrayRef<const Expr *> Arguments = argumentsOf(E);
  const FunctionDecl *Callee = E.getDirectCallee();
  if (Callee && isLambdaCallOperator(Callee) &&
      !Callee->isTemplateInstantiation())
    return make(Op::Call, withArguments(expression(Arguments[0], true),
                                        Arguments.drop_front()));
  if (const FunctionDecl *Own = Callee ? ownDefinition(*Callee) : nullptr) {
    if (!isLambdaCallOperator(Own))
      return callOwnMethod(*Own, Arguments);
    // An instance of a generic lambda is made here, to see what it captures.
    const Node *Code = Referenced.insert(Own).second ? function(*Own) : nullptr;
    if (Code)
      Referenced.erase(Own);
    return make(
        Op::Block,
        {make(Op::Opaque, withArguments(nullptr, Arguments.take_front())),
         make(Op::Call, withArguments(Code ? Code : reference(*Own),
                                      Arguments.drop_front()))});
  }

  QualType Type = Arguments[0]->getType();
  OverloadedOperatorKind Kind = E.getOperator();
  // To a temporary, such as `y[i]`, a tensor's elements are assigned.
  if (Kind == OO_Equal && isClassNamed(Type, {"Tensor"}) &&
      !Arguments[0]->isLValue())
    return make(Op::Call, {make(Op::Attribute, {value(Arguments[0])}, "copy_"),
                           value(Arguments[1])});
  if (Kind == OO_Equal &&
      isClassNamed(Type, {"Tensor", "dim3", "optional", "TensorOptions"}))
    return store(Arguments[0], expression(Arguments[1], true));
  if (isClassNamed(Type, {"atomic", "__atomic_base"}) &&
      llvm::is_contained(
          {OO_PlusPlus, OO_MinusMinus, OO_PlusEqual, OO_MinusEqual}, Kind))
    return make(Op::Call,
                {make(Op::Attribute, {expression(Arguments[0])}, "fetch_add")});
  if (Kind == OO_Subscript)
    return make(Op::Index, withArguments(nullptr, Arguments));
  if (Kind == OO_Call && isClassNamed(Type, {"function"}))
    return make(Op::Call, withArguments(nullptr, Arguments));
  if (Kind == OO_Arrow && isClassNamed(Type, {"optional"}))
    return expression(Arguments[0], true);
  if (E.isInfixBinaryOp() && !E.isAssignmentOp() &&
      (Kind == OO_EqualEqual || Kind == OO_ExclaimEqual ||
       isClassNamed(E.getType(), {"Tensor"})))
    return arithmetic(getOperatorSpelling(Kind), value(Arguments[0]),
                      value(Arguments[1]), E.getType());
  if (E.isAssignmentOp() && Kind != OO_Equal && isClassNamed(Type, {"Tensor"}))
    return make(Op::Update,
                {call("%tensor", {expression(Arguments[0], true)}),
                 value(Arguments[1])},
                StringRef(getOperatorSpelling(Kind)).drop_back());
  if (Kind == OO_Minus && Arguments.size() == 1 &&
      isClassNamed(Type, {"Tensor"}))
    return make(Op::Operator, {value(Arguments[0])}, "-");
  if (Kind == OO_Equal)
    return make(Op::Assign, {make(Op::Opaque, {expression(Arguments[0])}),
                             expression(Arguments[1], true)});
  return opaque(E);
}

const Node *CppLowering::exportCall(const CXXMemberCallExpr &E) {
  const Expr *Object = E.getImplicitObjectArgument()->IgnoreParenImpCasts();
  const auto *Reference = dyn_cast<DeclRefExpr>(Object);
  const auto *In =
      Reference ? dyn_cast<FunctionDecl>(Reference->getDecl()->getDeclContext())
                : nullptr;
  bool IsTheModule =
      In && isa<ParmVarDecl>(Reference->getDecl()) &&
      StringRef(In->getNameAsString()).starts_with("pybind11_init_");
  const auto *Name =
      dyn_cast<StringLiteral>(E.getArg(0)->IgnoreParenImpCasts());
  if (Name && !Exports.insert(Name->getBytes()).second)
    Out.HasOverloads = true;
  bool Plain =
      llvm::all_of(argumentsOf(E).drop_front(2), [](const Expr *Extra) {
        return isa<StringLiteral, CXXDefaultArgExpr>(
            Extra->IgnoreParenImpCasts());
      });
  return call(
      "%export",
      {IsTheModule ? make(Op::Local, {}, "%module") : expression(Object),
       Name ? constant(MappedText(Name->getBytes())) : make(Op::Opaque),
       expression(E.getArg(1), true), constant(Plain)});
}

/// The tensor that \p E is, or whose device() or type() it is; or null.
static const Expr *tensorAskedOf(const Expr *E) {
  if (const auto *Call = dyn_cast<CXXMemberCallExpr>(E->IgnoreImplicit());
      Call &&
      isClassNamed(E->getType(), {"Device", "DeprecatedTypeProperties"}))
    E = Call->getImplicitObjectArgument();
  return isClassNamed(E->getType(), {"Tensor", "TensorBase"}) ? E : nullptr;
}

const Node *CppLowering::memberCall(const CXXMemberCallExpr &E) {
  const CXXMethodDecl *Method = E.getMethodDecl();
  const Expr *Object = E.getImplicitObjectArgument();
  if (!Method)
    return opaque(E);
  std::string Name = Method->getNameAsString();
  if (isModule(Object->IgnoreParenImpCasts()->getType()) && Name == "def" &&
      E.getNumArgs() >= 2)
    return exportCall(E);
  if (isModule(Object->IgnoreParenImpCasts()->getType()) && Name == "doc")
    return make(Op::Opaque);
  if (isClassNamed(E.getObjectType(), {"optional"})) {
    if (Name == "value_or") {
      const Node *Held = Pool.temporary(Where);
      return make(Op::If,
                  {make(Op::Operator,
                        {make(Op::Assign, {Held, expression(Object, true)}),
                         constant()},
                        "is"),
                   value(E.getArg(0), true), Held});
    }
    if (Name == "has_value" || Name == "operator bool")
      return negate(
          make(Op::Operator, {expression(Object, true), constant()}, "is"));
  }
  if (isClassNamed(E.getObjectType(), {"TensorOptions"}) &&
      Name == "memory_format" && E.getNumArgs() == 1)
    return make(Op::Block, {expression(E.getArg(0), true), expression(Object)});
  if (isClassNamed(E.getObjectType(), {"TensorOptions"}) && Name != "dtype")
    return isClassNamed(E.getType(), {"TensorOptions"}) ? expression(Object)
                                                        : opaque(E);
  if (isClassNamed(E.getObjectType(), {"TensorOptions"}) && E.getNumArgs() == 1)
    return expression(E.getArg(0));
  if (Files.contains(Method->getLocation()) &&
      !Method->getParent()->isLambda()) {
    SmallVector<const Expr *> Operands = {Object};
    llvm::append_range(Operands, argumentsOf(E));
    return callOwnMethod(*Method, Operands);
  }

  if (const Expr *Asked = Name == "is_cuda" || Name == "is_cpu"
                              ? tensorAskedOf(Object)
                              : nullptr) {
    const Node *IsCuda =
        convert(make(Op::Attribute, {value(Asked)}, "is_cuda"), E.getType());
    return Name == "is_cpu" ? negate(IsCuda) : IsCuda;
  }
  // DeviceType's CUDA and CPU are 1 and 0.
  if (const Expr *Asked =
          Name == "type" && isClassNamed(E.getObjectType(), {"Device"})
              ? tensorAskedOf(Object)
              : nullptr)
    return make(Op::If, {make(Op::Attribute, {value(Asked)}, "is_cuda"),
                         constant(int64_t(1)), constant(int64_t(0))});
  const Node *Member = make(Op::Attribute, {value(Object)}, Name);
  // What are attributes in Python.
  if (Name == "is_cuda" || Name == "dtype")
    return convert(Member, E.getType());
  Nodes Kids = withArguments(Member, argumentsOf(E));
  if (const Node *Device =
          isClassNamed(E.getType(), {"Tensor"}) ? deviceOfOptions(E) : nullptr)
    Kids.push_back(make(Op::Keyword, {Device}, "device"));
  return typed(make(Op::Call, std::move(Kids)), *Method);
}

const Node *CppLowering::freeCall(const CallExpr &E) {
  ArrayRef<const Expr *> Arguments = argumentsOf(E);
  if (const auto *Launch = dyn_cast<CUDAKernelCallExpr>(&E)) {
    Nodes Kids = {expression(E.getCallee())};
    llvm::append_range(
        Kids, withArguments(nullptr, argumentsOf(*Launch->getConfig())));
    for (const Expr *Argument : Arguments)
      Kids.push_back(kernelArgument(Argument));
    return make(Op::Launch, std::move(Kids));
  }
  const FunctionDecl *Callee = E.getDirectCallee();
  if (Callee && Callee->isConstexpr())
    if (const Node *Value = folded(E))
      return Value;
  if (Callee && Callee->getIdentifier() &&
      !Files.contains(Callee->getLocation()) && !Arguments.empty() &&
      llvm::is_contained({"__builtin_expect", "wrap_pybind_function",
                          "scalar_type", "move", "forward", "dtype"},
                         Callee->getName()))
    return expression(Arguments[0], true);
  if (Callee && Callee->isInStdNamespace() && Callee->getIdentifier()) {
    if (Callee->getName() == "make_tuple" || Callee->getName() == "make_pair")
      return make(Op::Tuple, withArguments(nullptr, Arguments));
    if (const TemplateArgumentList *Given =
            Callee->getTemplateSpecializationArgs();
        Given && Callee->getName() == "get" &&
        Given->get(0).getKind() == TemplateArgument::Integral &&
        isClassNamed(Arguments[0]->getType(), {"pair", "tuple"}))
      return make(Op::Index,
                  {expression(Arguments[0]),
                   constant(Given->get(0).getAsIntegral().getExtValue())});
  }
  Nodes Kids = withArguments(expression(E.getCallee()), Arguments, Callee);
  if (const Node *Device = Callee && !Files.contains(Callee->getLocation()) &&
                                   isClassNamed(E.getType(), {"Tensor"})
                               ? deviceOfOptions(E)
                               : nullptr)
    Kids.push_back(make(Op::Keyword, {Device}, "device"));
  const Node *Call = make(Op::Call, std::move(Kids));
  if (Callee && Callee->isNoReturn())
    return make(Op::Raise);
  // The models of library functions are Python's, which has fewer types.
  return convert(Call, E.getType());
}

const Node *CppLowering::lowerExpression(const Expr &E, bool OnlyRead) {
  if (const Node *Own = classExpression(E, OnlyRead))
    return Own;
  if (const Node *Followed = pointerExpression(E))
    return Followed;
  if (const Node *Sizes = vectorExpression(E, OnlyRead))
    return Sizes;
  if (const auto *Reference = dyn_cast<DeclRefExpr>(&E);
      Reference && isa<EnumConstantDecl>(Reference->getDecl())) {
    StringRef Name = Reference->getDecl()->getName();
    if (Name.ends_with_insensitive("persisting"))
      return make(Op::Block, {call("%persisting", {}), folded(E)});
    if (Name.starts_with("ChannelsLast"))
      return make(
          Op::Block,
          {make(Op::Attribute, {make(Op::Local, {}, "torch")}, "channels_last"),
           folded(E)});
  }
  if (isa<IntegerLiteral, FloatingLiteral, CXXBoolLiteralExpr, CharacterLiteral,
          DeclRefExpr, UnaryExprOrTypeTraitExpr, TypeTraitExpr, ConstantExpr,
          CXXScalarValueInitExpr>(E))
    if (const Node *Value = folded(E))
      return Value;
  if (const auto *Reference = dyn_cast<DeclRefExpr>(&E)) {
    if (const auto *Function = dyn_cast<FunctionDecl>(Reference->getDecl()))
      return reference(*Function);
    // A structured binding stands for any part of the whole.
    if (const auto *Binding = dyn_cast<BindingDecl>(Reference->getDecl())) {
      const auto &Whole = *llvm::cast<VarDecl>(Binding->getDecomposedDecl());
      Aliased.insert(Whole.getCanonicalDecl());
      return make(Op::Opaque, {variable(Whole, Op::Local)});
    }
    const auto *Variable = dyn_cast<VarDecl>(Reference->getDecl());
    if (isModule(E.getType()) && isa_and_present<ParmVarDecl>(Variable))
      return make(Op::Opaque, {call("%export", {})});
    if (!Variable || !Files.contains(Variable->getLocation()))
      return make(Op::Opaque);
    if (!OnlyRead && !E.getType().isConstQualified() &&
        !plainClass(E.getType()))
      Aliased.insert(Variable->getCanonicalDecl());
    return variable(*Variable, Op::Local);
  }
  if (isa<ParenExpr, FullExpr, MaterializeTemporaryExpr, CXXBindTemporaryExpr,
          SubstNonTypeTemplateParmExpr, CXXStdInitializerListExpr>(E))
    return expression(llvm::cast<Expr>(*E.child_begin()), OnlyRead);
  if (isa<CXXNullPtrLiteralExpr, GNUNullExpr>(E))
    return constant();
  if (const auto *Text = dyn_cast<StringLiteral>(&E))
    return constant(MappedText(Text->getBytes(), Where));
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(&E))
    return expression(Default->getExpr());
  if (const auto *Cast = dyn_cast<CastExpr>(&E))
    return cast(*Cast, OnlyRead);
  if (const auto *Unary = dyn_cast<UnaryOperator>(&E))
    return unary(*Unary);
  if (const auto *Binary = dyn_cast<BinaryOperator>(&E))
    return binary(*Binary);
  if (const auto *Choice = dyn_cast<ConditionalOperator>(&E))
    return make(Op::If, {expression(Choice->getCond()),
                         expression(Choice->getTrueExpr(), OnlyRead),
                         expression(Choice->getFalseExpr(), OnlyRead)});
  if (const Expr *Holder = optionalOf(&E))
    return expression(Holder, OnlyRead);
  if (std::optional<int64_t> Axis = dim3Axis(&E))
    return make(Op::Index,
                {expression(llvm::cast<MemberExpr>(E).getBase(), OnlyRead),
                 constant(*Axis)});
  if (const auto *List = dyn_cast<InitListExpr>(&E);
      List && !E.getType()->isRecordType())
    return E.getType()->isArrayType() || List->getNumInits() != 1
               ? make(Op::Tuple, withArguments(nullptr, List->inits()))
               : expression(List->getInit(0), OnlyRead);
  if (const auto *List = dyn_cast<InitListExpr>(&E);
      List && List->getNumInits() == 1 && isClassNamed(E.getType(), {"array"}))
    return expression(List->getInit(0), OnlyRead);
  if (const auto *Construct = dyn_cast<CXXConstructExpr>(&E))
    return construct(*Construct);
  if (const auto *Call = dyn_cast<CallExpr>(&E))
    for (auto Family : {&CppLowering::pythonCall, &CppLowering::libraryCall})
      if (const Node *Known = (this->*Family)(*Call))
        return Known;
  if (const auto *Operator = dyn_cast<CXXOperatorCallExpr>(&E))
    return operatorCall(*Operator);
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&E))
    return memberCall(*Member);
  if (const auto *Call = dyn_cast<CallExpr>(&E))
    return freeCall(*Call);
  if (const auto *Lambda = dyn_cast<LambdaExpr>(&E)) {
    for (const LambdaCapture &Capture : Lambda->captures())
      if (Capture.capturesVariable() && Capture.getCaptureKind() == LCK_ByCopy)
        Shared.insert(Capture.getCapturedVar()->getCanonicalDecl());
    return Lambda->isGenericLambda() ? make(Op::Opaque)
                                     : function(*Lambda->getCallOperator());
  }
  if (isa<CXXThrowExpr>(E))
    return make(Op::Raise);
  return opaque(E);
}

const Node *CppLowering::expression(const Expr *E, bool OnlyRead) {
  if (!E)
    return constant();
  if (Depth > MaxDepth)
    return make(Op::Opaque, {}, "an expression is too deeply nested to follow");
  llvm::SaveAndRestore Deeper(Depth, Depth + 1);
  Loc Place = Files.map(E->getBeginLoc());
  llvm::SaveAndRestore Here(Where, Place ? Place : Where);
  return lowerExpression(*E, OnlyRead);
}

} // namespace kassay
