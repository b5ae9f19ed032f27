kassay_library(Jobs SOURCES Jobs.cpp LINKS KassayCore)

# Loaded into the user's Python. Of LLVM it holds only the support library, and
# hides even that, so it cannot clash with the LLVM inside Triton.
kassay_library(Runtime KIND SHARED
  SOURCES LaunchLayer.cpp Parcel.cpp Player.cpp PlayerProxy.cpp Referee.cpp
          Runner.cpp Server.cpp Timing.cpp Trials.cpp Weights.cpp
  LINKS KassayDevice KassayJobs)
target_link_options(KassayRuntime PRIVATE
  LINKER:--exclude-libs,ALL LINKER:--as-needed LINKER:-z,defs)
set_target_properties(KassayRuntime PROPERTIES
  OUTPUT_NAME kassay_runtime
  LIBRARY_OUTPUT_DIRECTORY ${KASSAY_RESOURCE_DIR})
