# Bundles the page, and makes each of its three files a C string. tools/lint checks the types.
find_program(ESBUILD esbuild REQUIRED)
enable_language(ASM)

# The entry gives main() the module of each front end that has one.
foreach(name ${IBSCOPE_FRONT_ENDS})
  file(GLOB module CONFIGURE_DEPENDS src/${name}/module.ts)
  if(module)
    string(APPEND imports "import ${name} from \"${module}\";\n")
    string(APPEND modules "${name}, ")
  endif()
endforeach()
file(CONFIGURE OUTPUT entry.ts CONTENT
  "import { main } from \"${CMAKE_CURRENT_SOURCE_DIR}/src/main\";\n${imports}main([${modules}]);\n")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT page.js page.css
  COMMAND ${ESBUILD} entry.ts --bundle --target=es2020 --log-level=warning --outfile=page.js
  DEPENDS ${sources} ${CMAKE_CURRENT_BINARY_DIR}/entry.ts)

add_library(ibscope_page STATIC embed.S page.js page.css)
target_include_directories(ibscope_page PRIVATE ${CMAKE_CURRENT_BINARY_DIR} src)
set_source_files_properties(embed.S PROPERTIES OBJECT_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/page.js;${CMAKE_CURRENT_BINARY_DIR}/page.css;${CMAKE_CURRENT_SOURCE_DIR}/src/index.html")
