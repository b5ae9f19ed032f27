// Inline PTX. Instructions on registers alone are harmless; those that reach
// memory or other threads are modelled here, or else leave a doubt. The forms
// are those of NVIDIA's PTX ISA 8.8.

#include "kassay/Summary/Ptx.h"
#include "Walker.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace kassay::prover {

/// Each writes its first operand, if it has one, and does nothing else that a
/// proof could depend on.
static constexpr StringLiteral Harmless[] = {
    "abs",        "activemask", "add",          "addc",      "and",   "bfe",
    "bfi",        "bfind",      "bmsk",         "brev",      "clz",   "cnot",
    "copysign",   "cos",        "createpolicy", "cvt",       "cvta",  "div",
    "dp2a",       "dp4a",       "elect",        "ex2",       "fence", "fma",
    "fns",        "isspacep",   "lg2",          "lop3",      "mad",   "mad24",
    "madc",       "max",        "membar",       "min",       "mma",   "mov",
    "movmatrix",  "mul",        "mul24",        "nanosleep", "neg",   "not",
    "or",         "popc",       "prefetch",     "prefetchu", "prmt",  "rcp",
    "redux",      "rem",        "rsqrt",        "sad",       "selp",  "set",
    "setmaxnreg", "setp",       "shf",          "shl",       "shr",   "sin",
    "slct",       "sqrt",       "sub",          "subc",      "szext", "tanh",
    "testp",      "vote",       "xor"};

class Walker::Assembler {
public:
  explicit Assembler(Walker &W) : W(W) {}

  void run(StringRef Text) {
    std::string Plain = withoutPtxComments(Text);
    for (const PtxStatement &S : parsePtx(Plain)) {
      StringRef Name = S.Predicate;
      bool Negated = Name.consume_front("!");
      If = Name.empty() ? Expr()
           : Negated    ? eq(read(Name), 0)
                        : !eq(read(Name), 0);
      if (S.Words.back().empty() || !execute(S)) {
        W.unmodelled(format("the PTX instruction '{0}'", join(S.Words, ".")));
        // It may be a branch, so the rest is not sure to run.
        Registers.clear();
        W.Out.IsExact &= S.Words[0] != "exit" && S.Words[0] != "trap";
        return;
      }
    }
  }

  Expr read(StringRef Operand) {
    Operand = Operand.trim("[] \t");
    if (size_t Plus = Operand.find('+'); Plus != StringRef::npos)
      return read(Operand.take_front(Plus)) + read(Operand.substr(Plus + 1));
    if (int64_t Number = 0; to_integer(Operand.rtrim("U"), Number))
      return W.number(Number);
    if (Expr Special = W.specialRegister(Operand.ltrim('%')); Special.exists())
      return Special;
    Expr &Held = Registers[Operand];
    return Held = Held.exists() ? Held : W.unknown(Range::ofSigned(64));
  }

  StringMap<Expr> Registers;

private:
  /// Without a \p Value, each of \p Targets gets some function of \p From.
  void write(StringRef Targets, Expr Value, ArrayRef<Expr> From = {}) {
    SmallVector<StringRef> Names;
    SplitString(Targets, Names, "{}|, \t\n");
    for (auto [Position, Name] : enumerate(Names)) {
      Expr New = Names.size() == 1 && Value.exists() ? Value
                 : From.empty()
                     ? W.unknown(Range::ofSigned(64))
                     : W.Out.Terms.opaque(format("register {0}", Position),
                                          From, Range::ofSigned(64));
      New = If.exists() ? select(If, New, read(Name)) : New;
      Registers[Name] = New;
    }
  }

  /// The result of what addresses and predicates are commonly made with.
  Expr compute(const PtxStatement &S) {
    StringRef Opcode = S.Words[0];
    auto Operand = [&](size_t Position) { return read(S.Operands[Position]); };
    if (S.Operands.size() < 2 || !S.isOnIntegers() || S.has("sat") ||
        S.Operands[1].starts_with("{"))
      return {};
    IntegerType Type = {S.bits(), S.Words.back().starts_with("s")};
    if (Opcode == "mov" || Opcode == "cvta")
      return Operand(1);
    if (Opcode == "cvt" && S.Words.size() == 3 &&
        StringRef("su").contains(S.Words[1].front()))
      return W.as(Operand(1), Type);
    if (S.Operands.size() != 3)
      return {};
    if (Opcode == "add")
      return W.binary(Instruction::Add, Operand(1), Operand(2), Type.Bits);
    if (Opcode != "setp" || S.Words.size() != 3)
      return {};
    Expr A = W.as(Operand(1), Type), B = W.as(Operand(2), Type);
    for (auto [Test, Opposite, Holds] : {std::tuple("eq", "ne", eq(A, B)),
                                         {"lt", "ge", A < B},
                                         {"le", "gt", A <= B}})
      if (S.has(Test) || S.has(Opposite))
        return S.has(Test) ? Holds : !Holds;
    return {};
  }

  bool access(const PtxStatement &S) {
    StringRef Opcode = S.Words[0];
    const auto *Address = find_if(
        S.Operands, [](StringRef Operand) { return Operand.starts_with("["); });
    if (Address == S.Operands.end() || S.bits() < 8 || S.has("async") ||
        S.has("bulk") || S.has("shared::cluster"))
      return false;
    Int Width = Int(S.bits() / 8) * (S.has("v8")   ? 8
                                     : S.has("v4") ? 4
                                     : S.has("v2") ? 2
                                                   : 1);
    Touch What = {.Width = Width, .Alignment = Width};
    if (Opcode.ends_with("matrix")) {
      // Eight lanes for each matrix give the address of a row.
      constexpr Int RowBytes = 16;
      if (!S.has("m8n8"))
        return false;
      What = {.Width = RowBytes, .Alignment = RowBytes, .IsCollective = true};
      If = W.Out.lane() < (S.has("x4")   ? 32
                           : S.has("x2") ? 16
                                         : 8) &&
           (If.exists() ? If : W.number(1));
    }
    bool Updates = Opcode == "atom" || Opcode == "red";
    if (Updates || S.has("relaxed") || S.has("acquire") || S.has("release"))
      What.Atomic = S.has("cta") ? Touch::InBlock : Touch::InDevice;
    Expr Pointer = read(*Address);
    if (Updates || Opcode.starts_with("st")) {
      What.Does = Updates ? Access::Update : Access::Write;
      What.Exchanges = S.has("exch");
      What.Stored = Updates || S.Operands.back().starts_with("{")
                        ? W.unknown(Range::ofSigned(64))
                        : read(S.Operands.back());
      W.store(What, Pointer, If);
    } else {
      W.touch(What, Pointer, If);
    }
    bool IsPlain = Opcode == "ld" && What.Atomic == Touch::Plain;
    if (Address != S.Operands.begin())
      write(S.Operands[0], {},
            IsPlain ? Exprs{W.contents(Pointer, {64}, /*IsInteger=*/false)}
                    : Exprs());
    return true;
  }

  bool execute(const PtxStatement &S) {
    StringRef Opcode = S.Words[0];
    if (is_contained(Harmless, Opcode)) {
      if ((Opcode == "redux" || Opcode == "vote") && S.has("sync") &&
          !S.Operands.empty())
        W.barrier("the vote", read(S.Operands.back()));
      // Only what works lane by lane is a function of its operands.
      Exprs From;
      if (!is_contained(
              {"mma", "movmatrix", "redux", "vote", "elect", "activemask"},
              Opcode) &&
          S.Operands.size() > 1) {
        From.push_back(
            W.Out.Terms.opaque(join(S.Words, "."), {}, Range::ofSigned(64)));
        for (StringRef Operand : drop_begin(S.Operands))
          for (StringRef Part : split(Operand.trim("{}"), ','))
            From.push_back(read(Part.trim()));
      }
      if (!S.Operands.empty() && !S.Operands[0].starts_with("[") &&
          Opcode != "nanosleep")
        write(S.Operands[0], compute(S), From);
      return true;
    }
    if (is_contained({"ld", "ldu", "st", "atom", "red", "ldmatrix", "stmatrix"},
                     Opcode))
      return access(S);
    if (Opcode == "cp" &&
        (S.has("commit_group") || S.has("wait_group") || S.has("wait_all")))
      return !S.has("bulk");
    if (Opcode == "cp" && (S.has("ca") || S.has("cg")) &&
        S.Operands.size() >= 3) {
      std::optional<Int> Bytes = read(S.Operands[2]).constant();
      Expr Read = S.Operands.size() > 3U + S.has("L2::cache_hint")
                      ? read(S.Operands[3])
                      : Expr();
      if (!(Bytes > 0))
        return false;
      // A predicate in that place says to read nothing.
      if (Read.exists() && !S.Operands[3].starts_with("$") && !Read.constant())
        Read = select(eq(Read, 0), W.number(*Bytes), W.number(0));
      SaveAndRestore Narrower(W.Guard, If.exists() ? W.Guard && If : W.Guard);
      W.copyAsynchronously(read(S.Operands[0]), read(S.Operands[1]), *Bytes,
                           Read);
      return true;
    }
    if (If.exists())
      return false;
    if (Opcode == "shfl" && S.Words.size() == 4 && S.Operands.size() == 5) {
      write(S.Operands[0],
            W.shuffle(S.Words[2], read(S.Operands[4]), read(S.Operands[1]),
                      read(S.Operands[2]), read(S.Operands[3])));
      return true;
    }
    if ((Opcode != "bar" && Opcode != "barrier") || !S.has("sync") ||
        S.Operands.empty())
      return false;
    if (S.has("warp")) {
      W.barrier("__syncwarp", read(S.Operands[0]));
    } else if (S.Operands.size() == 1) {
      W.barrier("__syncthreads");
    } else {
      W.doubtRaces("a barrier for a part of the block is not modelled");
      W.MayHaveWaited = true;
      W.forgetContents();
    }
    return true;
  }

  Walker &W;
  /// The predicate of the current statement, if it has one.
  Expr If;
};

Expr Walker::assembly(const CallBase &Call) {
  const auto &Code = *cast<InlineAsm>(Call.getCalledOperand());
  Assembler Machine(*this);
  unsigned Outputs = 0, Inputs = 0;
  for (const InlineAsm::ConstraintInfo &Operand : Code.ParseConstraints()) {
    if (Operand.Type == InlineAsm::isClobber)
      continue;
    if (Operand.isIndirect)
      unmodelled("an operand of PTX that is in memory");
    if (Operand.Type == InlineAsm::isOutput && !Operand.isIndirect) {
      ++Outputs;
      continue;
    }
    // An operand that is read and written comes again, with its number.
    std::string Name = isDigit(Operand.Codes[0][0])
                           ? Operand.Codes[0]
                           : std::to_string(Outputs + Inputs);
    Machine.Registers["$" + Name] = value(Call.getArgOperand(Inputs++));
  }
  Machine.run(Code.getAsmString());

  Exprs Made;
  for (unsigned I = 0; I < Outputs; ++I)
    Made.push_back(Machine.read(format("${0}", I)));
  if (Outputs > 1)
    Results[&Call] = Made;
  return Outputs == 1 ? Made[0] : unknown(Range::ofSigned(64));
}

} // namespace kassay::prover
