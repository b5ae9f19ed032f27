#include "Constructs.h"
#include "kassay/Summary/Ptx.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/RecordLayout.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace clang;

namespace kassay {

std::string publicName(const NamedDecl &D) {
  std::string Name = D.getNameAsString();
  for (const DeclContext *In = D.getDeclContext(); In; In = In->getParent()) {
    const auto *Outer = dyn_cast<NamedDecl>(In);
    if (!Outer || !Outer->getIdentifier() || In->isInlineNamespace())
      continue;
    StringRef Part = Outer->getName();
    // "__v1" is cooperative groups', and "kassay_hip" has our stand-ins.
    if (!In->isNamespace() || !(Part.starts_with("__") || Part == "kassay_hip"))
      Name = format("{0}::{1}", Part, Name);
  }
  return Name;
}

/// Without pointers, references, arrays and qualifiers.
static QualType coreOf(QualType T) {
  T = T.getCanonicalType();
  while (!T->getPointeeType().isNull() || T->isArrayType())
    T = T->isArrayType() ? T->getAsArrayTypeUnsafe()->getElementType()
                         : T->getPointeeType();
  return T.getCanonicalType().getUnqualifiedType();
}

/// As ParameterPart has it. A vector goes by its elements.
static std::string numberOf(QualType T, const ASTContext &Context) {
  T = coreOf(T);
  if (const RecordDecl *Record = T->getAsRecordDecl()) {
    std::string Name = StringRef(Record->getNameAsString()).lower();
    if (StringRef(Name).contains("bfloat16"))
      return "bf16";
    if (StringRef(Name).contains("half"))
      return "f16";
    if (!Record->getDefinition() || Record->field_empty())
      return "u8";
    // A pointer may lead back to this record.
    QualType First =
        Context.getBaseElementType(Record->field_begin()->getType());
    return First->hasPointerRepresentation() ? "u8" : numberOf(First, Context);
  }
  if (!T->isArithmeticType() && !T->isEnumeralType())
    return "u8";
  return format("{0}{1}", T->isFloatingType() ? "f" : "s",
                std::min<uint64_t>(Context.getTypeSize(T), 64));
}

static void flatten(QualType T, unsigned Offset, const ASTContext &Context,
                    std::vector<ParameterPart> &Into) {
  constexpr size_t MaxParts = 1024;
  auto BytesOf = [&](QualType Of) {
    return unsigned(Context.getTypeSizeInChars(Of).getQuantity());
  };
  const CXXRecordDecl *Record = T->getAsCXXRecordDecl();
  if (const ConstantArrayType *Array = Context.getAsConstantArrayType(T)) {
    for (unsigned I = 0; I < Array->getZExtSize() && Into.size() < MaxParts;
         ++I)
      flatten(Array->getElementType(),
              Offset + I * BytesOf(Array->getElementType()), Context, Into);
  } else if (Record && BytesOf(T) > 2) {
    const ASTRecordLayout &Layout = Context.getASTRecordLayout(Record);
    for (const CXXBaseSpecifier &Base : Record->bases())
      if (!Base.isVirtual())
        flatten(
            Base.getType(),
            Offset +
                Layout.getBaseClassOffset(Base.getType()->getAsCXXRecordDecl())
                    .getQuantity(),
            Context, Into);
    for (const FieldDecl *Field : Record->fields())
      flatten(Field->getType(),
              Offset + Layout.getFieldOffset(Field->getFieldIndex()) / 8,
              Context, Into);
  } else {
    Into.push_back({Offset, std::min(BytesOf(T), 8U), T->isPointerType(),
                    numberOf(T, Context)});
  }
}

namespace {

class Finder : public ConstDynamicRecursiveASTVisitor {
public:
  Finder(const ASTContext &Context, UserFiles &Files)
      : Context(Context), Files(Files) {}

  KernelConstructs run(const FunctionDecl &Kernel) {
    if (Kernel.hasAttr<CUDAClusterDimsAttr>())
      add("attribute:cluster_dims", Kernel.getLocation());
    for (const ParmVarDecl *Parameter : Kernel.parameters()) {
      if (Parameter->hasAttr<CUDAGridConstantAttr>())
        add("attribute:grid_constant", Parameter->getLocation());
      noteType(Parameter->getType(), Parameter->getLocation());
      flatten(Parameter->getType(), 0, Context, Out.Parameters.emplace_back());
    }
    Reached.insert(&Kernel);
    for (size_t I = 0; I < Reached.size(); ++I)
      if (const FunctionDecl *Defined = nullptr; Reached[I]->hasBody(Defined)) {
        TraverseStmt(Defined->getBody());
        findWarpClues(*Defined, Files, Out);
      }
    return std::move(Out);
  }

  bool TraverseIfStmt(const IfStmt *If) override {
    // An instance has no branch that `if constexpr` has discarded.
    bool Holds = false;
    if (If->getInit() || !If->getCond() || If->getCond()->isValueDependent() ||
        !If->getCond()->EvaluateAsBooleanCondition(Holds, Context))
      return ConstDynamicRecursiveASTVisitor::TraverseIfStmt(If);
    bool WasDead = std::exchange(IsDead, IsDead || !Holds);
    TraverseStmt(If->getThen());
    IsDead = WasDead || Holds;
    TraverseStmt(If->getElse());
    IsDead = WasDead;
    return true;
  }

  bool VisitDeclRefExpr(const DeclRefExpr *Name) override {
    reach(Name->getDecl(), Name->getLocation());
    return true;
  }
  bool VisitMemberExpr(const MemberExpr *Member) override {
    reach(Member->getMemberDecl(), Member->getMemberLoc());
    noteType(Member->getBase()->IgnoreParenImpCasts()->getType(),
             Member->getMemberLoc());
    return true;
  }
  bool VisitCXXConstructExpr(const CXXConstructExpr *Made) override {
    reach(Made->getConstructor(), Made->getLocation());
    return true;
  }
  bool VisitVarDecl(const VarDecl *Variable) override {
    noteType(Variable->getType(), Variable->getLocation());
    return true;
  }
  bool VisitExpr(const Expr *E) override {
    // A literal that is only converted to float needs no double.
    if (!E->getType().isNull() && !E->isValueDependent() &&
        (E->getType()->isRecordType() ||
         (isa<BinaryOperator, CallExpr>(E) && E->getType()->isFloatingType() &&
          !E->isEvaluatable(Context))))
      noteType(E->getType(), E->getExprLoc());
    return true;
  }

  bool VisitGCCAsmStmt(const GCCAsmStmt *Assembly) override {
    // The compiler drops it before the assembler sees it.
    if (IsDead)
      return true;
    std::string Text =
        withoutLabels(withoutPtxComments(Assembly->getAsmString()));
    for (const PtxStatement &S : parsePtx(Text)) {
      if (S.Words.front().empty() || !llvm::isAlpha(S.Words.front().front()))
        continue;
      std::string Key = "ptx:" + llvm::join(S.Words, ".");
      for (StringRef Operand : S.Operands)
        if (Operand.ltrim('%').starts_with("cluster") ||
            Operand.ltrim('%').starts_with("ncluster"))
          Key = "ptx:%" + Operand.ltrim('%').str();
      Out.Used.push_back({Key, Files.map(Assembly->getAsmLoc())});
    }
    return true;
  }

private:
  static std::string withoutLabels(StringRef Text) {
    std::string Plain = Text.str();
    for (size_t At = Text.find(':'); At != StringRef::npos;
         At = Text.find(':', At + 1))
      if (!Text.substr(At + 1).starts_with(":") &&
          !Text.take_front(At).ends_with(":"))
        for (size_t I = Text.find_last_of(" \t\n;{}", At) + 1; I <= At; ++I)
          Plain[I] = ' ';
    return Plain;
  }

  void add(std::string Key, SourceLocation At) {
    if (Files.contains(At) && Seen.insert(Key).second)
      Out.Used.push_back({std::move(Key), Files.map(At)});
  }

  std::string nameOf(QualType T) const {
    const TagDecl *Tag = T->getAsTagDecl();
    return Tag ? publicName(*Tag) : T.getAsString(Context.getPrintingPolicy());
  }

  void noteType(QualType Whole, SourceLocation At) {
    QualType T = coreOf(Whole);
    const RecordDecl *Record = T->getAsRecordDecl();
    if (T->isSpecificBuiltinType(BuiltinType::Double))
      add("type:double", At);
    if (!Record || Files.contains(Record->getLocation()))
      return;
    std::string Name = nameOf(T);
    if (StringRef(Name).starts_with("__cuda_builtin"))
      return;
    if (const auto *Instance =
            dyn_cast<ClassTemplateSpecializationDecl>(Record);
        Instance && Record->getName() == "fragment") {
      llvm::raw_string_ostream OS(Name);
      printTemplateArgumentList(OS, Instance->getTemplateArgs().asArray(),
                                Context.getPrintingPolicy());
    }
    add("type:" + Name, At);
  }

  void reach(const ValueDecl *D, SourceLocation At) {
    const auto *Function = dyn_cast<FunctionDecl>(D);
    if (!Function)
      return;
    if (!Function->getBuiltinID() && Files.contains(Function->getLocation())) {
      Reached.insert(Function);
      return;
    }
    // A member comes with its type.
    if (isa<CXXMethodDecl>(Function))
      return;
    add(format("function:{0}({1})", publicName(*Function),
               Function->param_empty()
                   ? ""
                   : nameOf(coreOf(Function->getParamDecl(0)->getType()))),
        At);
  }

  const ASTContext &Context;
  UserFiles &Files;
  KernelConstructs Out;
  llvm::SetVector<const FunctionDecl *> Reached;
  llvm::StringSet<> Seen;
  bool IsDead = false;
};

} // namespace

KernelConstructs findConstructs(const FunctionDecl &Kernel, UserFiles &Files) {
  return Finder(Kernel.getASTContext(), Files).run(Kernel);
}

} // namespace kassay
