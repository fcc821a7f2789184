# Bundles the page, and makes each of its three files a C string. tools/lint checks the types.
find_program(ESBUILD esbuild REQUIRED)
enable_language(ASM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT page.js page.css
  COMMAND ${ESBUILD} ${CMAKE_CURRENT_SOURCE_DIR}/src/main.ts --bundle --target=es2020 --log-level=warning
          --outfile=page.js
  DEPENDS ${sources})

add_library(ibscope_page STATIC embed.S page.js page.css)
target_include_directories(ibscope_page PRIVATE ${CMAKE_CURRENT_BINARY_DIR} src)
set_source_files_properties(embed.S PROPERTIES OBJECT_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/page.js;${CMAKE_CURRENT_BINARY_DIR}/page.css;${CMAKE_CURRENT_SOURCE_DIR}/src/index.html")
