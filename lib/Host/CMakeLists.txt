kassay_library(Host
  SOURCES Attributes.cpp Builtins.cpp Calls.cpp Concurrency.cpp Containers.cpp Contexts.cpp
          Control.cpp Structs.cpp DataFlow.cpp Extensions.cpp Files.cpp Heap.cpp Interpreter.cpp Joins.cpp Launches.cpp
          Layers.cpp NativeLibraries.cpp Operators.cpp Reflection.cpp Shapes.cpp Strings.cpp Tensors.cpp
          TorchCalls.cpp Triton.cpp
  LINKS KassayCore
  PRECOMPILE Machine.h)
