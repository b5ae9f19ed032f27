kassay_library(Toolchain
  SOURCES Clang.cpp Flags.cpp Installation.cpp Linker.cpp Nvrtc.cpp Prelude.cpp
  LINKS KassayCore ${KASSAY_COMPILER_LIBRARIES} ${KASSAY_LLVM_LIBRARIES})
