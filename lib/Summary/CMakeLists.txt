kassay_library(Summary
  SOURCES Evaluate.cpp Prepare.cpp Summarize.cpp
  LINKS KassayCore LLVMTransformUtils)
