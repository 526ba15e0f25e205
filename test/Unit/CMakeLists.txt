find_package(GTest REQUIRED)

add_executable(reduc-unit-tests
  AccumulatorTest.cpp
  AggregatesTest.cpp
  ArrayTest.cpp
  BinsTest.cpp
  CacheTest.cpp
  ConformanceTest.cpp
  ContextTest.cpp
  DifferentialTest.cpp
  ExprTest.cpp
  FaultsTest.cpp
  GuardedMemory.cpp
  JitTest.cpp
  MissingTest.cpp
  Oracle.cpp
  OutTest.cpp
  RandomArrays.cpp
  RandomCase.cpp
  ReductionsTest.cpp
  TestSupport.cpp
)
target_link_libraries(reduc-unit-tests PRIVATE
  reduc::reduc ReducLLVMSupport GTest::gtest_main)
target_precompile_headers(reduc-unit-tests PRIVATE
  <gtest/gtest.h> <reduc/reduc.h>)
target_compile_definitions(reduc-unit-tests PRIVATE
  REDUC_DIMS_JSON="${CMAKE_CURRENT_SOURCE_DIR}/dims.json")
