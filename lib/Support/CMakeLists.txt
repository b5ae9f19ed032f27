kassay_library(Support
  SOURCES Cache.cpp Channel.cpp Files.cpp JSON.cpp Process.cpp
  LINKS LLVMSupport ${CMAKE_DL_LIBS})
