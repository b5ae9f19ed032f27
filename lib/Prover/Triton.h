// Lowers a Triton kernel's Python to a Model. A block of values is one
// expression, with a variable for the place along each axis. Addresses count
// elements.

#ifndef KASSAY_LIB_PROVER_TRITON_H
#define KASSAY_LIB_PROVER_TRITON_H

#include "Recurrence.h"

namespace kassay::prover {

struct TritonBlock {
  enum Form { Number, Integer, Pointer, None, Entity, Tuple, BlockPointer };

  /// A Number is a float, or not known to be anything else.
  Form Kind = None;
  Expr Value;
  /// Of an Integer; 0 for a literal, which takes that of the other operand.
  unsigned Bits = 0;
  std::vector<Int> Sizes;
  std::string Name;
  const host::Node *Function = nullptr;
  /// A BlockPointer has tuples of its shape, strides and offsets.
  std::vector<TritonBlock> Items;
  /// Whether it comes of static_range's variable and of constants alone, and so
  /// may be Python's integer.
  bool IsStatic = false;
};

class TritonWalker : public Builder {
public:
  TritonWalker(const host::TritonCall &Call, const Launch &L,
               const Trace &Events, Decider &Oracle, Model &Out)
      : Builder(L, Events, Oracle, Out), Call(Call) {}

  void run();

private:
  using Block = TritonBlock;
  using Variables = std::map<std::string, Block, std::less<>>;

  struct Arguments {
    std::vector<Block> Positional;
    Variables Keywords;

    /// None if it is not given.
    Block get(size_t Position, StringRef Name = "") const;
  };

  // Triton.cpp: statements.
  Block import(StringRef Name, const host::TritonValue &Given, unsigned Bits);
  Block eval(const host::Node &N);
  Block evalCall(const host::Node &N);
  Block invoke(const host::Node &Function, const Arguments &Args);
  void assign(const host::Node &Target, Block New);
  Block branch(const host::Node &N);
  /// for (; Test; Step) Body
  void loop(const host::Node &Body, llvm::function_ref<Expr()> Test,
            llvm::function_ref<void()> Step);
  void evalFor(const host::Node &N);
  Block giveUp(const llvm::Twine &What);

  // TritonBlocks.cpp: values.
  Block literal(Int Value) const { return {Block::Integer, number(Value)}; }
  Expr lane(size_t FromRight, Int Size);
  Block anything(std::vector<Int> Sizes = {});
  Expr truth(const Block &Of);
  Expr integer(const Block &Of);
  Block choose(const Block &If, const Block &Then, const Block &Else);
  Block apply(StringRef Operator, const Block &A, const Block &B);
  Block subscript(const Block &Of, const Block &Key);
  Block convert(Block Of, StringRef Type);
  Block access(StringRef Name, const Arguments &Args);
  Block callLanguage(StringRef Name, const Arguments &Args);

  const host::TritonCall &Call;
  Variables Names;
  /// Where the current function has returned, and what.
  std::vector<std::pair<Expr, Block>> Returns;
  std::map<std::pair<size_t, Int>, Expr> Lanes;
  unsigned Depth = 0;
};

} // namespace kassay::prover

#endif
