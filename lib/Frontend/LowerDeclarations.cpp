// Functions, variables and statements.

#include "Cut.h"
#include "Entities.h"
#include "Lowering.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace kassay {

using host::Node;

bool isClassNamed(QualType T, std::initializer_list<StringRef> Names) {
  const CXXRecordDecl *Class = T.getNonReferenceType()->getAsCXXRecordDecl();
  return Class && Class->getIdentifier() &&
         llvm::is_contained(Names, Class->getName());
}

static bool hasSymbol(const FunctionDecl &Function) {
  return Function.isExternallyVisible() && !Function.isTemplated() &&
         !isa<CXXConstructorDecl, CXXDestructorDecl>(Function);
}

std::string CppLowering::nameOf(const ValueDecl &D) {
  std::string &Name = Names[D.getCanonicalDecl()];
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  const auto *Variable = dyn_cast<VarDecl>(&D);
  bool Changes = Variable && Variable->hasGlobalStorage() &&
                 !Variable->getType().isConstQualified();
  if (Name.empty())
    Name = Function && hasSymbol(*Function)
               ? symbolOf(D)
               : format("{0}#{1}:{2}{3}", D.getNameAsString(), UnitName,
                        Names.size(),
                        Changes ? StringRef(host::MutableSuffix) : "");
  return Name;
}

const FunctionDecl *CppLowering::ownDefinition(const FunctionDecl &Function) {
  const FunctionDecl *Definition = Function.getDefinition();
  return Definition && Files.contains(Definition->getLocation()) &&
                 Definition->getBody() && !Definition->isImplicit()
             ? Definition
             : nullptr;
}

/// What the interpreter calls a library's function: `at::empty` is
/// `torch.empty`.
static std::string libraryName(const FunctionDecl &Function) {
  std::string Qualified = Function.getQualifiedNameAsString();
  std::string Name = Function.getNameAsString();
  return Qualified == "at::" + Name || Qualified == "torch::" + Name
             ? "torch." + Name
         : Function.isInStdNamespace() ? Name
                                       : Qualified;
}

const Node *CppLowering::reference(const FunctionDecl &Function) {
  const FunctionDecl *Definition = ownDefinition(Function);
  if (!Definition && !Files.contains(Function.getFirstDecl()->getLocation()))
    return make(Op::Local, {}, libraryName(Function));

  if (Referenced.insert(Function.getCanonicalDecl()).second) {
    if (Definition && !isDeviceOnly(*Definition))
      Pending.push_back(Definition);
    else if (!Function.isDefined() && hasSymbol(Function) &&
             !Function.isPureVirtual())
      Out.Undefined.push_back(
          {nameOf(Function), Function.getQualifiedNameAsString(),
           signatureOf(Function), Files.map(Function.getLocation())});
  }
  return make(Op::Local, {}, nameOf(Function));
}

static host::ParameterKind parameterKind(QualType T) {
  T = T.getNonReferenceType();
  if (isClassNamed(T, {"Tensor"}))
    return host::TakesTensor;
  if (T->isBooleanType() || T->isAnyCharacterType() || T->isEnumeralType())
    return host::Anything;
  return T->isIntegerType()        ? host::TakesInteger
         : T->isRealFloatingType() ? host::TakesFloat
                                   : host::Anything;
}

const Node *CppLowering::function(const FunctionDecl &Definition) {
  llvm::SaveAndRestore Here(Where, Files.map(Definition.getLocation()));
  Nodes Kids = {nullptr}, Body;
  if (const auto *Method = dyn_cast<CXXMethodDecl>(&Definition);
      Method && Method->isInstance() && !Method->getParent()->isLambda())
    Kids.push_back(make(Op::Parameter, {}, "this", int64_t(host::Anything)));
  for (const ParmVarDecl *Parameter : Definition.parameters()) {
    QualType Type = Parameter->getType().getNonReferenceType();
    bool Variadic = isClassNamed(Type, {"args", "kwargs"});
    Kids.push_back(
        make(Op::Parameter, {}, nameOf(*Parameter),
             int64_t(Variadic ? host::RestPositional : parameterKind(Type))));
    // Python may pass an int for a float.
    Body.push_back(
        assign(*Parameter, Op::Local,
               convert(make(Op::Local, {}, nameOf(*Parameter)), Type)));
  }
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Definition))
    for (const CXXCtorInitializer *Member : Constructor->inits()) {
      const Node *Self = make(Op::Local, {}, "this"),
                 *Value = expression(Member->getInit());
      Body.push_back(Member->getMember()
                         ? assignField(Self, *Member->getMember(), Value,
                                       /*Declares=*/true)
                         : make(Op::Assign, {make(Op::Opaque, {Self}), Value}));
    }
  Body.push_back(statement(Definition.getBody()));
  Kids[0] = make(Op::Block, std::move(Body));
  return make(Op::Function, std::move(Kids), signatureOf(Definition), true);
}

const Node *CppLowering::variable(const VarDecl &Variable, Op Kind) {
  if (Variable.hasAttr<CUDADeviceAttr>() ||
      (Variable.hasAttr<CUDAConstantAttr>() &&
       !Variable.getType().isConstQualified()))
    return call("%symbol", {constant(MappedText(Variable.getName()))});
  // Another unit's, which this one knows by another name.
  if (Variable.hasExternalStorage())
    return make(Op::Opaque, {},
                format("the extern variable '{0}' is not followed",
                       Variable.getName()));
  return make(Kind, {}, nameOf(Variable));
}

/// A \p Kind of Local declares it.
const Node *CppLowering::assign(const VarDecl &Variable, Op Kind,
                                const Node *Value) {
  bool Declares = Kind == Op::Local;
  if (!Declares && (Variable.getType()->isReferenceType() ||
                    Shared.contains(Variable.getCanonicalDecl())))
    Aliased.insert(Variable.getCanonicalDecl());
  Node *Made = make(
      Op::Assign,
      {variable(Variable, Variable.isStaticLocal() ? Op::Outer : Kind), Value});
  Assignments.emplace_back(&Variable, Made, Declares);
  return Made;
}

const Node *CppLowering::declare(const VarDecl &Variable) {
  QualType Type = Variable.getType();
  if (const auto *Bound =
          Type->isReferenceType() && Variable.hasInit()
              ? dyn_cast<DeclRefExpr>(Variable.getInit()->IgnoreParenImpCasts())
              : nullptr)
    Shared.insert(Bound->getDecl()->getCanonicalDecl());
  bool Zeroed = Variable.hasGlobalStorage() && Type->isScalarType();
  return assign(Variable, Op::Local,
                Variable.hasInit()      ? expression(Variable.getInit())
                : !Zeroed               ? make(Op::Opaque)
                : Type->isPointerType() ? constant()
                                        : constant(int64_t(0)));
}

const Node *CppLowering::declareOnce(const VarDecl &Variable) {
  const Node *Done = make(Op::Outer, {}, "%done " + nameOf(Variable));
  Definitions.push_back(make(Op::Assign, {Done, constant(false)}));
  Definitions.push_back(
      make(Op::Assign, {variable(Variable, Op::Outer), constant()}));
  return make(Op::If,
              {Done, constant(),
               make(Op::Block, {declare(Variable),
                                make(Op::Assign, {Done, constant(true)})})});
}

const Node *CppLowering::switchStatement(const SwitchStmt &S) {
  const auto *Body = dyn_cast<CompoundStmt>(S.getBody());
  if (!Body)
    return opaque(S);
  Nodes Statements;
  std::vector<std::pair<const SwitchCase *, size_t>> Labels;
  for (const Stmt *Child : Body->body()) {
    for (; isa<SwitchCase>(Child);
         Child = llvm::cast<SwitchCase>(Child)->getSubStmt())
      Labels.emplace_back(llvm::cast<SwitchCase>(Child), Statements.size());
    Statements.push_back(statement(Child));
  }
  // Each case runs on to the end, unless it breaks.
  auto From = [&](size_t First) {
    return make(Op::Block, ArrayRef(Statements).drop_front(First));
  };
  const Node *Subject = Pool.temporary(Where), *Chain = constant();
  for (auto [Label, First] : Labels)
    if (isa<DefaultStmt>(Label))
      Chain = From(First);
  for (auto [Label, First] : llvm::reverse(Labels))
    if (const auto *Case = dyn_cast<CaseStmt>(Label))
      Chain =
          make(Op::If, {Case->caseStmtIsGNURange()
                            ? make(Op::Opaque)
                            : make(Op::Operator,
                                   {Subject, expression(Case->getLHS())}, "=="),
                        From(First), Chain});
  return make(Op::Block, {statement(S.getInit()),
                          make(Op::Assign, {Subject, expression(S.getCond())}),
                          make(Op::Breakable, {Chain})});
}

const Node *CppLowering::statement(const Stmt *S) {
  if (!S)
    return constant();
  if (const auto *E = dyn_cast<Expr>(S))
    return expression(E, /*OnlyRead=*/true);
  llvm::SaveAndRestore Here(Where, Files.map(S->getBeginLoc()));
  auto Test = [&](const DeclStmt *Variable, const Expr *Condition) {
    return make(Op::Block,
                {statement(Variable),
                 Condition ? expression(Condition) : constant(true)});
  };
  Nodes Kids;
  if (const auto *Block = dyn_cast<CompoundStmt>(S))
    return compound({Block->body_begin(), Block->body_end()});
  if (isa<AttributedStmt, LabelStmt, NullStmt, CXXTryStmt>(S)) {
    for (const Stmt *Child : S->children())
      Kids.push_back(statement(Child));
    return make(isa<CXXTryStmt>(S) ? Op::Try : Op::Block, std::move(Kids));
  }
  if (const auto *Declarations = dyn_cast<DeclStmt>(S)) {
    for (const Decl *D : Declarations->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(D))
        Kids.push_back(Variable->isStaticLocal() ? declareOnce(*Variable)
                                                 : declare(*Variable));
    return make(Op::Block, std::move(Kids));
  }
  if (const auto *If = dyn_cast<IfStmt>(S))
    return make(
        Op::Block,
        {statement(If->getInit()),
         make(Op::If, {Test(If->getConditionVariableDeclStmt(), If->getCond()),
                       statement(If->getThen()), statement(If->getElse())})});
  if (const auto *For = dyn_cast<ForStmt>(S))
    return make(
        Op::Block,
        {statement(For->getInit()),
         make(Op::While,
              {Test(For->getConditionVariableDeclStmt(), For->getCond()),
               statement(For->getBody()), statement(For->getInc())})});
  if (const auto *While = dyn_cast<WhileStmt>(S))
    return make(Op::While,
                {Test(While->getConditionVariableDeclStmt(), While->getCond()),
                 statement(While->getBody()), constant()});
  if (const auto *Do = dyn_cast<DoStmt>(S))
    return make(Op::While, {constant(true), statement(Do->getBody()),
                            make(Op::If, {expression(Do->getCond()), constant(),
                                          make(Op::Break)})});
  if (const auto *Each = dyn_cast<CXXForRangeStmt>(S))
    return make(Op::ForEach,
                {make(Op::Local, {}, nameOf(*Each->getLoopVariable())),
                 expression(Each->getRangeInit()), statement(Each->getBody())});
  if (const auto *Switch = dyn_cast<SwitchStmt>(S))
    return switchStatement(*Switch);
  if (const auto *Catch = dyn_cast<CXXCatchStmt>(S))
    return statement(Catch->getHandlerBlock());
  if (const auto *Return = dyn_cast<ReturnStmt>(S))
    return make(Op::Return, {value(Return->getRetValue())});
  if (isa<BreakStmt, ContinueStmt>(S))
    return make(isa<BreakStmt>(S) ? Op::Break : Op::Continue);
  if (isa<GotoStmt, IndirectGotoStmt>(S))
    return make(Op::If, {make(Op::Opaque, {}, "'goto' is not followed"),
                         make(Op::Return, {make(Op::Opaque)}), constant()});
  return opaque(*S);
}

void CppLowering::visit(const Decl &D) {
  if (D.isFromASTFile() || D.isImplicit() || D.isTemplated() ||
      !Files.contains(D.getLocation()))
    return;
  Where = Files.map(D.getLocation());
  if (isa<NamespaceDecl, LinkageSpecDecl, RecordDecl>(D))
    for (const Decl *Inner : llvm::cast<DeclContext>(D).noload_decls())
      visit(*Inner);
  if (const auto *Variable = dyn_cast<VarDecl>(&D);
      Variable && !Variable->hasExternalStorage() && !isDeviceOnly(D))
    Initializers.push_back(declare(*Variable));

  const auto *Function = dyn_cast<FunctionDecl>(&D);
  if (!Function || !Function->doesThisDeclarationHaveABody() ||
      (isDeviceOnly(D) && !D.hasAttr<CUDAGlobalAttr>()))
    return;
  const Node *Named = reference(*Function);
  if (hasSymbol(*Function) && !Function->isInlined())
    Out.Defined.push_back({nameOf(*Function),
                           Function->getQualifiedNameAsString(),
                           signatureOf(*Function), Where});
  if (std::string Name = Function->getNameAsString();
      Name.starts_with("pybind11_init_") || Name.starts_with("TORCH_LIBRARY_"))
    Initializers.push_back(make(Op::Call, {Named}));
  // In place of the library's own.
  if (llvm::is_contained({"cudaEventElapsedTime", "cudaEventRecord",
                          "cudaDeviceSynchronize", "cudaEventSynchronize",
                          "cuEventElapsedTime", "clock_gettime",
                          "gettimeofday"},
                         StringRef(nameOf(*Function))))
    Initializers.push_back(
        call("%define", {constant(MappedText(nameOf(*Function)))}));
  // These are called with no call in sight.
  if (const auto *Method = dyn_cast<CXXMethodDecl>(Function);
      Method && (Method->isVirtual() || Method->isOverloadedOperator() ||
                 isa<CXXDestructorDecl>(Method)))
    Initializers.push_back(make(Op::Opaque, {Named}));
}

void CppLowering::run(ArrayRef<const FunctionDecl *> Kernels,
                      unsigned FirstKernel) {
  for (auto [Index, Kernel] : llvm::enumerate(Kernels))
    Definitions.push_back(make(
        Op::Assign, {make(Op::Local, {}, nameOf(*Kernel)),
                     make(Op::Kernel, {}, "", int64_t(FirstKernel + Index))}));
  for (const Decl *D : Context.getTranslationUnitDecl()->noload_decls())
    visit(*D);
  while (!Pending.empty()) {
    const FunctionDecl *Next = Pending.back();
    Pending.pop_back();
    Definitions.push_back(make(
        Op::Assign, {make(Op::Local, {}, nameOf(*Next)), function(*Next)}));
  }
  for (auto [Variable, Assignment, Declares] : Assignments) {
    if (!Aliased.contains(Variable->getCanonicalDecl()))
      continue;
    Where = Assignment->Where;
    if (Declares)
      Assignment->Kids[1] = call("%holder", {Assignment->Kids[1]});
    else
      *Assignment = {Op::Block,
                     Where,
                     {make(Op::Assign, {make(Op::Opaque, {Assignment->Kids[0]}),
                                        Assignment->Kids[1]}),
                      Assignment->Kids[0]}};
  }
  Out.Definitions = make(Op::Block, std::move(Definitions));
  Out.Initializers = make(Op::Block, std::move(Initializers));
}

void lowerHostCode(ASTContext &Context, UserFiles &Files, host::Arena &Pool,
                   StringRef UnitName, ArrayRef<const FunctionDecl *> Kernels,
                   unsigned FirstKernel, HostUnit &Out) {
  CppLowering(Context, Files, Pool, UnitName, Out).run(Kernels, FirstKernel);
}

} // namespace kassay
