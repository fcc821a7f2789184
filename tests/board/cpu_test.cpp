// The same programs run on the Verilated CPU and in qemu-riscv32, whose answers count.
#include <sys/wait.h>

#include <csignal>

#include "board/assembler.hpp"
#include "board/usb_board.hpp"
#include "support/records.hpp"

namespace ibscope::testing {
namespace {

constexpr std::uint32_t kDone = 0x600D;
constexpr std::size_t kScratchBytes = 4096;

// Register 31 points to the results, and 30 to the middle of the scratch memory. A program ends
// with system calls, which QEMU serves, and at which our CPU halts.
std::string program_of(const std::string& body, std::size_t results) {
  return fmt::format(R"(
    la x31, results
    la x30, scratch + {3} / 2
    {0}
    li x1, {2}
    sw x1, 0(x31)
    li a0, 1
    la a1, results
    li a2, {1}
    li a7, 64
    ecall
    li a0, 0
    li a7, 93
    ecall
    .section .scratch, "aw", @nobits
    scratch: .zero {3}
    .section .results, "aw", @nobits
    results: .zero {1})",
                     body, 4 * (results + 1), kDone, kScratchBytes);
}

struct Outcome {
  std::string in_qemu;
  int qemu_status;
  std::string on_rtl;
};

Outcome run(const std::string& body, std::size_t results) {
  const Scratch folder;
  assemble(folder, "test", program_of(body, results), SOC_ROM_BASE);
  const int status = std::system(
      fmt::format("cd '{}' && ulimit -c 0 && exec qemu-riscv32 -cpu rv32,zba=false,zbb=false,"
                  "zbc=false,zbs=false test.elf >out 2>errors",
                  folder.path(""))
          .c_str());

  sim::UsbBoard board({folder.path("test.hex")}, {}, {});
  board.controller.power_up();
  const std::size_t bytes = 4 * (results + 1);
  const std::uint8_t* const ram = board.ram.locate(0, bytes, false);
  while (board.controller.cycles() < 20'000 + 100 * results) board.controller.run_a_moment();
  return {contents_of(folder.path("out")), status, {ram, ram + bytes}};
}

class RandomProgram {
 public:
  RandomProgram(std::uint64_t seed, std::size_t steps) : random_(seed) {
    for (int number = 1; number < 30; ++number)
      text += fmt::format("li x{}, {}\n", number, value());
    text += fmt::format(
        "li x1, {0}\n1: addi x1, x1, -4\nmul x2, x1, x3\nadd x4, x30, x1\n"
        "sw x2, -{0}/2(x4)\nbnez x1, 1b\n",
        kScratchBytes);
    while (lines.size() < steps) {
      const std::string target = reg();
      lines.push_back(step(target));
      text += fmt::format("{}\nsw {}, 0(x31)\naddi x31, x31, 4\n", lines.back(), target);
    }
  }

  std::string text;
  std::vector<std::string> lines;  // One for each result

 private:
  std::string reg() { return fmt::format("x{}", random_.below(30)); }
  const char* one_of(std::initializer_list<const char*> names) {
    return random_.pick(std::vector(names));
  }
  int immediate() {
    return random_.chance(0.3) ? random_.pick(std::array{0, 1, -1, 2047, -2048, 1024})
                               : static_cast<int>(random_.below(4096)) - 2048;
  }
  std::uint32_t value() {
    return random_.chance(0.5)
               ? random_.pick(std::array<std::uint32_t, 8>{0, 1, 31, 32, 0x7FFF'FFFF, 0x8000'0000,
                                                           0xFFFF'FFFF, 0xFFFF'8000})
               : static_cast<std::uint32_t>(random_.bits() >> random_.between(0, 56));
  }

  std::string memory_step(const std::string& target) {
    const int offset = immediate() & ~3;
    const auto access = [&](std::initializer_list<const char*> names, const std::string& with) {
      const std::string name = one_of(names);
      const std::size_t size = name[1] == 'b' ? 1 : name[1] == 'h' ? 2 : 4;
      return fmt::format("{} {}, {}(x30)", name, with,
                         offset + static_cast<int>(random_.below(4 / size) * size));
    };
    const std::string store = access({"sb", "sh", "sw"}, reg());
    return store + "; " + access({"lb", "lbu", "lh", "lhu", "lw"}, target);
  }

  std::string step(const std::string& target) {
    const std::string a = reg();
    const std::string b = reg();
    // Otherwise an operand is what an earlier step left, often just before.
    std::string fresh;
    for (const std::string& operand : {a, b})
      if (random_.chance(0.6)) fresh += fmt::format("li {}, {}; ", operand, value());
    switch (random_.below(10)) {
      case 0:
      case 1:
        return fresh + fmt::format("{} {}, {}, {}",
                                   one_of({"add", "sub", "sll", "slt", "sltu", "xor", "srl", "sra",
                                           "or", "and"}),
                                   target, a, b);
      case 2:
      case 3:
        return fresh +
               fmt::format("{} {}, {}, {}",
                           one_of({"mul", "mulh", "mulhsu", "mulhu", "div", "divu", "rem", "remu"}),
                           target, a, b);
      case 4:
        return fresh + fmt::format("{} {}, {}, {}",
                                   one_of({"addi", "slti", "sltiu", "xori", "ori", "andi"}), target,
                                   a, immediate());
      case 5:
        return random_.chance(0.6)
                   ? fresh + fmt::format("{} {}, {}, {}", one_of({"slli", "srli", "srai"}), target,
                                         a, random_.below(32))
                   : fmt::format("fence; {} {}, {}", one_of({"lui", "auipc"}), target,
                                 value() >> 12);
      case 6: {
        const char* const branch = one_of({"beq", "bne", "blt", "bge", "bltu", "bgeu"});
        return fresh +
               fmt::format(
                   fmt::runtime(random_.chance(0.5)
                                    ? "{0} {1}, {2}, 1f; not {3}, {3}; 1:"
                                    : "j 2f; 1: j 3f; 2: {0} {1}, {2}, 1b; not {3}, {3}; 3:"),
                   branch, a, b, target);
      }
      case 7: {
        // The lowest bit of an indirect jump's target does not count.
        const int offset = immediate();
        return random_.chance(0.5)
                   ? fmt::format("jal {0}, 1f; not {0}, {0}; 1:", target)
                   : fmt::format("la x29, 1f - {1} + {2}; jalr {0}, {1}(x29); not {0}, {0}; 1:",
                                 target, offset, random_.below(2));
      }
      default:
        return memory_step(target);
    }
  }

  Random random_;
};

TEST(Cpu, GivesQemusAnswersForRandomPrograms) {
  constexpr std::size_t kSteps = 2500;
  for (const std::uint64_t seed : seeds(20)) {
    const RandomProgram program(seed, kSteps);
    const Outcome outcome = run(program.text, kSteps);
    ASSERT_EQ(outcome.qemu_status, 0);
    ASSERT_EQ(outcome.in_qemu.size(), outcome.on_rtl.size());
    const std::size_t same =
        std::ranges::mismatch(outcome.in_qemu, outcome.on_rtl).in1 - outcome.in_qemu.begin();
    ASSERT_EQ(same, outcome.in_qemu.size())
        << "IBSCOPE_SEED=" << seed << ": " << program.lines[std::min(same / 4, kSteps - 1)];
  }
}

TEST(Cpu, HaltsAtTheEncodingsThatQemuCallsIllegal) {
  std::vector<std::uint32_t> words{0, UINT32_MAX};
  for (std::uint32_t funct3 = 0; funct3 < 8; ++funct3) {
    for (const std::uint32_t funct7 : {0x00, 0x01, 0x02, 0x20, 0x21, 0x40}) {
      for (const std::uint32_t opcode : {0x13, 0x33})
        words.push_back(funct7 << 25 | 1 << 20 | funct3 << 12 | 5 << 7 | opcode);
    }
    // A load, a store, and a branch to the next instruction.
    for (const std::uint32_t rest : {30U << 15 | 0x03, 30U << 15 | 0x23, 4U << 7 | 0x63})
      words.push_back(funct3 << 12 | rest);
  }
  int illegal = 0;
  for (const std::uint32_t word : words) {
    const Outcome outcome = run(fmt::format(".word {}", word), 0);
    const bool is_illegal =
        WIFSIGNALED(outcome.qemu_status) && WTERMSIG(outcome.qemu_status) == SIGILL;
    ASSERT_TRUE(is_illegal || outcome.qemu_status == 0) << std::hex << word;
    EXPECT_EQ(outcome.on_rtl == std::string(4, '\0'), is_illegal) << std::hex << word;
    illegal += is_illegal;
  }
  EXPECT_GT(illegal, 40);
}

// QEMU carries these out, as the specification allows too.
TEST(Cpu, HaltsAtAMisalignedAccessOrJump) {
  for (const char* line : {"lw x1, 2(x30)", "sh x1, 1(x30)", "la x1, 1f + 2; jr x1; 1: nop; nop"})
    EXPECT_EQ(run(line, 0).on_rtl, std::string(4, '\0')) << line;
}

}  // namespace
}  // namespace ibscope::testing
