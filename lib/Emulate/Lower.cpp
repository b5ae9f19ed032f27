// Takes each kernel of a module through the steps, and registers it.

#include "Lowering.h"
#include "kassay/Support/JSON.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace kassay::emulator {

/// Each block has its own shared memory, whose address is in its table.
static void placeSharedMemory(Lowering &L) {
  for (auto [Index, Each] : enumerate(L.Info.Operands)) {
    if (Each.In < Home::Shared)
      continue;
    auto *Variable = cast<GlobalVariable>(L.Operands[Index]);
    convertUsersOfConstantsToInstructions({Variable}, L.Start,
                                          /*RemoveDeadConstants=*/false);
    L.B.SetInsertPointPastAllocas(L.Start);
    Value *Table = L.load(L.B.getPtrTy(), L.block(), offsetof(Block, Regions));
    Value *Base = L.load(Variable->getType(),
                         L.load(L.B.getPtrTy(), Table, Index * sizeof(void *)),
                         offsetof(Region, Base));
    Variable->replaceUsesWithIf(Base, [&](Use &U) {
      auto *By = dyn_cast<Instruction>(U.getUser());
      return By && By->getFunction() == L.Start;
    });
  }
}

/// The arguments of kassayRegisterKernel after the first.
static SmallVector<Value *> lowerKernel(Lowering &L) {
  lowerCalls(L);
  defineBehaviour(L);
  instrumentAccesses(L);
  placeSharedMemory(L);
  Function *Resume = lowerToCoroutine(L);

  Module &Code = *L.Start->getParent();
  PointerType *Pointer = L.B.getPtrTy();
  SmallVector<Constant *> Addresses;
  for (auto [Each, Bound] : zip(L.Info.Operands, L.Operands))
    Addresses.push_back(
        Each.In == Home::Global
            ? ConstantExpr::getPointerCast(cast<Constant>(Bound), Pointer)
            : ConstantPointerNull::get(Pointer));
  Constant *Table =
      ConstantArray::get(ArrayType::get(Pointer, Addresses.size()), Addresses);
  return {L.B.CreateGlobalString(printJSON(encode(L.Info)), "", 0, &Code),
          L.Start, Resume,
          new GlobalVariable(Code, Table->getType(), true,
                             GlobalValue::PrivateLinkage, Table)};
}

/// Leaves variables that the host's linker accepts, and none of \p Originals.
static void clearAway(Module &Device, ArrayRef<Function *> Originals) {
  for (GlobalVariable &Variable : make_early_inc_range(Device.globals())) {
    if (Variable.getName().starts_with("llvm.")) {
      Variable.eraseFromParent();
      continue;
    }
    if (Variable.isDeclaration() || isa<UndefValue>(Variable.getInitializer()))
      Variable.setInitializer(Constant::getNullValue(Variable.getValueType()));
    Variable.setLinkage(GlobalValue::InternalLinkage);
    Variable.setComdat(nullptr);
    // The host may write __constant__ memory.
    Variable.setConstant(Variable.isConstant() &&
                         !Variable.isExternallyInitialized());
  }
  for (Function *F : Originals)
    F->dropAllReferences();
  for (Function *F : Originals) {
    F->replaceAllUsesWith(Constant::getNullValue(F->getType()));
    F->eraseFromParent();
  }
  StripDebugInfo(Device);
}

} // namespace kassay::emulator

namespace kassay {

using namespace emulator;

void markOwnAssembly(Module &Device, LocateFn Locate) {
  for (Function &F : Device)
    for (CallInst *Call : collect<CallInst>(F))
      if (const DILocation *At = Call->getDebugLoc();
          Call->isInlineAsm() && At &&
          Locate(At->getFilename(), At->getLine(), At->getColumn()))
        Call->setMetadata(OwnAssembly, MDNode::get(F.getContext(), {}));
}

Error lowerForCpu(Module &Device, Module &Host, unsigned Unit,
                  ArrayRef<EmulatedEntity> Entities,
                  const EmulationTarget &Target, const SourceTable &Sources,
                  LocateFn Locate) {
  constexpr unsigned HostArgument = 1, NameArgument = 2;
  fixWarpSize(Device, Target.WarpWidth);
  std::vector<Function *> Originals;
  for (Function &F : Device)
    if (!F.isIntrinsic()) {
      Originals.push_back(&F);
      // A kernel's own `exp` must not be taken for the C library's.
      F.setName("kassay.original." + F.getName());
    }

  IRBuilder<> B(Device.getContext());
  FunctionType *Registrar =
      FunctionType::get(B.getVoidTy(), {B.getPtrTy()}, false);
  StringMap<std::string> Registrars;
  for (const EmulatedEntity &Entity : Entities) {
    if (!Entity.Code || Entity.Code->isDeclaration())
      continue;
    Function *Made = Function::Create(
        Registrar, GlobalValue::ExternalLinkage,
        format("{0}{1}.{2}", RegistrarPrefix, Unit, Registrars.size()), Device);
    Made->setVisibility(GlobalValue::HiddenVisibility);
    Registrars[Entity.Symbol] = Made->getName();
    B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", Made));
    SmallVector<Value *> Arguments = {Made->getArg(0)};
    auto *Kernel = dyn_cast<Function>(Entity.Code);
    if (Kernel) {
      Lowering L(*Kernel, Entity, Target, Sources, Locate);
      append_range(Arguments, lowerKernel(L));
    } else {
      append_values(Arguments, B.CreateAddrSpaceCast(Entity.Code, B.getPtrTy()),
                    B.getInt64(Device.getDataLayout().getTypeAllocSize(
                        Entity.Code->getValueType())));
    }
    B.CreateCall(
        Device.getOrInsertFunction(
            Kernel ? "kassayRegisterKernel" : "kassayRegisterVariable",
            FunctionType::get(
                B.getVoidTy(),
                map_to_vector(Arguments, std::mem_fn(&Value::getType)), false)),
        Arguments);
    B.CreateRetVoid();
  }
  clearAway(Device, Originals);
  Device.setTargetTriple(Host.getTargetTriple());
  Device.setDataLayout(Host.getDataLayout());

  for (StringRef Name : {"__cudaRegisterFunction", "__cudaRegisterVar"})
    if (Function *Callee = Host.getFunction(Name))
      for (User *Each : make_early_inc_range(Callee->users())) {
        auto *Call = cast<CallBase>(Each);
        StringRef Symbol;
        getConstantStringInfo(Call->getArgOperand(NameArgument), Symbol);
        if (Registrars.contains(Symbol))
          IRBuilder<>(Call).CreateCall(
              Host.getOrInsertFunction(Registrars[Symbol], Registrar),
              Call->getArgOperand(HostArgument));
        Call->eraseFromParent();
      }

  std::string Complaints;
  raw_string_ostream OS(Complaints);
  if (verifyModule(Device, &OS))
    return fail("its kernels were not translated for the CPU: {0}",
                StringRef(Complaints).take_front(300));
  return Error::success();
}

} // namespace kassay
