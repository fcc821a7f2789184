#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>

#include "bench/bench.hpp"
#include "ibscope/device/registers.hpp"
#include "model/event_source.hpp"
#include "support/records.hpp"

namespace ibscope::testing {

// The Verilated engine behind the real host library. Set the members, then record.
struct Rig {
  explicit Rig(std::uint64_t seed = 1);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  // From now on, packets go straight to the core.
  void feed_packets();
  void open_with(const sim::FrontEndRtl& front_end);
  void open(std::unique_ptr<sim::Stimulus> stimulus);
  void open(const Packets& packets);
  Capture run();
  Capture record(const Packets& packets);
  Capture record(const std::vector<sim::LaneRow>& rows);
  // Also sets event mode.
  void trigger_on(const std::string& expression);
  void drop(const std::string& expression);
  [[nodiscard]] device::Block block(std::uint32_t type) const { return {*bench, type}; }

  // InfiniBand's, with `link`, unless a derived rig has another.
  std::function<sim::FrontEndRtl(sim::PacketSourceFactory)> front_end_for;
  hw::Protocol tapped = hw::Protocol::kInfiniband;
  std::function<sim::EventSourceFactory(sim::PacketSourceFactory)> ideal_link_for;
  sim::LinkOptions link;
  sim::BenchOptions board;
  device::Settings settings;
  std::shared_ptr<sim::Bench> bench;
  std::unique_ptr<device::Device> device;
};

inline constexpr std::array kRates{hw::Rate::kSdr, hw::Rate::kDdr, hw::Rate::kQdr};

}  // namespace ibscope::testing
