kassay_library(Sandbox
  SOURCES Keeper.cpp Landlock.cpp Sandbox.cpp Seccomp.cpp
  LINKS KassaySupport)
