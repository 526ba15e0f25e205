cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

find_package(reduc 0.1 REQUIRED)
add_executable(consumer ${SOURCE})
target_compile_options(consumer PRIVATE -Wall -Wextra -Werror)
target_link_libraries(consumer PRIVATE reduc::reduc)
