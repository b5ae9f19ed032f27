kassay_library(Emulate
  SOURCES Accesses.cpp Coroutine.cpp Host.cpp Intrinsics.cpp Lower.cpp Lowering.cpp Ptx.cpp
          Undefined.cpp
  LINKS KassaySummary LLVMObject
  PRECOMPILE Lowering.h)
