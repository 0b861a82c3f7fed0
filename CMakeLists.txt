cmake_minimum_required(VERSION 3.25)
project(thermocount C CXX)

set(THERMOCOUNT_PART plugin CACHE STRING "plugin (with its tests and benchmarks) or extension")

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(CCACHE ccache)
if(CCACHE)
  # With relative paths, build folders and checkouts share their results.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
  set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

if(THERMOCOUNT_SANITIZED)
  add_compile_options(-Og)
else()
  add_compile_options(-O2)
endif()
# No fused multiply-adds: every processor must round as a Cortex-A9 does.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno -ffunction-sections -fdata-sections)

# The .cpp files under one folder, so that a new file needs no edit here.
function(sources_under folder result)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# A static library from plugin_cpp/<folder>, followed by the libraries that it uses.
function(folder_library folder)
  sources_under(plugin_cpp/${folder} sources)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${folder} STATIC ${sources})
  target_link_libraries(${folder} PUBLIC headers ${ARGN})
endfunction()

if(THERMOCOUNT_PART STREQUAL extension)
  include(toolchain/extension.cmake)
else()
  include(toolchain/plugin.cmake)
endif()
