# A libcuda.so.1 that interprets PTX, on which the GPU tests run without a GPU.
add_library(reduc-simulator SHARED
  Access.cpp
  Arithmetic.cpp
  Control.cpp
  Driver.cpp
  Grid.cpp
  Parser.cpp
  Streams.cpp
)
set_target_properties(reduc-simulator PROPERTIES
  OUTPUT_NAME cuda
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulator)
# Tests put millions of elements through it, whatever the kind of build.
target_compile_options(reduc-simulator PRIVATE
  -O2 -ffp-contract=off -fno-math-errno)
target_link_libraries(reduc-simulator PRIVATE fmt::fmt-header-only)
target_link_options(reduc-simulator PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
