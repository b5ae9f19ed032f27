// Finds where a function works with the lanes of a warp, and where it has their
// number written in. None of that is a fault by itself.

#include "Constructs.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace kassay {

/// Whether \p Holds for a part of \p S, or of what its variables start as.
static bool involves(const Stmt *S,
                     llvm::function_ref<bool(const Stmt &)> Holds,
                     unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 4;
  if (!S)
    return false;
  // `threadIdx.x` is a property, whose object is held so.
  if (const auto *Held = dyn_cast<OpaqueValueExpr>(S))
    return involves(Held->getSourceExpr(), Holds, Depth);
  const auto *Name = dyn_cast<DeclRefExpr>(S);
  const auto *Variable = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  return Holds(*S) ||
         (Variable && Depth < MaxDepth &&
          involves(Variable->getAnyInitializer(), Holds, Depth + 1)) ||
         llvm::any_of(S->children(), [&](const Stmt *Part) {
           return involves(Part, Holds, Depth);
         });
}

static bool names(const Stmt &S, StringRef Wanted) {
  const auto *Name = dyn_cast<DeclRefExpr>(&S);
  return Name && Name->getDecl()->getIdentifier() &&
         Name->getDecl()->getName() == Wanted;
}

/// The name of the library's function that \p S calls, if it is a call.
static std::string calleeOf(const Stmt *S) {
  const auto *Call = dyn_cast_or_null<CallExpr>(S);
  return Call && Call->getDirectCallee() ? publicName(*Call->getDirectCallee())
                                         : "";
}

static bool givesMask(const Stmt *S) {
  std::string Name = calleeOf(S);
  return StringRef(Name).starts_with("__ballot") || Name == "__activemask" ||
         StringRef(Name).starts_with("__match_");
}

namespace {

class Detective : public ConstDynamicRecursiveASTVisitor {
public:
  Detective(const ASTContext &Context, UserFiles &Files, KernelConstructs &Out)
      : Context(Context), Files(Files), Out(Out) {}

  bool VisitDeclRefExpr(const DeclRefExpr *Name) override {
    if (names(*Name, "warpSize") &&
        !Files.contains(Name->getDecl()->getLocation()))
      add(WarpClue::AsksForWidth, *Name);
    return true;
  }

  bool VisitBinaryOperator(const BinaryOperator *Op) override {
    unsigned Width = widthIn(*Op);
    auto Has = [&](StringRef Name) {
      return involves(Op->getLHS(),
                      [&](const Stmt &S) { return names(S, Name); });
    };
    if (Width && Has("threadIdx"))
      add(WarpClue::LaneArithmetic, *Op, Width);
    else if (Width && Has("blockDim"))
      add(WarpClue::WarpCount, *Op, Width);
    if (Op->isAssignmentOp() && isVolatileElement(*Op->getLHS()) &&
        involves(Op->getRHS(), isVolatileElement))
      use("practice:lock-step", *Op);
    return true;
  }

  bool VisitVarDecl(const VarDecl *Variable) override {
    const Expr *Start = Variable->getInit();
    if (Start && givesMask(Start->IgnoreParenImpCasts()) && isWide(*Variable))
      KeptWide.insert(Start->IgnoreParenImpCasts());
    auto Array = Variable->getTypeSourceInfo()
                     ? Variable->getTypeSourceInfo()
                           ->getTypeLoc()
                           .getAsAdjusted<ArrayTypeLoc>()
                     : ArrayTypeLoc();
    if (Array && Variable->hasAttr<CUDASharedAttr>())
      involves(Array.getSizeExpr(), [&](const Stmt &S) {
        const auto *Op = dyn_cast<BinaryOperator>(&S);
        if (Op && widthIn(*Op))
          add(WarpClue::WarpCount, *Array.getSizeExpr(), widthIn(*Op));
        return false;
      });
    return true;
  }

  bool VisitCastExpr(const CastExpr *Cast) override {
    if (Cast->getType()->isIntegerType() &&
        Context.getTypeSize(Cast->getType()) == 64)
      KeptWide.insert(Cast->getSubExpr()->IgnoreParenImpCasts());
    return true;
  }

  bool VisitForStmt(const ForStmt *Loop) override {
    if (const auto *Test = dyn_cast_or_null<BinaryOperator>(Loop->getCond()))
      if (const auto *Name =
              dyn_cast<DeclRefExpr>(Test->getLHS()->IgnoreParenImpCasts()))
        Bounds[Name->getDecl()] =
            constant(Test->getRHS()) / (Test->getOpcode() == BO_LT ? 2 : 1);
    return true;
  }

  bool VisitCallExpr(const CallExpr *Call) override {
    std::string Callee = calleeOf(Call);
    StringRef Name = Callee;
    bool HasMask = Name.consume_back("_sync") || Name == "__syncwarp";
    auto Given = [&](unsigned Position) -> const Expr * {
      return Position < Call->getNumArgs() &&
                     !isa<CXXDefaultArgExpr>(Call->getArg(Position))
                 ? Call->getArg(Position)
                 : nullptr;
    };
    if (!Name.starts_with("__") ||
        Files.contains(Call->getDirectCallee()->getLocation()))
      return true;
    if (HasMask && Given(0) && isNarrow(*Given(0)))
      use("practice:narrow-mask", *Given(0));
    if (Name.consume_front("__shfl")) {
      int64_t Offset = largest(Given(HasMask + 1));
      if (!Given(HasMask + 2) && Name.empty())
        add(WarpClue::Broadcast, *Call);
      else if (!Given(HasMask + 2) && (Offset == 16 || Offset == 32))
        add(WarpClue::ShuffleOffset, *Call, 2 * Offset);
      else
        add(WarpClue::OtherShuffle, *Call);
    } else if (givesMask(Call) && !KeptWide.contains(Call) &&
               Name != "__activemask" &&
               Context.getTypeSize(Call->getType()) < 64) {
      add(WarpClue::NarrowBallot, *Call);
    } else if (Name == "__lane_id") {
      add(WarpClue::AsksForWidth, *Call);
    } else if (givesMask(Call) || Name.starts_with("__reduce_") ||
               llvm::is_contained({"__all", "__any", "__uni"}, Name)) {
      add(WarpClue::Vote, *Call);
    }
    return true;
  }

private:
  static bool isVolatileElement(const Stmt &S) {
    const auto *Element = dyn_cast<ArraySubscriptExpr>(&S);
    return Element && Element->getType().isVolatileQualified();
  }

  /// 0 if it is not constant.
  int64_t constant(const Expr *E) const {
    Expr::EvalResult Result;
    return E && !E->isValueDependent() && E->EvaluateAsInt(Result, Context)
               ? Result.Val.getInt().tryExtValue().value_or(0)
               : 0;
  }

  /// Of a constant, or of the variable of a loop that halves or doubles.
  int64_t largest(const Expr *E) const {
    const auto *Name =
        E ? dyn_cast<DeclRefExpr>(E->IgnoreParenImpCasts()) : nullptr;
    const auto *Variable = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
    return Variable ? std::max(constant(Variable->getAnyInitializer()),
                               Bounds.lookup(Variable))
                    : constant(E);
  }

  /// 32 or 64 if it divides by that, or takes the remainder.
  unsigned widthIn(const BinaryOperator &Op) const {
    if (!llvm::is_contained({BO_Div, BO_Rem, BO_And, BO_Shr}, Op.getOpcode()))
      return 0;
    int64_t By = constant(Op.getRHS());
    By = Op.getOpcode() == BO_And   ? By % 128 == By ? By + 1 : 0
         : Op.getOpcode() == BO_Shr ? (By == 5 || By == 6) << (By & 7)
                                    : By;
    return By == 32 || By == 64 ? By : 0;
  }

  /// Whether it would hold a mask of 64 bits.
  bool isWide(const VarDecl &Variable) const {
    return Variable.getType()->getContainedAutoType() ||
           (Variable.getType()->isIntegerType() &&
            Context.getTypeSize(Variable.getType()) == 64);
  }

  bool isNarrow(const Expr &Mask) const {
    const Expr *Written = Mask.IgnoreParenImpCasts();
    const auto *Name = dyn_cast<DeclRefExpr>(Written);
    const auto *Variable = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
    if (Variable && Variable->getInit() && isWide(*Variable))
      Written = Context.getTypeSize(Variable->getType()) == 64
                    ? Written
                    : Variable->getInit()->IgnoreParenImpCasts();
    return !givesMask(Written) && Context.getTypeSize(Written->getType()) < 64;
  }

  void add(WarpClue::Form Kind, const Expr &At, unsigned Width = 0) {
    Out.Clues.push_back({Kind, Files.map(At.getExprLoc()), Width});
  }
  void use(StringRef Key, const Expr &At) {
    if (!llvm::is_contained(
            llvm::map_range(Out.Used, std::mem_fn(&Construct::Key)), Key))
      Out.Used.push_back({Key.str(), Files.map(At.getExprLoc())});
  }

  const ASTContext &Context;
  UserFiles &Files;
  KernelConstructs &Out;
  llvm::DenseMap<const ValueDecl *, int64_t> Bounds;
  llvm::DenseSet<const Stmt *> KeptWide;
};

} // namespace

void findWarpClues(const FunctionDecl &Function, UserFiles &Files,
                   KernelConstructs &Into) {
  Detective(Function.getASTContext(), Files, Into)
      .TraverseStmt(Function.getBody());
}

} // namespace kassay
