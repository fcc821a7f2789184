#pragma once

#include <fmt/format.h>
#include <ibscope/soc.h>

#include "support/scratch.hpp"

namespace ibscope::testing {

// Assembles with GNU's tools into `name`.elf, .bin and .hex. The sections .scratch and .results lie
// in the controller's RAM and the board's.
inline std::string assemble(const Scratch& folder, const std::string& name,
                            const std::string& source, std::uint32_t address) {
  folder.write(name + ".s", ".option norelax\n.global _start\n_start:\n" + source + "\n");
  const std::string command = fmt::format(
      "cd '{0}' && {1}as -march=rv32im -o {2}.o {2}.s && {1}ld -melf32lriscv -o {2}.elf {2}.o "
      "-Ttext={3:#x} --section-start=.scratch={4:#x} --section-start=.results={5:#x} && "
      "{1}objcopy -O binary -j .text {2}.elf {2}.bin && od -An -v -tx4 {2}.bin >{2}.hex",
      folder.path(""), "riscv64-unknown-elf-", name, address, SOC_RAM_BASE, SOC_BOARD_RAM_BASE);
  EXPECT_EQ(std::system(command.c_str()), 0) << command;
  return contents_of(folder.path(name + ".bin"));
}

}  // namespace ibscope::testing
