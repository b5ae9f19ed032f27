#include "Laxities.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/Basic/DiagnosticAST.h"
#include "clang/Basic/DiagnosticLex.h"
#include "clang/Basic/DiagnosticParse.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace kassay {

/// The declaration that a note on a constant expression blames.
static const ValueDecl *blamedBy(const Diagnostic &Note) {
  for (unsigned Index = 0; Index < Note.getNumArgs(); ++Index)
    if (Note.getArgKind(Index) == DiagnosticsEngine::ak_nameddecl)
      return dyn_cast_if_present<ValueDecl>(
          llvm::bit_cast<const NamedDecl *>(Note.getRawArg(Index)));
  return nullptr;
}

/// The text of the diagnostic's file, up to its place and from there on.
static std::pair<StringRef, StringRef> textAround(const Diagnostic &Info) {
  const SourceManager &SM = Info.getSourceManager();
  auto [File, Offset] = SM.getDecomposedSpellingLoc(Info.getLocation());
  StringRef Text = SM.getBufferData(File);
  return {Text.take_front(Offset), Text.substr(Offset)};
}

/// A launch's `<<<{1, 2}, {3, 4}>>>`, or `<< <` as some editors leave it.
static bool isInLaunchSyntax(const Diagnostic &Info) {
  auto [Before, After] = textAround(Info);
  if (After.starts_with("<"))
    return Before.ends_with("<< ");
  return After.starts_with("{") &&
         Before.substr(Before.rfind(';') + 1).contains("<<<");
}

/// The line of the diagnostic, up to its place.
static StringRef lineBefore(const Diagnostic &Info) {
  StringRef Before = textAround(Info).first;
  return Before.substr(Before.rfind('\n') + 1).trim();
}

bool onlyHostAccepts(const Diagnostic &Info) {
  return Info.getID() == diag::err_variable_object_no_init ||
         (Info.getID() == diag::err_expr_not_ice &&
          lineBefore(Info).starts_with("#pragma unroll"));
}

bool nvccMayAccept(const Diagnostic &Info) {
  const ValueDecl *Blamed = blamedBy(Info);
  switch (Info.getID()) {
  // `constexpr int n = tile.rows`, where tile is a reference.
  case diag::note_constexpr_function_param_value_unknown:
    return Blamed && Blamed->getType()->isReferenceType();
  // A constant that is computed from a `const float`, or by std::sqrt.
  case diag::note_constexpr_ltor_non_constexpr:
    return Blamed && Blamed->getType().isConstQualified() &&
           Blamed->getType()->isFloatingType();
  case diag::note_constexpr_invalid_function:
    return Blamed &&
           Info.getSourceManager().isInSystemHeader(Blamed->getLocation()) &&
           isa<FunctionDecl>(Blamed) &&
           cast<FunctionDecl>(Blamed)->getReturnType()->isFloatingType();
  case diag::note_invalid_subexpr_in_const_expr:
    return Info.getSourceManager()
        .getFilename(Info.getSourceManager().getFileLoc(Info.getLocation()))
        .ends_with("/cmath");
  case diag::err_expected_expression:
    return isInLaunchSyntax(Info);
  // A call that is not evaluated may be of a function for the other side.
  case diag::err_ovl_no_viable_function_in_call:
  case diag::err_ref_bad_target:
    return lineBefore(Info).ends_with("decltype(") ||
           lineBefore(Info).ends_with("sizeof(");
  // Pragmas, of which g++ ignores most.
  case diag::err_embedded_directive:
  case diag::err_pragma_loop_compatibility:
  case diag::err_pragma_loop_precedes_nonloop:
  // Attributes that are misplaced, or differ between declarations.
  case diag::err_alignas_underaligned:
  case diag::err_attribute_not_type_attr:
  case diag::err_cuda_ovl_target:
  case diag::note_cuda_ovl_candidate_target_mismatch:
  // GNU's extensions.
  case diag::err_auto_not_allowed:
  case diag::err_bad_reinterpret_cast_small_int:
  case diag::err_typecheck_pointer_arith_void_type:
    return true;
  default:
    return onlyHostAccepts(Info);
  }
}

bool definesDeviceFunction(const FunctionDecl &Function) {
  if (Function.hasAttr<CUDADeviceAttr>() ||
      !Function.doesThisDeclarationHaveABody())
    return false;
  // Clang takes the two for overloads.
  return llvm::any_of(Function.getDeclContext()->getRedeclContext()->lookup(
                          Function.getDeclName()),
                      [&](const NamedDecl *Namesake) {
                        const auto *Other = dyn_cast<FunctionDecl>(Namesake);
                        return Other && Other->hasAttr<CUDADeviceAttr>() &&
                               !Other->isDefined() && !Other->isFromASTFile() &&
                               Function.getASTContext().hasSameType(
                                   Other->getType(), Function.getType());
                      });
}

bool nvccLendsToHost(const FunctionDecl &Function) {
  const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Function);
  return Function.isConstexpr() || Function.isDefaulted() ||
         (Constructor && Constructor->isCopyConstructor());
}

} // namespace kassay
