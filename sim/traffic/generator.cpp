#include "traffic/generator.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "ibscope/error.hpp"
#include "ibscope/protocol/constants.hpp"
#include "traffic/activities.hpp"
#include "traffic/marks.hpp"

namespace ibscope::sim {
namespace {

using Purpose = Medium::Purpose;

constexpr std::uint64_t kMostControlsPassing = 4;

void check_traffic(const TrafficOptions& options) {
  const auto& weights = options.weights;
  if (std::ranges::max(weights) == 0) throw InputError("the mix is empty");
  if (options.least_payload > options.most_payload || options.most_payload > kLargestMessage) {
    throw InputError("the payload must be a rising range up to 16 MiB");
  }
  if (options.mtu == 0 || options.mtu > protocol::kLargestMtu || options.mtu % 4 != 0) {
    throw InputError("the MTU must be a multiple of 4, up to 4096");
  }
  if (!(options.load >= 1e-9 && options.load <= 1)) throw InputError("the load must be above 0%");
  if (options.senders != 0 &&
      (weights[kDatagram] | weights[kMad] | weights[kStream] | weights[kAny]) != 0)
    throw InputError("an incast has only connections, so no datagram, mad, stream or any");
  if (options.mark_share > 0 && (weights[kSend] | weights[kWrite] | weights[kRead]) == 0)
    throw InputError("marks need send, write or read in the mix");
}

bool is_response(const Packet& packet) {
  using namespace protocol;
  if (packet.kind != Kind::kDataPacket) return false;
  const Bytes bth = Layout::of_base_headers(packet.bytes).from(Header::kBth);
  return kOpcodes[read_field(bth, kBthOpcode)].response;
}

// The hosts' packets go out in the order in which they were made. CNPs and the link's control
// frames have times of their own, and go in between.
class Generator final : public PacketSource {
 public:
  Generator(const TrafficOptions& options, std::unique_ptr<Medium> medium)
      : options_(options),
        total_weight_(
            std::accumulate(options.weights.begin(), options.weights.end(), std::uint64_t{0})),
        medium_(std::move(medium)),
        random_(options.seed),
        activities_(options_, random_),
        marks_(options_) {
    check_traffic(options);
  }

  Packet* next() override {
    if (packets_ == options_.packets || bytes_ >= options_.bytes) return nullptr;
    if (!ready_) ready_ = prepare();
    if (!send_timed(*ready_)) {
      send_ready(std::move(*ready_));
      ready_.reset();
    }
    ++packets_;
    bytes_ += lent_.bytes.size();
    return &lent_;
  }

 private:
  // The hosts' next packet, as the link carries it.
  struct Ready {
    Packet packet;
    std::optional<Route> mark;
    bool follows_request = false;
  };

  Ready prepare() {
    for (;;) {
      Ready ready{take()};
      ready.mark = marks_.draw(ready.packet);
      ready.follows_request = medium_->delays_responses() && is_response(ready.packet);
      if (!medium_->wrap(ready.packet, ready.mark ? Purpose::kMarked : Purpose::kPlain)) continue;
      if (options_.fault_share > 0 && random_.chance(options_.fault_share)) {
        medium_->spoil(ready.packet, random_);
        ready.mark.reset();  // Its receiver discards it
      }
      return ready;
    }
  }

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

  // Direction 1 never shares a timestamp with a later packet of direction 0, so that the file's
  // order is the order in which an engine would see them.
  [[nodiscard]] std::uint64_t earliest_ns(std::uint8_t dir) const {
    return std::max(now_ns_ + (dir < last_dir_ ? 1 : 0), passed_ns_[dir]);
  }

  [[nodiscard]] std::uint64_t start_ns(const Ready& ready) const {
    const std::uint8_t dir = ready.packet.dir;
    return std::max(
        {earliest_ns(dir), free_ns_[dir], ready.follows_request ? passed_ns_[dir ^ 1] : 0});
  }

  // Sends a CNP or a control frame, if one is due before the ready packet, or that packet would be
  // in its way. So they keep their times.
  bool send_timed(const Ready& ready) {
    std::optional<Medium::Control> first = medium_->next_control();
    bool is_cnp = false;
    for (std::uint8_t dir = 0; dir < hw::kDirections; ++dir) {
      const auto due_ns = marks_.next_cnp_ns(dir);
      if (!due_ns || medium_->holds_back(dir, Purpose::kNotification) ||
          (first && first->due_ns <= *due_ns))
        continue;
      first = {*due_ns, dir};
      is_cnp = true;
    }
    if (!first) return false;
    const std::uint8_t dir = ready.packet.dir;
    // Pauses may be too close together for a long packet ever to fit between them.
    const bool makes_way = first->dir == dir && controls_passed_ < kMostControlsPassing;
    const std::uint64_t clear_ns =
        start_ns(ready) + (makes_way ? medium_->busy_ns(ready.packet) : 0);
    const bool is_held = medium_->holds_back(dir, Purpose::kPlain);
    if (first->due_ns > clear_ns && !is_held) return false;
    controls_passed_ += !is_cnp;
    Packet packet =
        is_cnp ? activities_.cnp(marks_.take_cnp(first->dir), first->dir) : medium_->take_control();
    if (is_cnp) medium_->wrap(packet, Purpose::kNotification);
    send(std::move(packet), std::max(first->due_ns, earliest_ns(first->dir)));
    // A sender goes on only when the frame that releases it has arrived.
    if (is_held) free_ns_[dir] = std::max(free_ns_[dir], passed_ns_[first->dir]);
    return true;
  }

  void send_ready(Ready ready) {
    const std::uint64_t time_ns = start_ns(ready);
    send(std::move(ready.packet), time_ns);
    controls_passed_ = 0;
    if (ready.mark) marks_.note_sent(*ready.mark, lent_.dir, time_ns);
    const auto busy_ns = static_cast<double>(passed_ns_[lent_.dir] - time_ns);
    const double idle_ns = busy_ns * (1 / options_.load - 1) * 2 * random_.fraction();
    free_ns_[lent_.dir] = time_ns + static_cast<std::uint64_t>(std::llround(busy_ns + idle_ns));
  }

  void send(Packet packet, std::uint64_t time_ns) {
    lent_ = std::move(packet);
    lent_.time_ns = options_.start_ns + time_ns;
    now_ns_ = time_ns;
    last_dir_ = lent_.dir;
    passed_ns_[lent_.dir] = time_ns + medium_->busy_ns(lent_);
  }

  TrafficOptions options_;
  std::uint64_t total_weight_;
  std::unique_ptr<Medium> medium_;
  Random random_;
  Activities activities_;
  Marks marks_;
  std::deque<Packet> waiting_;
  std::optional<Ready> ready_;
  std::uint64_t controls_passed_ = 0;  // Those that went before the ready packet
  Packet lent_;
  std::array<std::uint64_t, hw::kDirections> since_burst_{};
  std::array<std::uint64_t, hw::kDirections> passed_ns_{};  // When the latest packet has ended
  std::array<std::uint64_t, hw::kDirections> free_ns_{};    // When the load allows the next
  std::uint64_t now_ns_ = 0;
  std::uint8_t last_dir_ = 0;
  std::uint64_t packets_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<PacketSource> generate_traffic(const TrafficOptions& options) {
  return generate_traffic(options, infiniband_medium(options.speed));
}

std::unique_ptr<PacketSource> generate_traffic(const TrafficOptions& options,
                                               std::unique_ptr<Medium> medium) {
  return std::make_unique<Generator>(options, std::move(medium));
}

std::vector<Packet> generate_all(const TrafficOptions& options) {
  std::vector<Packet> packets;
  for (const auto source = generate_traffic(options); Packet* const packet = source->next();)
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
