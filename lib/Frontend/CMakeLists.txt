kassay_library(Frontend
  SOURCES Constructs.cpp Cut.cpp Diagnostics.cpp Dialect.cpp Entities.cpp Laxities.cpp
          LowerCallbacks.cpp LowerClasses.cpp LowerCustomOperators.cpp LowerDeclarations.cpp
          LowerExpressions.cpp LowerLibraries.cpp LowerPointers.cpp LowerPybind.cpp LowerPython.cpp
          LowerVectors.cpp Python.cpp StringLiterals.cpp Unit.cpp WarpClues.cpp
  LINKS KassayHost KassaySummary KassayToolchain
  PRECOMPILE <clang/AST/ASTContext.h> <clang/AST/ExprCXX.h> <clang/AST/StmtCXX.h>)
