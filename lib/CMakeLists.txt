# reduc_library(<name> <folder> [MLIR] LINK <libraries>)
#
# One layer, from all the sources under a folder. A layer that uses MLIR shares
# the precompiled header.
function(reduc_library name folder)
  cmake_parse_arguments(arg MLIR "" LINK ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ReducLLVMSupport fmt::fmt-header-only
                        ${arg_LINK})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include
                             ${CMAKE_CURRENT_SOURCE_DIR})
  target_include_directories(${name} SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/include)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden
                        VISIBILITY_INLINES_HIDDEN ON)
  if(name STREQUAL ReducDialect)
    target_precompile_headers(${name} PRIVATE Precompiled.h)
    add_dependencies(${name} ReducTableGen)
  elseif(arg_MLIR)
    target_precompile_headers(${name} REUSE_FROM ReducDialect)
  endif()
endfunction()

reduc_library(ReducSupport Support)
reduc_library(ReducPlan Plan LINK ReducSupport)
reduc_library(ReducRuntime Runtime LINK ReducPlan)
reduc_library(ReducDialect Dialect MLIR LINK ReducPlan
  MLIRAnalysis MLIRArithDialect MLIRDialect MLIRFuncDialect MLIRMathDialect MLIRSCFDialect
  MLIRTransforms MLIRVectorDialect)
reduc_library(ReducConversion Conversion MLIR LINK ReducDialect
  MLIRArithToLLVM MLIRControlFlowToLLVM MLIRFuncToLLVM MLIRGPUToNVVMTransforms MLIRMathToLLVM
  MLIRSCFToControlFlow MLIRVectorToLLVM)
reduc_library(ReducFrontend Frontend MLIR LINK ReducDialect)
reduc_library(ReducTarget Target LINK ReducSupport ReducLLVM
  MLIRBuiltinToLLVMIRTranslation MLIRLLVMToLLVMIRTranslation MLIRNVVMToLLVMIRTranslation)
reduc_library(ReducJIT JIT MLIR LINK
  ReducConversion ReducFrontend ReducRuntime ReducTarget MLIRParser)

target_compile_definitions(ReducJIT PRIVATE REDUC_VERSION="${PROJECT_VERSION}")

# The one library that users link. It exports the public API and nothing else.
add_library(reduc SHARED $<TARGET_OBJECTS:ReducJIT>
            $<TARGET_OBJECTS:ReducFrontend> $<TARGET_OBJECTS:ReducRuntime>
            $<TARGET_OBJECTS:ReducSupport>)
add_library(reduc::reduc ALIAS reduc)
target_link_libraries(reduc PRIVATE ReducJIT)
target_compile_features(reduc PUBLIC cxx_std_20)
target_include_directories(reduc PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(reduc PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,defs LINKER:--build-id
  LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_target_properties(reduc PROPERTIES VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/reduc)
write_basic_package_version_file(reducConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)
install(TARGETS reduc EXPORT reduc)
install(EXPORT reduc FILE reducConfig.cmake NAMESPACE reduc::
        DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/reducConfigVersion.cmake
        DESTINATION ${package_dir})
