#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ibscope/protocol/upli.hpp"

// A model of a UALink pod. docs/guide/ualink.md says which of its details are public.
namespace ibscope::sim::pod {

using Picoseconds = std::uint64_t;
inline constexpr Picoseconds kNs = 1000;

constexpr double in_ns(Picoseconds time) { return static_cast<double>(time) / kNs; }

inline constexpr std::uint32_t kMostSwitches = upli::kPorts;
inline constexpr std::uint32_t kMostPorts = 256;
inline constexpr std::uint32_t kVcs = 1U << upli::kVc.bits;
inline constexpr std::uint32_t kTags = 1U << upli::kTag.bits;
inline constexpr std::uint32_t kLargestTransfer = 4U << upli::kLen.bits;
inline constexpr std::uint32_t kMostBeats = kLargestTransfer / upli::kDataBytes;

// Each port has two interfaces: its accelerator asks on one, and answers on the other.
enum class Side : std::uint8_t { kOriginator, kCompleter };
inline constexpr std::array<std::string_view, 2> kSideNames{"originator", "completer"};

// Up is from the accelerator to the switch.
enum class Way : std::uint8_t { kUp, kDown };
inline constexpr std::array<std::string_view, 2> kWayNames{"up", "down"};

// Every accelerator has one port on each switch.
struct Parameters {
  [[nodiscard]] std::uint32_t ports() const { return accelerators * switches; }
  [[nodiscard]] std::uint32_t port(std::uint32_t accelerator, std::uint32_t on_switch) const {
    return accelerator * switches + on_switch;
  }
  [[nodiscard]] Picoseconds flit_time() const {
    return divide_up<Picoseconds>(8 * kNs * upli::kDlFlitBytes, gbps);
  }

  std::uint32_t accelerators = 4;
  std::uint32_t switches = 1;
  std::uint32_t gbps = 400;
  Picoseconds clock = 1 * kNs;
  Picoseconds tl_delay = 10 * kNs;
  Picoseconds pcs_delay = 20 * kNs;
  Picoseconds switch_delay = 50 * kNs;
  Picoseconds memory_delay = 50 * kNs;
  std::uint64_t memory_bytes = 1 << 20;
  std::uint32_t vc_credits = 16;  // Beats, on each channel of UPLI
  std::uint32_t pool_credits = 64;
  std::uint32_t buffer = 256;  // TL flits that a receiver holds for each VC of each class
  std::uint32_t queue = 32;    // The same for a switch's output
  std::uint64_t seed = 1;
};

}  // namespace ibscope::sim::pod
