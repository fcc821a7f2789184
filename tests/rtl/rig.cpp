#include "rtl/rig.hpp"

#include <cstdlib>

#include "feed/rtl.hpp"
#include "infiniband/bench/rtl.hpp"

namespace ibscope::testing {

Rig::Rig(std::uint64_t seed) {
  board.seed = seed;
  front_end_for = [this](sim::PacketSourceFactory packets) {
    return infiniband::rtl(link.speed, sim::transmit_packets(link, board.seed, std::move(packets)));
  };
  ideal_link_for = [this](sim::PacketSourceFactory packets) {
    return sim::ideal_link(link, std::move(packets));
  };
  if (const char* const waves = std::getenv("IBSCOPE_WAVES")) board.waves = waves;
}

Rig::~Rig() {
  if (bench) bench->save_waves();
}

void Rig::feed_packets() {
  front_end_for = [this](sim::PacketSourceFactory packets) {
    return sim::packet_feed(tapped, ideal_link_for(std::move(packets)));
  };
}

void Rig::open_with(const sim::FrontEndRtl& front_end) {
  device.reset();
  bench.reset();
  bench = std::make_shared<sim::Bench>(board, front_end);
  device = device::open_engine(bench, "sim");
}

void Rig::open(std::unique_ptr<sim::Stimulus> stimulus) {
  open_with(infiniband::rtl(link.speed, std::move(stimulus)));
}

void Rig::open(const Packets& packets) {
  open_with(front_end_for([packets] { return std::make_unique<sim::PacketList>(packets); }));
}

Capture Rig::run() {
  device->configure(settings);
  device->arm();
  return drain(*device);
}

Capture Rig::record(const Packets& packets) {
  open(packets);
  return run();
}

Capture Rig::record(const std::vector<sim::LaneRow>& rows) {
  open(sim::transmit_lanes(link.speed, [rows]() -> sim::LaneSource {
    return [rows, next = std::size_t{0}]() mutable {
      return next < rows.size() ? std::optional(rows[next++]) : std::nullopt;
    };
  }));
  return run();
}

void Rig::trigger_on(const std::string& expression) {
  settings.trigger = trigger::Program::parse(expression);
  settings.mode = hw::Mode::kEvent;
}

void Rig::drop(const std::string& expression) {
  settings.drop = trigger::Expression::parse(expression);
}

}  // namespace ibscope::testing
