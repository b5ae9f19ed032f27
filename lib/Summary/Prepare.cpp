#include "kassay/Summary/KernelSummary.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace kassay {

/// Recursion, or a tower of templates, stops being inlined here.
static constexpr unsigned MaxInlinedInstructions = 200'000;

static void inlineCalls(Function &Kernel) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(Kernel))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Calls.push_back(Call);
  unsigned Inlined = 0;
  for (size_t I = 0; I < Calls.size() && Inlined < MaxInlinedInstructions;
       ++I) {
    Function *Callee = Calls[I]->getCalledFunction();
    if (!Callee || Callee->isDeclaration())
      continue;
    Inlined += Callee->getInstructionCount();
    InlineFunctionInfo Info;
    if (InlineFunction(*Calls[I], Info, /*MergeAttributes=*/false, nullptr,
                       /*InsertLifetime=*/false)
            .isSuccess())
      append_range(Calls, Info.InlinedCallSites);
  }
}

/// Returns whether there were any. Promoting one may free another, whose
/// address it held.
static bool promoteVariables(Function &Kernel, DominatorTree &Dominators) {
  SmallVector<AllocaInst *> Variables;
  for (Instruction &I : Kernel.getEntryBlock())
    if (auto *Variable = dyn_cast<AllocaInst>(&I);
        Variable && isAllocaPromotable(Variable))
      Variables.push_back(Variable);
  PromoteMemToReg(Variables, Dominators);
  return !Variables.empty();
}

static bool hasArray(const Type *T) {
  return T->isArrayTy() || any_of(T->subtypes(), hasArray);
}

/// The variables that an access at a constant offset leaves. SROA would drop or
/// trim that access.
static SmallPtrSet<const Value *, 4> findOverrun(Function &Kernel) {
  const DataLayout &Layout = Kernel.getDataLayout();
  SmallPtrSet<const Value *, 4> Overrun;
  auto Examine = [&](const Value *Pointer, uint64_t Bytes) {
    APInt Offset(Layout.getIndexTypeSizeInBits(Pointer->getType()), 0);
    const auto *Variable =
        dyn_cast<AllocaInst>(Pointer->stripAndAccumulateConstantOffsets(
            Layout, Offset, /*AllowNonInbounds=*/true));
    std::optional<TypeSize> Size =
        Variable ? Variable->getAllocationSize(Layout) : std::nullopt;
    if (Size && (Bytes > *Size || Offset.ugt(*Size - Bytes)))
      Overrun.insert(Variable);
  };
  for (Instruction &I : instructions(Kernel)) {
    if (const Value *Pointer = getLoadStorePointerOperand(&I))
      Examine(Pointer, Layout.getTypeStoreSize(getLoadStoreType(&I)));
    const auto *Block = dyn_cast<MemIntrinsic>(&I);
    if (const auto *Length =
            Block ? dyn_cast<ConstantInt>(Block->getLength()) : nullptr)
      for (const Value *Operand : Block->args())
        if (Operand->getType()->isPointerTy())
          Examine(Operand, Length->getZExtValue());
  }
  return Overrun;
}

/// Turns the members of structs, such as a float4's, into values. Arrays stay
/// in memory, with their accesses.
static void splitStructs(Function &Kernel) {
  FunctionCallee Keep = Kernel.getParent()->getOrInsertFunction(
      "kassay.keep",
      FunctionType::get(Type::getVoidTy(Kernel.getContext()), true));
  SmallVector<Instruction *> Holds;
  SmallPtrSet<const Value *, 4> Overrun = findOverrun(Kernel);
  bool Any = false;
  for (Instruction &I : Kernel.getEntryBlock())
    if (auto *Variable = dyn_cast<AllocaInst>(&I)) {
      Type *Held = Variable->getAllocatedType();
      if (Held->isStructTy() && !hasArray(Held) && !Overrun.contains(Variable))
        Any = true;
      else
        Holds.push_back(CallInst::Create(
            Keep, {Variable}, "",
            Kernel.getEntryBlock().getTerminator()->getIterator()));
    }
  if (Any) {
    FunctionAnalysisManager Analyses;
    Analyses.registerPass([] { return PassInstrumentationAnalysis(); });
    Analyses.registerPass([] { return DominatorTreeAnalysis(); });
    Analyses.registerPass([] { return AssumptionAnalysis(); });
    Analyses.registerPass([] { return TargetIRAnalysis(); });
    SROAPass(SROAOptions::PreserveCFG).run(Kernel, Analyses);
  }
  for (Instruction *Hold : Holds)
    Hold->eraseFromParent();
}

void prepareForSummaries(Module &Module) {
  for (Function &Kernel : Module) {
    if (Kernel.isDeclaration() ||
        Kernel.getCallingConv() != CallingConv::PTX_Kernel)
      continue;
    inlineCalls(Kernel);
    EliminateUnreachableBlocks(Kernel);
    DominatorTree Dominators(Kernel);
    while (promoteVariables(Kernel, Dominators)) {
    }
    splitStructs(Kernel);
    LoopInfo Loops(Dominators);
    for (Loop *Outermost : SmallVector<Loop *>(Loops.begin(), Loops.end()))
      simplifyLoop(Outermost, &Dominators, &Loops, nullptr, nullptr, nullptr,
                   false);
    for (Loop *Outermost : Loops)
      formLCSSARecursively(*Outermost, Dominators, &Loops, nullptr);
  }
}

static void fold(Instruction *First, Constant *Known) {
  SmallVector<WeakVH> Users(First->users());
  First->replaceAllUsesWith(Known);
  First->eraseFromParent();
  for (Value *Each : Users)
    if (auto *User = cast_or_null<Instruction>(Each);
        User && !isa<PHINode>(User))
      if (Constant *Folded =
              ConstantFoldInstruction(User, User->getDataLayout());
          isa_and_nonnull<ConstantInt>(Folded))
        fold(User, Folded);
}

void fixWarpSize(Module &Module, unsigned Width) {
  GlobalVariable *Size = Module.getNamedGlobal("warpSize");
  if (!Size || Size->hasInitializer())
    return;
  Size->setInitializer(ConstantInt::get(Size->getValueType(), Width));
  Size->setConstant(true);
  Size->setExternallyInitialized(false);
  SmallVector<WeakVH> Loads;
  for (Function &F : Module)
    for (Instruction &I : instructions(F))
      if (auto *Load = dyn_cast<LoadInst>(&I);
          Load && Load->getType() == Size->getValueType() &&
          Load->getPointerOperand()->stripPointerCasts() == Size)
        Loads.push_back(Load);
  for (Value *Load : Loads)
    if (Load)
      fold(cast<Instruction>(Load), Size->getInitializer());
}

} // namespace kassay
