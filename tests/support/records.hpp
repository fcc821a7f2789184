#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <vector>

#include "ibscope/device/device.hpp"
#include "traffic/generator.hpp"

namespace ibscope::testing {

using sim::generate_all;
using sim::Packet;
using Packets = std::vector<Packet>;

// A record that owns its bytes.
struct Saved {
  explicit Saved(const Record& record);
  [[nodiscard]] Record view() const;
  bool operator==(const Saved&) const = default;

  Kind kind;
  std::uint8_t dir;
  std::uint8_t errors;
  bool trigger;
  std::uint64_t time_ns;
  std::vector<std::uint8_t> bytes;
  std::uint32_t original_length;
  std::vector<std::uint16_t> codes;
  hw::Gap gap;
  hw::LinkState link_state;
  hw::OutputChange output;
  std::uint8_t ext;
};
std::ostream& operator<<(std::ostream& out, const Saved& record);

// All that one run gave.
struct Capture {
  [[nodiscard]] std::vector<Saved> packets() const;
  [[nodiscard]] std::vector<Saved> of(Kind kind) const;
  [[nodiscard]] std::optional<Saved> trigger() const;
  [[nodiscard]] std::uint64_t lost() const;
  // The room that the records took in the ring.
  [[nodiscard]] std::uint64_t ring_bytes() const;

  std::vector<Saved> records;
  device::Status status;
};

// Reads until the run ends.
Capture drain(device::Device& device);
// Reads until it throws, which it must do with `cause` in the message. It leaves out the status.
Capture drain_until_failure(device::Device& device, const std::string& cause);

// Traffic of every opcode with small payloads, a third of it with a GRH.
sim::TrafficOptions varied_traffic(std::uint64_t seed, std::uint64_t packets);
// Sends whose PSN is their index, in each direction by turns, `spacing_ns` apart.
Packets numbered(std::size_t count, std::size_t payload_bytes, std::uint64_t spacing_ns = 0);
std::uint32_t psn_of(const Saved& record);
void save_packets(const Packets& packets, const std::string& path);

// The same kinds, directions, bytes and errors, in the same order.
void expect_same(const std::vector<Saved>& recorded, const Packets& sent);
Packets in_direction(const Packets& packets, int dir);
std::vector<Saved> in_direction(const std::vector<Saved>& records, int dir);

// The number in an environment variable, with which tools/soak asks for a longer run.
std::uint64_t number_from(const char* variable, std::uint64_t usual);
// `count` seeds, or the one in IBSCOPE_SEED.
std::vector<std::uint64_t> seeds(std::uint64_t count);
// The command that repeats the running test with this seed alone, and with waves.
std::string repeat_hint(std::uint64_t seed);

}  // namespace ibscope::testing
