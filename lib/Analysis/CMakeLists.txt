kassay_library(Analysis SOURCES Analysis.cpp LINKS KassayChecks)
