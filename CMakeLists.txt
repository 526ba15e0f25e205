cmake_minimum_required(VERSION 4.4)
project(reduc VERSION 0.1.0 LANGUAGES C CXX)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "reduc needs GCC 16, but this is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

option(REDUC_BUILD_TESTS "Build the tests and examples" ON)
option(REDUC_BUILD_BENCH "Build reduc-bench" ON)
option(REDUC_BUILD_PYTHON "Build the Python package, which needs nanobind" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(GNUInstallDirs)
set(CMAKE_INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})

add_compile_options(-Wall -Wextra -Wno-unused-parameter -ffunction-sections
                    -fdata-sections
                    # GCC takes LLVM's SmallVector to overrun its inline storage.
                    "$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-stringop-overread>"
                    # These let ccache reuse what was built on a precompiled header.
                    $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>
                    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
add_link_options(LINKER:--gc-sections)

find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
# fmt 9's compile-time checks are not constant expressions to a recent clang.
target_compile_definitions(fmt::fmt-header-only INTERFACE
                           $<$<CXX_COMPILER_ID:Clang>:FMT_CONSTEVAL=>)
include(lib/StaticLLVM.cmake)

add_subdirectory(include/reduc)
add_subdirectory(lib)
add_subdirectory(tools)
if(REDUC_BUILD_PYTHON)
  add_subdirectory(lib/Python)
endif()
if(REDUC_BUILD_TESTS)
  add_subdirectory(docs)
  add_subdirectory(test)
endif()
