kassay_library(Compile
  SOURCES Analyze.cpp Build.cpp DeviceCompiler.cpp
  LINKS KassayFrontend KassaySummary)
