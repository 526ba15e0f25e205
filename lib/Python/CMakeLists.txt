find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3 REQUIRED CONFIG)

# The build tree holds an importable package, whose sources are links.
set(package ${PROJECT_BINARY_DIR}/python/reduc)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/reduc
     reduc/*.py reduc/py.typed)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/reduc/${module}
       ${package}/${module} SYMBOLIC)
endforeach()

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
  Arrays.cpp Arrow.cpp Bins.cpp DLPack.cpp Expressions.cpp Module.cpp
  PlainCall.cpp Queue.cpp Shortcut.cpp Steps.cpp)
target_link_libraries(_core PRIVATE reduc::reduc)
# Debian links its own, older NumPy into Python's include folder.
target_include_directories(_core SYSTEM BEFORE PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_compile_definitions(_core PRIVATE REDUC_VERSION="${PROJECT_VERSION}")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package}
                      INSTALL_RPATH $ORIGIN)
set_target_properties(nanobind-static PROPERTIES COMPILE_WARNING_AS_ERROR OFF)
nanobind_add_stub(reduc-stubs MODULE _core OUTPUT ${package}/_core.pyi
                  PYTHON_PATH ${package} DEPENDS _core)

if(NOT SKBUILD)
  return()
endif()

# A wheel cannot hold links, so its library has one name.
set_property(TARGET reduc PROPERTY VERSION)
set_property(TARGET reduc PROPERTY SOVERSION)
install(TARGETS _core reduc LIBRARY DESTINATION reduc COMPONENT wheel)
install(FILES ${package}/_core.pyi DESTINATION reduc COMPONENT wheel)

# The notices of all that is linked statically, from the installed packages.
function(install_notice name)
  find_file(REDUC_NOTICE_${name} NAMES ${ARGN} PATHS /usr/share/doc
            /usr/share/licenses ${LLVM_INSTALL_PREFIX} NO_DEFAULT_PATH REQUIRED)
  file(REAL_PATH ${REDUC_NOTICE_${name}} notice)
  install(FILES ${notice} DESTINATION ${SKBUILD_METADATA_DIR}/licenses
          RENAME ${name}.txt COMPONENT wheel)
endfunction()
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "from importlib.metadata import files
print(next(f for f in files('nanobind') if f.name == 'LICENSE').locate())"
  OUTPUT_VARIABLE REDUC_NOTICE_nanobind OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
install_notice(nanobind)
install_notice(llvm llvm-22-dev/copyright LICENSE.TXT)
install_notice(Apache-2.0 ../common-licenses/Apache-2.0 LICENSE.TXT)
install_notice(mlir libmlir-22-dev/copyright LICENSE.TXT)
install_notice(fmt libfmt-dev/copyright fmt/LICENSE)
install_notice(zlib zlib1g-dev/copyright zlib/LICENSE)
install_notice(zstd libzstd-dev/copyright zstd/LICENSE)
