# What kassay needs at run time, which it finds relative to its executable.
set(KASSAY_RESOURCE_DIR ${PROJECT_BINARY_DIR}/lib/kassay)

add_library(KassayOptions INTERFACE)
target_include_directories(KassayOptions INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
# The set-up may have put these inside the source folder, which no export may name.
target_include_directories(KassayOptions SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS};${KASSAY_CUDA_HEADERS}>")
target_compile_definitions(KassayOptions INTERFACE KASSAY_VERSION="${PROJECT_VERSION}")
target_compile_options(KassayOptions INTERFACE
  -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wno-deprecated-declarations
  -ffunction-sections -fdata-sections)
target_link_options(KassayOptions INTERFACE -fuse-ld=lld LINKER:--gc-sections)
target_link_libraries(KassayOptions INTERFACE range-v3::range-v3)
target_compile_features(KassayOptions INTERFACE cxx_std_20)
if(KASSAY_SANITIZE)
  # LLVM's libraries have no such checks, and its enumerations hold any value.
  target_compile_options(KassayOptions INTERFACE -O1 -gline-tables-only
    -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr,enum -fno-sanitize-recover=all)
  # Python loads the runtime library, so the sanitizers' own must be shared.
  execute_process(OUTPUT_VARIABLE asan
    COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so)
  cmake_path(GET asan PARENT_PATH asan)
  target_link_options(KassayOptions INTERFACE -fsanitize=address,undefined -shared-libsan
    LINKER:-rpath,${asan})
endif()

# kassay_library(Name [KIND OBJECT] SOURCES ... LINKS ... [PRECOMPILE ...])
# Parsing headers is half of the build, so a library precompiles those that all
# of its files include, or else shares the support library's.
function(kassay_library name)
  cmake_parse_arguments(ARG "" "KIND" "SOURCES;LINKS;PRECOMPILE" ${ARGN})
  if(NOT ARG_KIND)
    set(ARG_KIND STATIC)
  endif()
  add_library(Kassay${name} ${ARG_KIND} ${ARG_SOURCES})
  target_link_libraries(Kassay${name} PUBLIC KassayOptions ${ARG_LINKS})
  if(NOT ARG_KIND STREQUAL SHARED)
    set_property(GLOBAL APPEND PROPERTY KASSAY_LIBRARIES Kassay${name})
  endif()
  # Checks and rules stand alone, and each names its entry in the registry alike.
  if(name MATCHES "^All")
    set_property(TARGET Kassay${name} PROPERTY UNITY_BUILD OFF)
  endif()
  if(ARG_PRECOMPILE)
    target_precompile_headers(Kassay${name} PRIVATE ${ARG_PRECOMPILE})
  else()
    target_precompile_headers(Kassay${name} REUSE_FROM KassaySupport)
  endif()
endfunction()

# Copies the files that match the patterns, relative to `from`, into the
# resource folder `to`.
function(kassay_resources from to)
  list(TRANSFORM ARGN PREPEND ${from}/ OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${from} ${patterns})
  foreach(file ${files})
    configure_file(${from}/${file} ${KASSAY_RESOURCE_DIR}/${to}/${file} COPYONLY)
  endforeach()
endfunction()
