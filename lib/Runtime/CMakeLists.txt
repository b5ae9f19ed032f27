kassay_library(Jobs SOURCES Jobs.cpp LINKS KassayCore)

# Loaded into the user's Python. Of LLVM it holds only the support library, and
# hides even that, so it cannot clash with the LLVM inside Triton.
kassay_library(Runtime KIND SHARED
  SOURCES Parcel.cpp Server.cpp Tensors.cpp Tolerance.cpp
          Emulator/Accesses.cpp Emulator/Cudart.cpp Emulator/Emulator.cpp Emulator/Grid.cpp
          Emulator/Libdevice.cpp Emulator/Meetings.cpp Emulator/Numbers.cpp Emulator/Resident.cpp
          Emulator/Compare.cpp Emulator/MadeUp.cpp Emulator/Python.cpp Emulator/Shadow.cpp
          Player/Heap.cpp Player/LaunchLayer.cpp Player/Player.cpp Player/Runner.cpp
          Player/Profiling.cpp Player/TorchDevice.cpp Player/Weights.cpp
          Referee/Audit.cpp Referee/Baselines.cpp Referee/CaseRules.cpp Referee/Cases.cpp
          Referee/Comparison.cpp Referee/Dealer.cpp Referee/Distribution.cpp Referee/Measures.cpp
          Referee/Floor.cpp Referee/Guards.cpp Referee/Match.cpp Referee/Proof.cpp Referee/Referee.cpp
          Referee/Profile.cpp Referee/Seat.cpp Referee/Shrink.cpp
          Referee/Timing.cpp Referee/Trials.cpp Referee/UpstreamTiming.cpp
  LINKS KassayDevice KassayJobs
  PRECOMPILE Messages.h)
target_include_directories(KassayRuntime PRIVATE .)
target_link_options(KassayRuntime PRIVATE
  LINKER:--exclude-libs,ALL LINKER:--as-needed LINKER:-z,defs
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_target_properties(KassayRuntime PROPERTIES
  OUTPUT_NAME kassay_runtime
  LIBRARY_OUTPUT_DIRECTORY ${KASSAY_RESOURCE_DIR})
