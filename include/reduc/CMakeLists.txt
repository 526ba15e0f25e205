include_directories(${PROJECT_SOURCE_DIR}/include ${MLIR_INCLUDE_DIRS})
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/Dialect
     ${CMAKE_CURRENT_BINARY_DIR}/Conversion)

set(LLVM_TARGET_DEFINITIONS Dialect/ReducOps.td)
mlir_tablegen(Dialect/ReducDialect.h.inc -gen-dialect-decls)
mlir_tablegen(Dialect/ReducDialect.cpp.inc -gen-dialect-defs)
mlir_tablegen(Dialect/ReducEnums.h.inc -gen-enum-decls)
mlir_tablegen(Dialect/ReducEnums.cpp.inc -gen-enum-defs)
mlir_tablegen(Dialect/ReducAttrs.h.inc -gen-attrdef-decls)
mlir_tablegen(Dialect/ReducAttrs.cpp.inc -gen-attrdef-defs)
mlir_tablegen(Dialect/ReducTypes.h.inc -gen-typedef-decls)
mlir_tablegen(Dialect/ReducTypes.cpp.inc -gen-typedef-defs)
mlir_tablegen(Dialect/ReducOps.h.inc -gen-op-decls)
mlir_tablegen(Dialect/ReducOps.cpp.inc -gen-op-defs)
mlir_tablegen(Dialect/Reduc.md -gen-dialect-doc)

set(LLVM_TARGET_DEFINITIONS Dialect/ReducInterfaces.td)
mlir_tablegen(Dialect/ReducInterfaces.h.inc -gen-op-interface-decls)
mlir_tablegen(Dialect/ReducInterfaces.cpp.inc -gen-op-interface-defs)

set(LLVM_TARGET_DEFINITIONS Dialect/Passes.td)
mlir_tablegen(Dialect/Passes.h.inc -gen-pass-decls -name Transform)
mlir_tablegen(Dialect/Passes.md -gen-pass-doc)

set(LLVM_TARGET_DEFINITIONS Conversion/Passes.td)
mlir_tablegen(Conversion/Passes.h.inc -gen-pass-decls -name Conversion)
mlir_tablegen(Conversion/Passes.md -gen-pass-doc)

add_custom_target(ReducTableGen DEPENDS ${TABLEGEN_OUTPUT})

file(GLOB public_headers CONFIGURE_DEPENDS *.h)
install(FILES ${public_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/reduc)
