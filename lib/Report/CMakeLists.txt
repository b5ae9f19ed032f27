kassay_library(Report SOURCES Json.cpp Text.cpp LINKS KassayCore)
