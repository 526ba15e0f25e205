foreach(example tour embedding)
  add_executable(reduc-${example} examples/${example}.cpp)
  target_link_libraries(reduc-${example} PRIVATE reduc::reduc)
endforeach()

# The reference is generated, and kept in the tree so that it can be read there.
# `reduc-docs` refreshes it, and a test checks that it is fresh.
set(generated ${PROJECT_BINARY_DIR}/include/reduc)
set(dialect ${generated}/Dialect/Reduc.md)
set(passes ${generated}/Dialect/Passes.md ${generated}/Conversion/Passes.md)
add_custom_command(OUTPUT dialect.md passes.md
  COMMAND sed "/^\\[TOC\\]$/d" ${dialect} > dialect.md
  COMMAND sed -e "1a # Passes" -e "1!{/^<!--/d}" ${passes} > passes.md
  DEPENDS ReducTableGen ${dialect} ${passes}
  VERBATIM)
add_custom_target(ReducReference DEPENDS dialect.md passes.md)
add_custom_target(reduc-docs
  COMMAND ${CMAKE_COMMAND} -E copy dialect.md passes.md
          ${CMAKE_CURRENT_SOURCE_DIR}/reference
  DEPENDS ReducReference)
