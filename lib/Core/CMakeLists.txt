kassay_library(Core
  SOURCES Measurement.cpp Result.cpp Source.cpp
  LINKS KassaySandbox)
