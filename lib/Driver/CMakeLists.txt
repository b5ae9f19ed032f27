kassay_library(Driver
  SOURCES Builds.cpp Check.cpp Doctor.cpp Eval.cpp Inputs.cpp Paths.cpp Server.cpp
          Session.cpp Settings.cpp Verdict.cpp Worker.cpp
  LINKS KassayAnalysis KassayDevice KassayJobs KassayProject)
