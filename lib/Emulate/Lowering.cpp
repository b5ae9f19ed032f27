#include "Lowering.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace kassay::emulator {

Lowering::Lowering(Function &Kernel, const EmulatedEntity &Entity,
                   const EmulationTarget &Target, const SourceTable &Sources,
                   LocateFn Locate)
    : Target(Target), Sources(Sources), Locate(Locate), B(Kernel.getContext()) {
  Info.Name = Entity.Name;
  Info.Sites.push_back({Action::Write, Sources.resolve(Entity.Where)});
  Info.MaxThreads = launchBound(Kernel).value_or(Info.MaxThreads);
  Start = Function::Create(
      FunctionType::get(B.getPtrTy(), {B.getPtrTy()}, false),
      GlobalValue::InternalLinkage, "kassay.start", Kernel.getParent());
  Start->addFnAttr(Attribute::NullPointerIsValid);
  Start->addFnAttr(Attribute::NoUnwind);
  Self = Start->getArg(0);
  Start->splice(Start->end(), &Kernel);
  bindArguments(Kernel);
  findVariables();
}

void Lowering::bindArguments(Function &Kernel) {
  BasicBlock *Body = &Start->getEntryBlock();
  B.SetInsertPoint(Body, Body->getFirstNonPHIOrDbgOrAlloca());
  B.SetCurrentDebugLocation({});
  Value *Table = load(B.getPtrTy(), block(), offsetof(Block, Arguments));
  for (Argument &Given : Kernel.args()) {
    Value *Address =
              load(B.getPtrTy(), Table, Given.getArgNo() * sizeof(void *)),
          *Bound;
    Operand &Made = Info.Operands.emplace_back(Given.getName().str());
    if (Type *Struct = Given.getParamByValType()) {
      // Each thread has a copy, which it may change.
      auto *Copy =
          new AllocaInst(Struct, 0, nullptr, Given.getParamAlign().valueOrOne(),
                         Made.Name, Body->begin());
      B.CreateMemCpy(Copy, {}, Address, {},
                     Kernel.getDataLayout().getTypeAllocSize(Struct))
          ->setNoSanitizeMetadata();
      Bound = Copy;
    } else {
      Bound = load(Given.getType(), Address, 0);
      Made.In = Given.getType()->isPointerTy() ? Home::Pointer : Home::Scalar;
    }
    Given.replaceAllUsesWith(Bound);
    Operands.push_back(Bound);
  }
}

void Lowering::findVariables() {
  SmallVector<Value *> Pending;
  SmallPtrSet<Value *, 16> Seen;
  for (Instruction &I : instructions(*Start))
    append_range(Pending, I.operand_values());
  while (!Pending.empty()) {
    auto *Next = dyn_cast<Constant>(Pending.pop_back_val());
    if (!Next || isa<Function>(Next) || !Seen.insert(Next).second)
      continue;
    // One variable's initial value may be the address of another.
    append_range(Pending, Next->operand_values());
    auto *Variable = dyn_cast<GlobalVariable>(Next);
    if (!Variable)
      continue;
    MemoryObject Object = describeObject(*Variable, Variable->getDataLayout());
    Info.Operands.push_back(
        {Object.Name,
         Object.In != MemoryObject::Shared ? Home::Global
         : Variable->isDeclaration()       ? Home::DynamicShared
                                           : Home::Shared,
         Variable->getDataLayout().getTypeAllocSize(Variable->getValueType())});
    Operands.push_back(Variable);
  }
}

Location Lowering::placeOf(const Instruction &I) const {
  for (const DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt())
    if (Loc Found = Locate(At->getFilename(), At->getLine(), At->getColumn()))
      return Sources.resolve(Found);
  return Info.Sites.front().Where;
}

ConstantInt *Lowering::site(Action Does, StringRef What, bool IsVolatile) {
  const Instruction &Next = *B.GetInsertPoint();
  std::vector<unsigned> Order;
  for (const DILocation *At = Next.getDebugLoc(); At; At = At->getInlinedAt())
    Order.insert(Order.begin(), {At->getLine(), At->getColumn()});
  auto [Entry, IsNew] =
      Known.try_emplace({Does, Order, What.str(), IsVolatile});
  if (IsNew || Does == Action::Meeting) {
    Entry->second = Info.Sites.size();
    Info.Sites.push_back({Does, placeOf(Next), What.str(), IsVolatile, Order});
  }
  return B.getInt32(Entry->second);
}

CallInst *Lowering::call(StringRef Name, Type *Result,
                         ArrayRef<Value *> Arguments) {
  SmallVector<Type *> Parameters;
  for (Value *Given : Arguments)
    Parameters.push_back(Given->getType());
  CallInst *Made =
      B.CreateCall(Start->getParent()->getOrInsertFunction(
                       Name, FunctionType::get(Result, Parameters, false)),
                   Arguments);
  Made->setDoesNotThrow();
  Made->setNoSanitizeMetadata();
  return Made;
}

LoadInst *Lowering::load(Type *Of, Value *Object, size_t Offset) {
  LoadInst *Made = B.CreateAlignedLoad(
      Of, B.CreatePtrAdd(Object, B.getInt64(Offset)), Align(1));
  Made->setNoSanitizeMetadata();
  return Made;
}

void Lowering::store(Value *New, Value *Object, size_t Offset) {
  B.CreateStore(New, B.CreatePtrAdd(Object, B.getInt64(Offset)))
      ->setNoSanitizeMetadata();
}

void Lowering::stop(Stop Why) {
  call(StopMarker, B.getVoidTy(), B.getInt32(uint32_t(Why)));
}

Value *Lowering::meet(Stop At, StringRef What, Value *Given, Value *Mask,
                      Value *Lane, Value *Clamp) {
  store(site(Action::Meeting, What), Self, offsetof(Thread, Site));
  store(Given ? B.CreateZExt(bitsOf(Given), B.getInt64Ty()) : B.getInt64(0),
        Self, offsetof(Thread, Value));
  for (auto [Operand, Offset] : {std::pair(Mask, offsetof(Thread, Mask)),
                                 {Lane, offsetof(Thread, Lane)},
                                 {Clamp, offsetof(Thread, Clamp)}})
    if (Operand)
      store(Operand, Self, Offset);
  stop(At);
  return load(B.getInt64Ty(), Self, offsetof(Thread, Value));
}

void Lowering::abortAt(Instruction &I, Action Why, StringRef What) {
  B.SetInsertPoint(&I);
  call("kassayAbort", B.getVoidTy(), {Self, site(Why, What)});
  stop(Stop::Exited);
  if (!I.getType()->isVoidTy())
    I.replaceAllUsesWith(Constant::getNullValue(I.getType()));
  if (!I.isTerminator())
    I.eraseFromParent();
}

Value *Lowering::bitsOf(Value *V) {
  return B.CreateBitOrPointerCast(
      V, B.getIntNTy(Start->getDataLayout().getTypeSizeInBits(V->getType())));
}

Value *Lowering::fromBits(Value *Bits, Type *To) {
  return B.CreateBitOrPointerCast(
      B.CreateZExtOrTrunc(
          Bits, B.getIntNTy(Start->getDataLayout().getTypeSizeInBits(To))),
      To);
}

Value *Lowering::arithmetic(Arithmetic Op, Number Of, Rounding Mode,
                            uint32_t Modifiers, ArrayRef<Value *> Given) {
  SmallVector<Value *> Arguments = {
      B.getInt32(uint32_t(Op)), B.getInt32(uint32_t(Of)),
      B.getInt32(uint32_t(Mode)), B.getInt32(Modifiers)};
  for (size_t I = 0; I < 3; ++I)
    Arguments.push_back(I < Given.size()
                            ? B.CreateZExt(bitsOf(Given[I]), B.getInt64Ty())
                            : B.getInt64(0));
  return call("kassayArithmetic", B.getInt64Ty(), Arguments);
}

Value *Lowering::convert(Number To, Number From, Rounding Mode,
                         uint32_t Modifiers, Value *Given) {
  return call("kassayConvert", B.getInt64Ty(),
              {B.getInt32(uint32_t(To)), B.getInt32(uint32_t(From)),
               B.getInt32(uint32_t(Mode)), B.getInt32(Modifiers),
               B.CreateZExt(bitsOf(Given), B.getInt64Ty())});
}

} // namespace kassay::emulator
