kassay_library(Host
  SOURCES Addresses.cpp Attributes.cpp Builtins.cpp Calls.cpp Concurrency.cpp Containers.cpp
          Contexts.cpp Control.cpp CustomOperators.cpp
          DataFlow.cpp Extensions.cpp Files.cpp Heap.cpp Interpreter.cpp
          Joins.cpp Launches.cpp Layers.cpp Layouts.cpp Modules.cpp NativeLibraries.cpp
          Operators.cpp Reflection.cpp SequenceLayers.cpp Shapes.cpp Strings.cpp Structs.cpp
          Tensors.cpp TorchCalls.cpp Trials.cpp Triton.cpp TritonCalls.cpp Views.cpp
  LINKS KassayCore
  PRECOMPILE Machine.h)
