kassay_library(Core
  SOURCES Measurement.cpp Permissions.cpp Result.cpp Source.cpp
  LINKS KassaySandbox)
