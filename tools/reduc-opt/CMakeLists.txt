add_executable(reduc-opt reduc-opt.cpp)
target_link_libraries(reduc-opt PRIVATE ReducConversion MLIROptLib)
install(TARGETS reduc-opt)
