#include "Entities.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/GlobalDecl.h"
#include "clang/AST/Mangle.h"

using namespace clang;

namespace kassay {

std::string symbolOf(const ValueDecl &D) {
  std::unique_ptr<MangleContext> Mangler(
      D.getASTContext().createMangleContext());
  if (!Mangler->shouldMangleDeclName(&D))
    return D.getNameAsString();
  std::string Symbol;
  llvm::raw_string_ostream OS(Symbol);
  if (D.hasAttr<CUDAGlobalAttr>())
    Mangler->mangleName(
        GlobalDecl(cast<FunctionDecl>(&D), KernelReferenceKind::Kernel), OS);
  else
    Mangler->mangleName(&D, OS);
  return Symbol;
}

std::string signatureOf(const FunctionDecl &Function) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  OS << Function.getDeclName() << '(';
  llvm::interleaveComma(Function.parameters(), OS, [&](const ParmVarDecl *P) {
    P->getType().print(OS, Function.getASTContext().getPrintingPolicy(),
                       P->getName());
  });
  OS << ')';
  return Text;
}

DeviceEntity describeDeviceEntity(const ValueDecl &D, Loc Where) {
  PrintingPolicy Policy = D.getASTContext().getPrintingPolicy();
  // An unnamed namespace cannot be spelled, and need not be.
  Policy.SuppressUnwrittenScope = true;
  Policy.PrintAsCanonical = true;
  Policy.FullyQualifiedName = true;
  DeviceEntity Entity = {.Where = Where};
  llvm::raw_string_ostream OS(Entity.Name);
  D.getNameForDiagnostic(OS, Policy, /*Qualified=*/true);
  if (D.isTemplated())
    return Entity;

  Entity.Symbol = symbolOf(D);
  Entity.Expression = "&" + Entity.Name;
  if (!D.getDeclContext()
           ->getRedeclContext()
           ->lookup(D.getDeclName())
           .isSingleResult())
    Entity.Expression =
        format("static_cast<{0}>({1})",
               D.getASTContext()
                   .getPointerType(D.getType().getCanonicalType())
                   .getAsString(Policy),
               Entity.Expression);
  return Entity;
}

} // namespace kassay
