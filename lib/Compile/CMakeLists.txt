kassay_library(Compile
  SOURCES Analyze.cpp Build.cpp CpuBuild.cpp DeviceCompiler.cpp TorchLibrary.cpp
  LINKS KassayEmulate KassayFrontend)
