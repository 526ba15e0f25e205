# Finds LLVM and MLIR, and makes their targets link statically, so that reduc
# needs neither at run time and can share a process with other copies of them.

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(MLIR REQUIRED CONFIG HINTS ${LLVM_LIBRARY_DIR}/cmake/mlir)
list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR} ${MLIR_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# Debian's MLIR archives each name the LLVM shared library.
foreach(target IN LISTS MLIR_EXPORTED_TARGETS)
  get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
  if(libraries)
    list(TRANSFORM libraries REPLACE "^LLVM$" ReducLLVM)
    set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
  endif()
endforeach()

# These two name z3 and Polly, which reduc does not use.
find_library(REDUC_ZLIB libz.a REQUIRED)
find_library(REDUC_ZSTD libzstd.a REQUIRED)
set_property(TARGET LLVMSupport PROPERTY INTERFACE_LINK_LIBRARIES
             LLVMDemangle ${REDUC_ZLIB} ${REDUC_ZSTD} Threads::Threads
             ${CMAKE_DL_LIBS} m)
set_property(TARGET LLVMExtensions PROPERTY INTERFACE_LINK_LIBRARIES LLVMSupport)

add_library(ReducLLVMSupport INTERFACE IMPORTED)
target_include_directories(ReducLLVMSupport INTERFACE ${LLVM_INCLUDE_DIRS}
                           ${MLIR_INCLUDE_DIRS})
target_link_libraries(ReducLLVMSupport INTERFACE LLVMSupport)

llvm_map_components_to_libnames(components orcjit passes linker bitreader
                                frontendopenmp nativecodegen NVPTX)
add_library(ReducLLVM INTERFACE IMPORTED)
target_link_libraries(ReducLLVM INTERFACE ${components} ReducLLVMSupport)
