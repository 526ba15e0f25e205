find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_subdirectory(Simulator)
add_subdirectory(Unit)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_custom_target(check-reduc
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv --show-unsupported
          ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS reduc-opt reduc-run reduc-tour reduc-embedding reduc-unit-tests
          reduc-simulator ReducReference
  USES_TERMINAL)
