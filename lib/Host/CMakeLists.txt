kassay_library(Host
  SOURCES Builtins.cpp Calls.cpp Containers.cpp Control.cpp Extensions.cpp Heap.cpp
          Interpreter.cpp Operators.cpp Strings.cpp Tensors.cpp
  LINKS KassayCore)
