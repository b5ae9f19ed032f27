// Lists what a Triton kernel or host code uses, in the keys that a CUDA
// kernel's constructs have.

#include "Parts.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include <range/v3/range/conversion.hpp>
#include <range/v3/view/addressof.hpp>
#include <range/v3/view/filter.hpp>

namespace kassay::portability {

using host::Node;
using host::Op;

std::vector<const Launch *> Version::launches() const {
  return In->Host->Events.Launches |
         ranges::views::filter(
             [&](const Launch &L) { return L.KernelIndex == Index; }) |
         ranges::views::addressof | ranges::to_vector;
}

namespace {

class Collector {
public:
  std::vector<Construct> Used;

  void add(std::string Key, Loc Where) {
    if (Seen.insert(Key).second)
      Used.push_back({std::move(Key), Where});
  }

  void addTriton(const host::TritonCall &Call, Loc Kernel) {
    for (const host::TritonValue &Given :
         llvm::make_second_range(Call.Arguments)) {
      addEntity(Given.Entity, Kernel);
      if (Given.Given.Pointee)
        add("triton:" +
                llvm::StringSwitch<std::string>(Given.Given.Pointee->DType)
                    .Case("float8_e4m3fn", "float8e4nv")
                    .Case("float8_e5m2", "float8e5")
                    .Case("float8_e4m3fnuz", "float8e4b8")
                    .Case("float8_e5m2fnuz", "float8e5b16")
                    .Default(Given.Given.Pointee->DType),
            Kernel);
    }
    walkTriton(*Call.Function, Call);
  }

  void walkHost(const Node &N) {
    if (!Walked.insert(&N).second)
      return;
    // The user's own names have been given a mark.
    if (N.Kind == Op::Call && N.Kids[0]->Kind == Op::Local &&
        llvm::all_of(N.Kids[0]->Name, [](char C) {
          return llvm::isAlnum(C) || C == '_' || C == ':';
        }))
      add("host:" + N.Kids[0]->Name, N.Where);
    for (const Node *Kid : N.Kids)
      walkHost(*Kid);
  }

private:
  void addEntity(StringRef Name, Loc Where) {
    if (!Name.consume_front("triton.language."))
      return;
    Name.consume_front("core.");
    add("triton:" + Name.str(), Where);
  }

  /// The dotted name of what \p N stands for in a library, if anything.
  static std::string entityOf(const Node &N, const host::TritonCall &Call) {
    if (N.Kind == Op::Attribute) {
      std::string Owner = entityOf(*N.Kids[0], Call);
      return Owner.empty() ? "" : Owner + "." + N.Name;
    }
    auto Found = Call.Globals.find(N.Name);
    return N.Kind == Op::Local && Found != Call.Globals.end()
               ? Found->second.Entity
               : "";
  }

  void walkTriton(const Node &N, const host::TritonCall &Call) {
    if (!Walked.insert(&N).second)
      return;
    if (std::string Name = entityOf(N, Call); !Name.empty())
      return addEntity(Name, N.Where);
    if (auto Found = Call.Globals.find(N.Name); N.Kind == Op::Local &&
                                                Found != Call.Globals.end() &&
                                                Found->second.Function)
      walkTriton(*Found->second.Function, Call);
    for (const Node *Kid : N.Kids)
      walkTriton(*Kid, Call);
  }

  llvm::StringSet<> Seen;
  llvm::DenseSet<const Node *> Walked;
};

} // namespace

std::vector<Construct> constructsOf(Version Of) {
  Collector All;
  All.add(Of->IsTriton ? "language:triton"
          : Of->IsHip  ? "language:hip"
                       : "language:cuda",
          Of->Where);
  if (Of->Constructs)
    llvm::append_range(All.Used, Of->Constructs->Used);
  for (const auto &[Place, Call] : Of.In->Host->TritonCalls)
    if (Of.In->Host->Events.Launches[Place].KernelIndex == Of.Index)
      All.addTriton(Call, Of->Where);
  return All.Used;
}

std::vector<Construct> hostConstructsOf(const Reading &Of) {
  Collector All;
  for (const Extension *Ext : Of.Extensions)
    if (Ext->Code)
      All.walkHost(*Ext->Code);
  return All.Used;
}

} // namespace kassay::portability
