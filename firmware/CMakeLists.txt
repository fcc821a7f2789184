# A project of its own, for the cross compiler. tools/firmware builds it.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER riscv64-unknown-elf-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(root ${CMAKE_CURRENT_SOURCE_DIR}/..)
include(${root}/cmake/Version.cmake)
project(ibscope_firmware VERSION ${IBSCOPE_VERSION} LANGUAGES C ASM)

set(SODIUM "" CACHE PATH "libsodium's source")
set(GENERATED "" CACHE PATH "What tools/specgen wrote")
set(sodium ${SODIUM}/src/libsodium)

set(machine --specs=picolibc.specs -march=rv32im -mabi=ilp32)
add_compile_options(${machine} -ffunction-sections -fdata-sections -ffile-prefix-map=${SODIUM}=)
add_link_options(${machine} -nostartfiles -Wl,--gc-sections,--no-warn-rwx-segments)
include_directories(. include ${root}/kmod/include ${GENERATED}/include)
include_directories(SYSTEM ${sodium}/include)

add_library(sodium STATIC
  ${sodium}/crypto_core/ed25519/ref10/ed25519_ref10.c
  ${sodium}/crypto_hash/sha256/cp/hash_sha256_cp.c
  ${sodium}/crypto_hash/sha512/cp/hash_sha512_cp.c
  ${sodium}/crypto_sign/ed25519/ref10/open.c
  ${sodium}/crypto_sign/ed25519/ref10/sign.c
  ${sodium}/crypto_verify/sodium/verify.c
  ${sodium}/sodium/utils.c)
target_include_directories(sodium PRIVATE ${sodium}/include/sodium)
target_compile_definitions(sodium PRIVATE
  CONFIGURED NATIVE_LITTLE_ENDIAN HAVE_INLINE_ASM HAVE_WEAK_SYMBOLS)
# The CPU halts on a misaligned access.
target_compile_options(sodium PRIVATE -O2 -mstrict-align)

math(EXPR version
  "${PROJECT_VERSION_MAJOR} << 24 | ${PROJECT_VERSION_MINOR} << 16 | ${PROJECT_VERSION_PATCH}")

function(add_program name)
  file(GLOB sources CONFIGURE_DEPENDS
    ${name}/*.c transports/*.c usb/*.c service/*.c board/*.c board/start.S update/*.c)
  # A linker script takes no suffix on a number.
  add_custom_command(OUTPUT ${name}.ld
    COMMAND ${CMAKE_C_COMPILER} -E -P -I${GENERATED}/include ${ARGN}
      ${PROJECT_SOURCE_DIR}/board/memory.ld.S | sed -E "s/(0x[0-9a-f]+)u/\\1/g" > ${name}.ld
    DEPENDS board/memory.ld.S board/stack.h ${GENERATED}/include/ibscope/soc.h VERBATIM)
  add_executable(${name} ${sources} ${name}.ld)
  target_compile_definitions(${name} PRIVATE IBSCOPE_VERSION_NUMBER=${version}u)
  target_compile_options(${name} PRIVATE -Os -Wall -Wextra -Wshadow -Wconversion -Werror)
  target_link_options(${name} PRIVATE -T${PROJECT_BINARY_DIR}/${name}.ld)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${PROJECT_BINARY_DIR}/${name}.ld)
  add_custom_command(TARGET ${name} POST_BUILD
    COMMAND ${CMAKE_OBJCOPY} -O binary ${name} ${name}.bin
    COMMAND od -An -v -tx4 ${name}.bin > ${name}.hex)
endfunction()

add_program(boot -DBOOT_LOADER)
target_link_libraries(boot PRIVATE sodium)
add_program(application)
