kassay_library(Report SOURCES Json.cpp Sarif.cpp Text.cpp LINKS KassayProject)
