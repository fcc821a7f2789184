#include "ethernet/traffic.hpp"

#include <cmath>

#include "ethernet/traffic_frames.hpp"
#include "ethernet/traffic_pauses.hpp"
#include "ibscope/error.hpp"
#include "ibscope/protocol/crc.hpp"
#include "ibscope/protocol/ethernet.hpp"

namespace ibscope::ethernet {
namespace {

Record classified_record(const sim::Packet& packet) {
  Record record{.dir = packet.dir,
                .time_ns = packet.time_ns,
                .bytes = packet.bytes,
                .original_length = static_cast<std::uint32_t>(packet.bytes.size()),
                .protocol = hw::Protocol::kEthernet};
  classify(record);
  return record;
}

class RoceMedium final : public sim::Medium {
 public:
  RoceMedium(const sim::TrafficOptions& traffic, const RoceOptions& options)
      : options_(options),
        gbps_(traffic.speed.gbps > 0 ? traffic.speed.gbps : kDefaultGbps),
        last_host_(std::max(traffic.senders, 1U) + 1),
        pauses_(options.pauses, gbps_) {}

  bool wrap(sim::Packet& packet, Purpose purpose) const override {
    if (packet.kind != Kind::kDataPacket ||
        !protocol::Layout::of_base_headers(packet.bytes).has(protocol::Header::kBth))
      return false;
    packet.bytes = roce_frame(packet.bytes, purpose, options_);
    return true;
  }

  // A bad FCS or a bad ICRC.
  void spoil(sim::Packet& packet, Random& random) const override {
    packet.marked_bad = random.chance(0.5);
    if (packet.marked_bad) return;
    const Record record = classified_record(packet);
    packet.bytes[protocol::Layout(record).end() - 1] ^= 1;
  }

  [[nodiscard]] std::uint64_t busy_ns(const sim::Packet& packet) const override {
    const auto bits = static_cast<double>(8 * (packet.bytes.size() + kFramingBytes));
    return static_cast<std::uint64_t>(std::ceil(bits / gbps_));
  }

  [[nodiscard]] bool delays_responses() const override { return true; }

  [[nodiscard]] std::optional<Control> next_control() const override {
    const auto due_ns = pauses_.due_ns();
    return due_ns ? std::optional(Control{*due_ns, kPausingDir}) : std::nullopt;
  }

  sim::Packet take_control() override {
    return {.dir = kPausingDir, .bytes = pause_frame(last_host_, pauses_.take(), options_)};
  }

  [[nodiscard]] bool holds_back(std::uint8_t dir, Purpose purpose) const override {
    const bool is_covered = purpose != Purpose::kNotification || options_.pauses.is_of_whole_link ||
                            options_.priority == kCnpPriority;
    return dir != kPausingDir && is_covered && pauses_.is_paused() && !options_.pauses.is_ignored;
  }

 private:
  static constexpr std::uint8_t kPausingDir = 1;

  RoceOptions options_;
  double gbps_;
  std::uint32_t last_host_;
  PauseSchedule pauses_;
};

}  // namespace

std::unique_ptr<sim::PacketSource> generate_traffic(const sim::TrafficOptions& traffic,
                                                    const RoceOptions& roce) {
  if (traffic.mark_share > 0 && roce.carrier == Carrier::kRoceV1)
    throw InputError("marks need RoCE v2, since v1 has no ECN");
  sim::TrafficOptions carried = traffic;
  carried.weights[sim::kCredit] = carried.weights[sim::kMad] = 0;
  return sim::generate_traffic(carried, std::make_unique<RoceMedium>(traffic, roce));
}

Record record_of_generated(const sim::Packet& packet) {
  Record record = classified_record(packet);
  record.errors = packet.marked_bad ? error_bit(hw::Error::kVcrc) : protocol::check_packet(record);
  return record;
}

}  // namespace ibscope::ethernet
