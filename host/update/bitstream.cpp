// The format is that of Lattice's sysCONFIG guide, FPGA-TN-02039, and of Project Trellis.
#include "ibscope/update/bitstream.hpp"

#include <fmt/core.h>
#include <ibscope/soc.h>

#include <algorithm>
#include <array>
#include <string>

#include "ibscope/error.hpp"

namespace ibscope::update {
namespace {

constexpr std::array<std::uint8_t, 4> kPreamble{0xFF, 0xFF, 0xBD, 0xB3};
constexpr std::size_t kLongestComment = 4096;

constexpr std::uint32_t kBoardPart = 0x81113043;
constexpr std::size_t kPartFrames = 13'294;
constexpr std::size_t kPartFrameBytes = 142;
constexpr std::size_t kBlockRamRowBytes = 9;

enum class Opcode : std::uint8_t {
  kWriteDictionary = 0x02,
  kControl0 = 0x22,
  kControl1 = 0x23,
  kResetCrc = 0x3B,
  kFirstFrameAddress = 0x46,
  kDone = 0x5E,
  kSpiMode = 0x79,
  kFrames = 0x82,
  kSoftErrorCrc = 0xA2,
  kBlockRamRows = 0xB2,
  kCompressedFrames = 0xB8,
  kUserCode = 0xC2,
  kSecurity = 0xCE,
  kVerifyPart = 0xE2,
  kBlockRamAddress = 0xF6,
  kPadding = 0xFF
};

// The three bytes after an opcode.
struct Operands {
  [[nodiscard]] bool has_crc() const { return (flags & 0x80) != 0; }
  [[nodiscard]] bool has_crc_in_each_frame() const { return (flags & 0xC0) == 0x80; }
  [[nodiscard]] std::size_t bytes_after_each_frame() const { return flags & 0x0F; }

  std::uint8_t flags;
  std::size_t count;
};

std::string part_name(std::uint32_t idcode) {
  const std::uint32_t family = idcode >> 28;
  const std::uint32_t size = idcode >> 12 & 0xF;
  if (idcode == 0x21111043) return "LFE5U-12F";
  if ((idcode & 0x0FFF0FFF) != 0x01110043 || size < 1 || size > 3 || family % 4 != 0 || family > 8)
    return fmt::format("part {:#010x}", idcode);
  return fmt::format("LFE5{}-{}F", std::array{"UM", "U", "UM5G"}[family / 4],
                     std::array{25, 45, 85}[size - 1]);
}

Bytes from_preamble(Bytes bytes) {
  const Bytes start = bytes.first(std::min(bytes.size(), kLongestComment));
  const auto found = std::search(start.begin(), start.end(), kPreamble.begin(), kPreamble.end());
  return found == start.end() ? Bytes() : bytes.subspan(found - start.begin());
}

// The FPGA's configuration logic, without the memory that it fills.
class ConfigurationLogic {
 public:
  explicit ConfigurationLogic(Bytes bytes)
      : bytes_(bytes), at_(bytes.size() - from_preamble(bytes).size() + kPreamble.size()) {}

  std::uint32_t run() {
    while (!execute_command()) {
    }
    if (frames_ != kPartFrames)
      fail(fmt::format("it has {} of the part's {} frames", frames_, kPartFrames));
    return user_code_;
  }

 private:
  // True after the last.
  bool execute_command() {
    while (at_ < bytes_.size() && static_cast<Opcode>(bytes_[at_]) == Opcode::kPadding) ++at_;
    const auto opcode = static_cast<Opcode>(take(1));
    const Operands operands{static_cast<std::uint8_t>(take(1)), take(2)};
    switch (opcode) {
      case Opcode::kResetCrc:
        crc_ = 0;
        return false;
      case Opcode::kVerifyPart:
        verify_part(take(4));
        return false;
      case Opcode::kControl0:
      case Opcode::kControl1:
      case Opcode::kSoftErrorCrc:
      case Opcode::kBlockRamAddress:
        skip(4);
        return false;
      case Opcode::kFirstFrameAddress:
      case Opcode::kSpiMode:
      case Opcode::kSecurity:
        return false;
      case Opcode::kFrames:
      case Opcode::kCompressedFrames:
        take_frames(operands, opcode == Opcode::kCompressedFrames);
        return false;
      case Opcode::kWriteDictionary:
        skip(8);
        break;
      case Opcode::kUserCode:
        user_code_ = take(4);
        break;
      case Opcode::kBlockRamRows:
        skip(operands.count * kBlockRamRowBytes);
        break;
      case Opcode::kDone:
        break;
      default:
        at_ -= 4;
        fail(fmt::format("{:#04x} is no command of a whole, unencrypted bitstream", bytes_[at_]));
    }
    if (operands.has_crc()) check_crc();
    return opcode == Opcode::kDone;
  }

  void verify_part(std::uint32_t idcode) {
    has_part_ = true;
    if (idcode == kBoardPart) return;
    throw InputError(fmt::format("the bitstream is for an {}, and the board has an {}",
                                 part_name(idcode), part_name(kBoardPart)));
  }

  void take_frames(const Operands& operands, bool are_compressed) {
    if (!has_part_) fail("it does not say which part it is for");
    for (std::size_t frame = 1; frame <= operands.count; ++frame, ++frames_) {
      are_compressed ? skip_compressed_frame() : skip(kPartFrameBytes);
      if (operands.has_crc_in_each_frame() || (operands.has_crc() && frame == operands.count))
        check_crc();
      skip(operands.bytes_after_each_frame());
    }
  }

  // The frame is padded to 64 bits. Each byte is then 0, or 10 and four bits, or 11 and eight.
  void skip_compressed_frame() {
    std::uint32_t byte = 0;
    int bits_left = 0;
    const auto next_bit = [&] {
      if (bits_left == 0) byte = take(1);
      bits_left = (bits_left + 7) % 8;
      return (byte >> bits_left & 1) != 0;
    };
    for (std::size_t i = 0; i < round_up<std::size_t>(kPartFrameBytes, 8); ++i) {
      if (!next_bit()) continue;
      for (int bits = next_bit() ? 8 : 4; bits != 0; --bits) next_bit();
    }
  }

  // The CRC of some bytes and of their own CRC is zero, which is also where the next one starts.
  void check_crc() {
    take(2);
    if (crc_ == 0) return;
    at_ -= 2;
    fail("the CRC is wrong, so it is damaged");
  }

  // A big-endian number.
  std::uint32_t take(std::size_t count) {
    constexpr std::uint16_t kPolynomial = 0x8005;
    std::uint32_t number = 0;
    for (; count != 0; --count, ++at_) {
      if (at_ == bytes_.size()) fail("it is cut off");
      number = number << 8 | bytes_[at_];
      crc_ ^= static_cast<std::uint16_t>(bytes_[at_] << 8);
      for (int bit = 0; bit < 8; ++bit)
        crc_ = static_cast<std::uint16_t>(crc_ << 1 ^ (crc_ >> 15 != 0 ? kPolynomial : 0));
    }
    return number;
  }

  void skip(std::size_t count) { take(count); }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("at byte {} of the bitstream, {}", at_, cause));
  }

  Bytes bytes_;
  std::size_t at_;
  std::uint16_t crc_ = 0;
  bool has_part_ = false;
  std::size_t frames_ = 0;
  std::uint32_t user_code_ = 0;
};

}  // namespace

bool starts_as_bitstream(Bytes bytes) { return !from_preamble(bytes).empty(); }

std::uint32_t check_bitstream(Bytes bytes) {
  if (!starts_as_bitstream(bytes)) {
    throw InputError(fmt::format("this is no bitstream for the board's {}: it has no preamble",
                                 part_name(kBoardPart)));
  }
  return ConfigurationLogic(bytes).run();
}

std::optional<EngineIdentity> identity_in(std::uint32_t user_code) {
  const auto field = [user_code](std::uint64_t mask) {
    return static_cast<std::uint32_t>((user_code & mask) >> std::countr_zero(mask));
  };
  const unsigned build = field(SOC_USER_CODE_BUILD_MASK);
  if (build == SOC_ENGINE_BUILD_UNKNOWN || build > SOC_ENGINE_BUILD_CUSTOM) return std::nullopt;
  return EngineIdentity{field(SOC_USER_CODE_MAJOR_MASK) << 24 |
                            field(SOC_USER_CODE_MINOR_MASK) << 16 | field(SOC_USER_CODE_PATCH_MASK),
                        static_cast<hw::Protocol>(field(SOC_USER_CODE_PROTOCOL_MASK)), build};
}

}  // namespace ibscope::update
