// What a submission registers with torch: operators and autograd functions.

#include "Lowering.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;

namespace kassay {

using host::Node;

/// The call of torch::dispatch(key, function) that \p E is, if it is one.
static const CallExpr *asDispatch(const Expr &E) {
  const auto *Call = dyn_cast<CallExpr>(E.IgnoreUnlessSpelledInSource());
  return Call && Call->getDirectCallee() && Call->getNumArgs() == 2 &&
                 Call->getDirectCallee()->getNameAsString() == "dispatch"
             ? Call
             : nullptr;
}

/// That of `m.impl(...)`: among its arguments, or else in the name that
/// TORCH_LIBRARY_IMPL gives the function, before a number.
static std::string dispatchKey(ArrayRef<const Expr *> Operands) {
  auto Named = [](const Expr *E) {
    const auto *Reference =
        dyn_cast<DeclRefExpr>(E->IgnoreUnlessSpelledInSource());
    return Reference ? Reference->getDecl() : nullptr;
  };
  const CallExpr *Wrapped = asDispatch(*Operands.back());
  if (const ValueDecl *Key = Operands.size() > 3 ? Named(Operands[2])
                             : Wrapped           ? Named(Wrapped->getArg(0))
                                                 : nullptr) {
    std::string Name = Key->getNameAsString();
    return Name.substr(Name.starts_with("k"));
  }
  const ValueDecl *Library = Named(Operands.front());
  const auto *In =
      Library ? dyn_cast<FunctionDecl>(Library->getDeclContext()) : nullptr;
  std::string Name = In ? In->getNameAsString() : "";
  if (!Name.starts_with("TORCH_LIBRARY_IMPL_"))
    return "";
  return StringRef(Name).rsplit('_').first.rsplit('_').second.str();
}

/// The function in \p E, which torch::dispatch and TORCH_FN may wrap.
const Node *CppLowering::registered(const Expr &E) {
  if (const CallExpr *Wrapped = asDispatch(E))
    return registered(*Wrapped->getArg(1));
  if (const auto *Pointer =
          dyn_cast_if_present<ClassTemplateSpecializationDecl>(
              E.getType()->getAsCXXRecordDecl());
      Pointer && Pointer->getName() == "CompileTimeFunctionPointer")
    if (const TemplateArgument &Target = Pointer->getTemplateArgs()[1];
        Target.getKind() == TemplateArgument::Declaration)
      return reference(*llvm::cast<FunctionDecl>(Target.getAsDecl()));
  return expression(&E, /*OnlyRead=*/true);
}

const Node *CppLowering::customOperatorCall(const CallExpr &E) {
  const FunctionDecl *Callee = E.getDirectCallee();
  SmallVector<const Expr *> Operands = operandsOf(E);
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&E);
      Member && isClassNamed(Member->getObjectType(), {"Library"}) &&
      Operands.size() > 2)
    if (const auto *Schema =
            dyn_cast<StringLiteral>(Operands[1]->IgnoreUnlessSpelledInSource()))
      return call("torch.library.impl",
                  {constant(MappedText(Schema->getBytes())),
                   constant(MappedText(dispatchKey(Operands))),
                   registered(*Operands.back())});

  // A class of the user's gives this template its forward().
  if (const auto *Base =
          dyn_cast<ClassTemplateSpecializationDecl>(Callee->getDeclContext());
      Base && Callee->getNameAsString() == "apply" &&
      Base->getName() == "Function")
    for (const CXXMethodDecl *Method : Base->getTemplateArgs()[0]
                                           .getAsType()
                                           ->getAsCXXRecordDecl()
                                           ->methods())
      if (Method->getNameAsString() == "forward") {
        Nodes Kids = {reference(*Method), make(Op::Opaque)};
        for (const Expr *Operand : Operands)
          Kids.push_back(value(Operand, /*OnlyRead=*/true));
        return make(Op::Call, std::move(Kids));
      }
  return nullptr;
}

} // namespace kassay
