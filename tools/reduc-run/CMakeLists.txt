add_executable(reduc-run
  CommandLine.cpp
  Inputs.cpp
  NpyHeader.cpp
  Outputs.cpp
  Print.cpp
  Reducers.cpp
  reduc-run.cpp
)
target_link_libraries(reduc-run PRIVATE
  reduc::reduc ReducLLVMSupport fmt::fmt-header-only)
install(TARGETS reduc-run)
