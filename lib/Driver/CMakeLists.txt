kassay_library(Driver
  SOURCES Builds.cpp Check.cpp Doctor.cpp Eval.cpp Paths.cpp Server.cpp Session.cpp
          Verdict.cpp Worker.cpp
  LINKS KassayAnalysis KassayDevice KassayJobs)
