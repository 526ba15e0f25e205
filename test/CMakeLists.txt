find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_subdirectory(Unit)

set(REDUC_SAMPLE_DATA "$ENV{REDUC_SAMPLE_DATA}" CACHE PATH
    "A folder of public data sets for the tests that need them")
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_custom_target(check-reduc
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS reduc-opt reduc-run reduc-unit-tests
  USES_TERMINAL)
