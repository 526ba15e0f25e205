find_package(GTest REQUIRED)

add_executable(reduc-unit-tests
  AccumulatorTest.cpp
  AggregatesTest.cpp
  ArrayTest.cpp
  BinsTest.cpp
  CacheTest.cpp
  ConformanceTest.cpp
  ContextTest.cpp
  DeviceTest.cpp
  DifferentialTest.cpp
  ExprTest.cpp
  FaultsTest.cpp
  Gpu.cpp
  GridTest.cpp
  GuardedMemory.cpp
  JitTest.cpp
  MissingTest.cpp
  Oracle.cpp
  OutTest.cpp
  RandomArrays.cpp
  RandomCase.cpp
  ReductionsTest.cpp
  StepsTest.cpp
  TestSupport.cpp
)
target_link_libraries(reduc-unit-tests PRIVATE
  reduc::reduc ReducLLVMSupport GTest::gtest_main ${CMAKE_DL_LIBS})
add_dependencies(reduc-unit-tests reduc-simulator)
target_precompile_headers(reduc-unit-tests PRIVATE
  <gtest/gtest.h> <reduc/reduc.h>)

# The cases are compiled in, so that the binary can be carried to a GPU's host.
file(READ dims.json cases)
file(CONFIGURE OUTPUT dims.json.inc CONTENT [[R"json(@cases@)json"]] @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS dims.json)
target_include_directories(reduc-unit-tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
