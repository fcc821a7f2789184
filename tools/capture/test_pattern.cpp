#include "capture/test_pattern.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <chrono>

#include "ibscope/error.hpp"

namespace ibscope::capture {
namespace {

// Longer than the driver waits for an interrupt.
constexpr std::chrono::seconds kMostSilence{20};

std::size_t differing_bytes(const PatternPacket& expected, Bytes got) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) count += expected[i] != got[i];
  return count;
}

// Holds each packet against the one that is due in its direction.
class PatternChecker {
 public:
  PatternChecker(PatternRun& run, bool starts_at_first) : run_(run) {
    if (starts_at_first) due_.fill(1);
  }

  void take(const Record& packet) {
    ++run_.packets;
    if (packet.bytes.size() != hw::kPatternPacketBytes)
      return misplaced(fmt::format("has {} bytes", packet.bytes.size()));
    const std::uint16_t number = number_of(packet);
    const PatternPacket expected = pattern_packet(number, packet.dir);
    if (run_.wrong_bytes == 0) note_first_difference(expected, packet.bytes);
    run_.wrong_bytes += differing_bytes(expected, packet.bytes);
    if (packet.trigger && run_.triggers++ == 0) {
      run_.trigger_number = number;
      run_.before_trigger = run_.packets - 1;
    }
  }

 private:
  // A packet that is mostly the one that is due is that one, even if its number is damaged.
  std::uint16_t number_of(const Record& packet) {
    std::optional<std::uint16_t>& due = due_.at(packet.dir);
    auto number = load_little<std::uint16_t>(packet.bytes.data());
    if (packet.dir != 0) number = static_cast<std::uint16_t>(~number);
    if (due && number != *due) {
      if (differing_bytes(pattern_packet(*due, packet.dir), packet.bytes) <
          packet.bytes.size() / 2) {
        number = *due;
      } else {
        misplaced(fmt::format("is number {} of its direction, where {} was due", number, *due));
      }
    }
    due = static_cast<std::uint16_t>(number + 1);
    return number;
  }

  void misplaced(const std::string& how) {
    if (run_.first_misplaced.empty())
      run_.first_misplaced = fmt::format("packet {} {}", run_.packets, how);
  }

  void note_first_difference(const PatternPacket& expected, Bytes got) {
    const auto [wanted, found] = std::ranges::mismatch(expected, got);
    if (wanted == expected.end()) return;
    run_.first_wrong_byte = fmt::format("byte {} of packet {} is {:#04x}, and not {:#04x}",
                                        wanted - expected.begin(), run_.packets, *found, *wanted);
  }

  PatternRun& run_;
  std::array<std::optional<std::uint16_t>, hw::kDirections> due_;
};

}  // namespace

PatternPacket pattern_packet(std::uint16_t number, unsigned dir) {
  PatternPacket packet{};
  std::uint32_t word = std::uint32_t{number} << 16 | number;
  for (std::size_t beat = 0; beat < packet.size(); beat += hw::kGranuleBytes) {
    for (unsigned i = 0; i < hw::kGranuleBytes / 4; ++i) {
      const std::uint32_t rotated = std::rotl(word, static_cast<int>(hw::kPatternRotation * i));
      store_little(&packet[beat + 4 * std::size_t{i}], dir == 0 ? rotated : ~rotated);
    }
    word ^= word << 13;
    word ^= word >> 17;
    word ^= word << 5;
  }
  return packet;
}

PatternRun PatternRun::record(device::Device& device, device::Settings settings) {
  using Clock = std::chrono::steady_clock;
  PatternRun run;
  PatternChecker checker(run, !device::Window(settings).overwrites);
  settings.test_pattern = true;
  try {
    device.configure(settings);
    device.arm();
    Record record;
    auto deadline = Clock::now() + kMostSilence;
    for (device::Read read{}; (read = device.read(record)) != device::Read::kEnd;) {
      if (read == device::Read::kRecord) {
        if (record.is_packet()) checker.take(record);
        deadline = Clock::now() + kMostSilence;
      } else if (Clock::now() > deadline) {
        throw IoError(fmt::format("no record came for {} s", kMostSilence.count()));
      }
    }
    run.lost = device.status().lost;
  } catch (const IoError& error) {
    run.broke_off = error.what();
  }
  return run;
}

}  // namespace ibscope::capture
