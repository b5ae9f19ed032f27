kassay_library(Analysis SOURCES Analysis.cpp Reader.cpp LINKS KassayChecks)
