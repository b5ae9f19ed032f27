// Lowers the host functions of a unit from Clang's AST to the host IR.

#ifndef KASSAY_LIB_FRONTEND_LOWERING_H
#define KASSAY_LIB_FRONTEND_LOWERING_H

#include "UserFiles.h"
#include "kassay/Frontend/Unit.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"

namespace kassay {

/// Fills in the code and the symbols of \p Out. \p Kernels are numbered from
/// \p FirstKernel, and \p UnitName sets apart the names that are private to it.
void lowerHostCode(clang::ASTContext &Context, UserFiles &Files,
                   host::Arena &Pool, StringRef UnitName,
                   ArrayRef<const clang::FunctionDecl *> Kernels,
                   unsigned FirstKernel, HostUnit &Out);

inline ArrayRef<const clang::Expr *> argumentsOf(const auto &E) {
  return {E.getArgs(), E.getNumArgs()};
}

inline bool isScalarType(clang::QualType T) {
  const clang::EnumDecl *Enumeration = T->getAsEnumDecl();
  return Enumeration && Enumeration->getName() == "ScalarType";
}

/// Variables are followed by value. One that is used in any other way than
/// being read or assigned might change behind our back. It is a
/// holder throughout: an unknown value that has whatever was assigned to it.
class CppLowering {
public:
  CppLowering(clang::ASTContext &Context, UserFiles &Files, host::Arena &Pool,
              StringRef UnitName, HostUnit &Out)
      : Context(Context), Files(Files), Pool(Pool), UnitName(UnitName),
        Out(Out) {}

  void run(ArrayRef<const clang::FunctionDecl *> Kernels, unsigned FirstKernel);

private:
  using Node = host::Node;
  using Op = host::Op;
  using Nodes = std::vector<const Node *>;

  Node *make(Op Kind, Nodes Kids = {}, StringRef Name = "",
             host::Literal Payload = {}) {
    return Pool.make(Kind, Where, std::move(Kids), Name, std::move(Payload));
  }
  const Node *constant(host::Literal Payload = {}) {
    return Pool.constant(Where, std::move(Payload));
  }
  const Node *call(StringRef Library, Nodes Arguments) {
    Arguments.insert(Arguments.begin(), make(Op::Local, {}, Library));
    return make(Op::Call, std::move(Arguments));
  }
  const Node *negate(const Node *Operand) {
    return make(Op::Operator, {Operand}, "not");
  }

  // LowerDeclarations.cpp
  void visit(const clang::Decl &D);
  std::string nameOf(const clang::ValueDecl &D);
  /// The definition of \p Function, if it is the user's own.
  const clang::FunctionDecl *ownDefinition(const clang::FunctionDecl &Function);
  const Node *reference(const clang::FunctionDecl &Function);
  const Node *function(const clang::FunctionDecl &Definition);
  const Node *variable(const clang::VarDecl &Variable, Op Kind);
  const Node *assign(const clang::VarDecl &Variable, Op Kind,
                     const Node *Value);
  const Node *declare(const clang::VarDecl &Variable);
  const Node *declareOnce(const clang::VarDecl &Variable);
  const Node *statement(const clang::Stmt *S);
  const Node *switchStatement(const clang::SwitchStmt &S);

  // LowerExpressions.cpp
  /// With \p OnlyRead, an lvalue is known not to be kept or changed.
  const Node *expression(const clang::Expr *E, bool OnlyRead = false);
  const Node *lowerExpression(const clang::Expr &E, bool OnlyRead);
  const Node *folded(const clang::Expr &E);
  const Node *convert(const Node *Value, clang::QualType To);
  const Node *cast(const clang::CastExpr &E, bool OnlyRead);
  const Node *unary(const clang::UnaryOperator &E);
  const Node *binary(const clang::BinaryOperator &E);
  const Node *arithmetic(StringRef Name, const Node *Left, const Node *Right,
                         clang::QualType In);
  const Node *store(const clang::Expr *Target, const Node *Value);
  const Node *construct(const clang::CXXConstructExpr &E);
  const Node *operatorCall(const clang::CXXOperatorCallExpr &E);
  const Node *memberCall(const clang::CXXMemberCallExpr &E);
  const Node *exportCall(const clang::CXXMemberCallExpr &E);
  const Node *freeCall(const clang::CallExpr &E);
  Nodes withArguments(const Node *Callee,
                      ArrayRef<const clang::Expr *> Arguments,
                      const clang::FunctionDecl *Called = nullptr);
  const Node *opaque(const clang::Stmt &S);
  /// An expression whose value is used, which for a Tensor is one.
  const Node *value(const clang::Expr *E, bool OnlyRead = false);

  // LowerClasses.cpp
  /// The class that \p T is or refers to, if its members are followed one by
  /// one.
  const clang::CXXRecordDecl *plainClass(clang::QualType T) const;
  const Node *field(const Node *Object, const clang::FieldDecl &Field);
  /// With \p Declares, it is the member's first value.
  const Node *assignField(const Node *Object, const clang::FieldDecl &Field,
                          const Node *Value, bool Declares);
  const Node *zero(clang::QualType T);
  const Node *newObject(const clang::CXXRecordDecl &Class,
                        ArrayRef<clang::Expr *> Values = {});
  /// Null for what has nothing to do with the submission's classes.
  const Node *classExpression(const clang::Expr &E, bool OnlyRead);
  const Node *callOwnMethod(const clang::FunctionDecl &Method,
                            ArrayRef<const clang::Expr *> Operands);
  const Node *compound(ArrayRef<clang::Stmt *> Statements);

  // LowerPointers.cpp
  /// Whether that parameter is a tensor which, if a reference, is not assigned.
  bool onlyReads(const clang::FunctionDecl *Callee, size_t Position);
  const Node *sizeOf(clang::QualType T);
  const Node *inBytes(const Node *Count, clang::QualType Pointer);
  /// \p Call, with the type of the elements if it is such as data_ptr<T>().
  const Node *typed(const Node *Call, const clang::CXXMethodDecl &Method);
  /// Null unless \p E follows a pointer, or takes the address of an element.
  const Node *pointerExpression(const clang::Expr &E);
  const Node *kernelArgument(const clang::Expr *E);
  const Node *deviceOfOptions(const clang::CallExpr &E);

  // LowerVectors.cpp. The last two give null for anything else.
  const Node *splice(const clang::Expr *Vector, const Node *At, int64_t Removed,
                     Nodes Added);
  const Node *storeElement(const clang::Expr *Target, const Node *Value);
  const Node *vectorExpression(const clang::Expr &E, bool OnlyRead);

  // LowerCallbacks.cpp
  /// Stops following the variables that \p Callback may assign.
  void forgetWritesOf(const clang::FunctionDecl &Callback);
  void forgetWritesOfCallbacks(ArrayRef<const clang::Expr *> Operands);

  // LowerLibraries.cpp. From here on, a call or an object that is none of a
  // function's business gives null.
  const Node *libraryCall(const clang::CallExpr &E);
  const Node *libraryObject(const clang::CXXConstructExpr &E);

  // LowerCustomOperators.cpp
  const Node *registered(const clang::Expr &E);
  const Node *customOperatorCall(const clang::CallExpr &E);

  // LowerPybind.cpp
  const Node *pythonCall(const clang::CallExpr &E);

  clang::ASTContext &Context;
  UserFiles &Files;
  host::Arena &Pool;
  StringRef UnitName;
  HostUnit &Out;

  Loc Where;
  Nodes Definitions, Initializers;
  std::vector<const clang::FunctionDecl *> Pending;
  llvm::DenseSet<const clang::Decl *> Referenced, Aliased, Callbacks;
  /// Those that a lambda has copied or a reference is bound to. Their values
  /// are followed only if nothing assigns to them afterwards.
  llvm::DenseSet<const clang::Decl *> Shared;
  llvm::DenseMap<const clang::Decl *, std::string> Names;
  /// With whether each is the first.
  std::vector<std::tuple<const clang::ValueDecl *, Node *, bool>> Assignments;
  llvm::StringSet<> Exports;
  unsigned Depth = 0;
};

/// Whether \p T is, or refers to, a class with one of the \p Names.
bool isClassNamed(clang::QualType T, std::initializer_list<StringRef> Names);
StringRef outermostNamespace(const clang::Decl &D);
/// Its object, if it has one, and then the arguments that are written out.
llvm::SmallVector<const clang::Expr *> operandsOf(const clang::CallExpr &E);

} // namespace kassay

#endif
