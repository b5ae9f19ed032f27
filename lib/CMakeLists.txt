# Each library depends only on those above it.
add_subdirectory(Support)
add_subdirectory(Sandbox)
add_subdirectory(Core)
add_subdirectory(Device)
add_subdirectory(Runtime)
add_subdirectory(Toolchain)

# These are not compiled here: kassay reads them at run time.
set(here ${CMAKE_CURRENT_SOURCE_DIR})
kassay_resources(${here}/Headers include/kassay *.h)
kassay_resources(${here}/Python python *.py)
kassay_resources(${here}/Torch torch *.cpp)
kassay_resources(${PROJECT_SOURCE_DIR}/include/kassay/Runtime torch/kassay/Runtime Framework.h)
file(COPY ${KASSAY_CLANG_HEADERS}/ DESTINATION ${KASSAY_RESOURCE_DIR}/clang/include
  FOLLOW_SYMLINK_CHAIN)
