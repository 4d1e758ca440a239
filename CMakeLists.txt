cmake_minimum_required(VERSION 3.22)
project(beamcl VERSION 0.1.0 LANGUAGES C CXX)

option(BEAMCL_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(BEAMCL_PYTHON "Build the Python package, in the build folder's python/" OFF)
option(BEAMCL_C_TOOLBOX_ONLY "Build the C toolbox alone, which needs only OpenCL" OFF)
option(BEAMCL_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
option(CMAKE_UNITY_BUILD "Compile a layer's files together, which reads their headers once" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${BEAMCL_WARNINGS_AS_ERRORS}>:-Werror>)
# Files that are compiled together would otherwise warn of each other's names.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wshadow=local>"
                    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>")
# Nothing reads errno after a square root, and setting it keeps loops from being vectorised.
add_compile_options(-fno-math-errno)
# Lets a shared library inline its own functions.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
# GCC 12 and 13 raise these falsely inside std::string and std::variant.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Dependencies)
include(Install)
add_subdirectory(toolbox/c)
if(BEAMCL_C_TOOLBOX_ONLY)
  return()
endif()

include(Layers)
add_subdirectory(toolbox/core)
add_subdirectory(toolbox/ops)
add_subdirectory(toolbox/io)
add_subdirectory(toolbox/extension)

beamcl_add_plugin(ptycho)
beamcl_add_plugin(azint)
beamcl_add_plugin(undistort)
beamcl_add_plugin(nufft)
beamcl_add_plugin(tomo)
beamcl_add_plugin(radon)

beamcl_link_layers()
add_subdirectory(apps)
if(BEAMCL_PYTHON)
  add_subdirectory(bindings)
endif()
if(BEAMCL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
