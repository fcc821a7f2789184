#include "traffic/generator.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ibscope/error.hpp"
#include "ibscope/protocol/constants.hpp"
#include "traffic/activities.hpp"

namespace ibscope::sim {
namespace {

class Generator final : public PacketSource {
 public:
  explicit Generator(const TrafficOptions& options)
      : options_(options),
        total_weight_(
            std::accumulate(options.weights.begin(), options.weights.end(), std::uint64_t{0})),
        random_(options.seed),
        activities_(options_, random_) {
    if (total_weight_ == 0) throw InputError("the mix is empty");
    if (options.least_payload > options.most_payload || options.most_payload > kLargestMessage) {
      throw InputError("the payload must be a rising range up to 16 MiB");
    }
    if (options.mtu == 0 || options.mtu > protocol::kLargestMtu || options.mtu % 4 != 0) {
      throw InputError("the MTU must be a multiple of 4, up to 4096");
    }
    if (!(options.load >= 1e-9 && options.load <= 1)) throw InputError("the load must be above 0%");
  }

  Packet* next() override {
    if (packets_ == options_.packets || bytes_ >= options_.bytes) return nullptr;
    lent_ = take();
    if (options_.fault_share > 0 && random_.chance(options_.fault_share)) spoil(lent_);
    schedule(lent_);
    ++packets_;
    bytes_ += lent_.bytes.size();
    return &lent_;
  }

 private:
  Packet take() {
    if (waiting_.empty()) activities_.perform(choose(), waiting_);
    Packet packet = std::move(waiting_.front());
    waiting_.pop_front();
    if (packet.kind == Kind::kDataPacket && ++since_burst_[packet.dir] == options_.burst_interval) {
      since_burst_[packet.dir] = 0;
      for (std::uint32_t i = 0; i < options_.burst_length; ++i) {
        waiting_.insert(waiting_.begin() + i, activities_.link_packet(packet.dir));
      }
    }
    return packet;
  }

  Activity choose() {
    std::uint64_t draw = random_.below(total_weight_);
    std::size_t activity = 0;
    for (; draw >= options_.weights[activity]; ++activity) draw -= options_.weights[activity];
    return static_cast<Activity>(activity);
  }

  // Gives a packet one fault: EBP, a bad last CRC, a bad ICRC, or a word too many.
  void spoil(Packet& packet) {
    std::vector<std::uint8_t>& bytes = packet.bytes;
    const std::uint64_t fault = random_.below(packet.kind == Kind::kLinkPacket ? 2 : 4);
    if (fault == 0) {
      packet.marked_bad = true;
    } else if (fault == 1) {
      bytes.back() ^= 1;
    } else {
      if (fault == 2) {
        bytes[bytes.size() - protocol::kVcrcBytes - 1] ^= 1;
      } else {
        bytes.resize(bytes.size() + 4);
      }
      protocol::reseal_variant_crc(bytes);
    }
  }

  void schedule(Packet& packet) {
    // Direction 1 never shares a timestamp with a later packet of direction 0, so that the
    // file's order is the order in which an engine would see them.
    const std::uint64_t tie = packet.dir < last_dir_ ? 1 : 0;
    now_ns_ = std::max(now_ns_ + tie, free_ns_[packet.dir]);
    last_dir_ = packet.dir;
    packet.time_ns = options_.start_ns + now_ns_;
    const auto busy_ns = static_cast<double>(options_.speed.symbols_for(packet.bytes.size()) *
                                             options_.speed.symbol_ns());
    const double idle_ns = busy_ns * (1 / options_.load - 1) * 2 * random_.fraction();
    free_ns_[packet.dir] = now_ns_ + static_cast<std::uint64_t>(std::llround(busy_ns + idle_ns));
  }

  TrafficOptions options_;
  std::uint64_t total_weight_;
  Random random_;
  Activities activities_;
  std::deque<Packet> waiting_;
  Packet lent_;
  std::array<std::uint64_t, hw::kDirections> since_burst_{};
  std::array<std::uint64_t, hw::kDirections> free_ns_{};
  std::uint64_t now_ns_ = 0;
  std::uint8_t last_dir_ = 0;
  std::uint64_t packets_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<PacketSource> generate_traffic(const TrafficOptions& options) {
  return std::make_unique<Generator>(options);
}

std::vector<Packet> generate_all(const TrafficOptions& options) {
  std::vector<Packet> packets;
  for (Generator source(options); Packet* const packet = source.next();)
    packets.push_back(std::move(*packet));
  return packets;
}

TrafficOptions stream_of(std::uint64_t packets, std::uint32_t payload) {
  TrafficOptions traffic{
      .packets = packets, .weights = {}, .least_payload = payload, .most_payload = payload};
  traffic.weights[kStream] = 1;
  return traffic;
}

}  // namespace ibscope::sim
