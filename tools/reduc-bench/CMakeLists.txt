find_package(benchmark REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# The peers and the floor get the whole machine, as reduc's kernels do. Eigen's
# types depend on the instruction set, so every user of Element.h is here too.
set(native_sources
  EigenPeer.cpp Floor.cpp Input.cpp LoopPeer.cpp Reference.cpp)
set_source_files_properties(${native_sources} PROPERTIES
  COMPILE_OPTIONS "-O3;-march=native"
  COMPILE_DEFINITIONS EIGEN_NO_DEBUG)

add_executable(reduc-bench
  Case.cpp Measure.cpp Report.cpp reduc-bench.cpp ${native_sources})
target_link_libraries(reduc-bench PRIVATE
  reduc::reduc benchmark::benchmark Eigen3::Eigen fmt::fmt-header-only
  Threads::Threads)
