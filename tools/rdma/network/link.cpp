#include "rdma/network/link.hpp"

#include "ibscope/protocol/builder.hpp"
#include "ibscope/protocol/constants.hpp"
#include "ibscope/protocol/crc.hpp"

namespace ibscope::sim::network {
namespace {

using namespace protocol;

constexpr std::uint32_t kBufferBlocks = 256;
constexpr std::uint32_t kBlocksPerUpdate = 64;
constexpr std::uint32_t kCounterMask = (1U << kLinkFccl.bits) - 1;
constexpr std::uint64_t kUpdateSymbols = 65536;
// The cable, and the way through an adapter.
constexpr std::uint64_t kArrivalNs = 300;
constexpr std::uint64_t kUsualTrainingNs = 4000;

std::uint32_t blocks_of(const Wire& packet) {
  return divide_up(4 * read_field(packet, kLrhPktlen), kCreditBlockBytes);
}

}  // namespace

Link::Link(Clock& clock, LinkSpeed speed, std::uint64_t seed)
    : faults(seed),
      clock_(clock),
      speed_(speed),
      full_width_(speed.lanes),
      updates_(clock, [this] { owe_updates(); }),
      repair_(clock, [this] { retrain(full_width_, kUsualTrainingNs); }) {
  owe_updates();
}

void Link::owe_updates() {
  for (std::uint8_t dir = 0; dir < hw::kDirections; ++dir) {
    for (Lane& lane : sides_[dir].lanes) lane.owes_update = true;
    wake(dir);
  }
  updates_.start(kUpdateSymbols * speed_.symbol_ns());
}

void Link::wake(std::uint8_t dir) {
  Side& side = sides_[dir];
  if (std::exchange(side.is_awake, true)) return;
  clock_.after(side.free_ns - std::min(side.free_ns, clock_.now()), [this, dir] { transmit(dir); });
}

void Link::inject(std::uint8_t dir, Wire packet) {
  sides_[dir].injected.push_back(std::move(packet));
  wake(dir);
}

void Link::transmit(std::uint8_t dir) {
  Side& side = sides_[dir];
  side.is_awake = false;
  if (clock_.now() < side.free_ns) return wake(dir);
  if (!side.training.empty()) {
    put_on_wire(std::move(side.training.front()));
    side.training.pop_front();
  } else if (!side.injected.empty()) {
    Packet packet{.dir = dir, .bytes = std::move(side.injected.front())};
    side.injected.pop_front();
    occupy_wire(packet);
  } else if (!send_update(dir) && !send_data(dir)) {
    return;
  }
  wake(dir);
}

bool Link::send_update(std::uint8_t dir) {
  for (std::size_t number = 0; number < kDataLanes; ++number) {
    Lane& lane = sides_[dir].lanes[number];
    if (!std::exchange(lane.owes_update, false)) continue;
    if (clock_.now() >= lane.withheld_until_ns) lane.granted = lane.received + kBufferBlocks;
    auto builder = PacketBuilder::link();
    builder.set(kLinkVl, number).set(kLinkFctbs, lane.sent & kCounterMask);
    builder.set(kLinkFccl, lane.granted & kCounterMask);
    Packet packet{.kind = Kind::kLinkPacket, .dir = dir, .bytes = builder.seal()};
    if (survives(packet, number)) put_on_wire(std::move(packet));
    return true;
  }
  return false;
}

bool Link::send_data(std::uint8_t dir) {
  Side& side = sides_[dir];
  PerLane<std::uint32_t> ready{};
  for (std::size_t number = 0; number < kDataLanes; ++number) {
    Lane& lane = side.lanes[number];
    if (lane.queue.empty()) {
      Wire bytes = side.node->produce(number);
      if (bytes.empty()) continue;
      lane.queue.push_back({std::move(bytes)});
    }
    const std::uint32_t blocks = blocks_of(lane.queue.front().bytes);
    const std::uint32_t credit = (lane.limit - lane.sent) & kCounterMask;
    if (blocks <= credit && credit <= kBufferBlocks) ready[number] = blocks;
  }
  const auto number = side.arbiter.choose(arbitration, ready);
  if (!number) return false;
  Lane& lane = side.lanes[*number];
  Queued next = std::move(lane.queue.front());
  lane.queue.pop_front();
  Packet packet{.dir = dir, .bytes = std::move(next.bytes)};
  if (next.is_spared || survives(packet, *number)) {
    lane.sent += ready[*number];
    put_on_wire(std::move(packet));
  }
  return true;
}

// Packets are lost, repeated and delayed before the link counts them, as by a switch.
bool Link::survives(Packet& packet, std::size_t lane) {
  const Fault* const fault = faults.strike(packet);
  if (fault == nullptr) return true;
  const std::uint8_t dir = packet.dir;
  auto& queue = sides_[dir].lanes[lane].queue;
  switch (fault->type) {
    case Fault::Type::kLose:
      return false;
    case Fault::Type::kRepeat:
      queue.push_front({packet.bytes, true});
      return true;
    case Fault::Type::kDelay:
      clock_.after(fault->duration_ns, [this, dir, &queue, bytes = std::move(packet.bytes)] {
        queue.push_front({bytes, true});
        wake(dir);
      });
      return false;
    case Fault::Type::kCredits:
      withhold(sides_[dir ^ 1].lanes[lane], fault->duration_ns);
      return true;
    case Fault::Type::kRetrain:
      retrain(speed_.lanes, fault->duration_ns);
      return false;
    case Fault::Type::kLane:
      retrain(1, kUsualTrainingNs);
      fault->duration_ns != 0 ? repair_.start(fault->duration_ns) : repair_.stop();
      return false;
    default:
      return true;
  }
}

void Link::withhold(Lane& lane, std::uint64_t duration_ns) {
  lane.withheld_until_ns = std::max(lane.withheld_until_ns, clock_.now() + duration_ns);
  lane.withholding.emplace(clock_, [this] { owe_updates(); })
      .start(lane.withheld_until_ns - clock_.now());
}

void Link::retrain(std::uint32_t lanes, std::uint64_t duration_ns) {
  constexpr std::uint64_t kFewestSets = 8;
  const std::uint64_t sets =
      std::max(kFewestSets, duration_ns / (2 * line::kTrainingSymbols * speed_.symbol_ns()));
  for (std::uint8_t dir = 0; dir < hw::kDirections; ++dir) {
    auto& training = sides_[dir].training;
    training.assign(
        1, {.kind = Kind::kLinkState, .dir = dir, .lanes = static_cast<std::uint8_t>(lanes)});
    for (const Kind kind : {Kind::kTs1, Kind::kTs2})
      training.insert(training.end(), sets, {.kind = kind, .dir = dir});
  }
  speed_.lanes = lanes;
  owe_updates();
}

std::uint64_t Link::occupy_wire(Packet& packet) {
  // With room for skip sets, and for the clocks of the two ends to differ.
  const std::uint64_t symbols = speed_.symbols_for(packet.kind, packet.bytes.size());
  const std::uint64_t duration_ns = (symbols + 1 + symbols / 512) * speed_.symbol_ns();
  packet.time_ns = clock_.now();
  sides_[packet.dir].free_ns = clock_.now() + duration_ns;
  if (packet.kind != Kind::kLinkPacket)
    busy_until_ns_ = std::max(busy_until_ns_, clock_.now() + duration_ns + kArrivalNs);
  if (tap) tap(packet);
  return duration_ns + kArrivalNs;
}

void Link::put_on_wire(Packet packet) {
  const std::uint64_t travel_ns = occupy_wire(packet);
  if (packet.bytes.empty()) return;
  clock_.after(travel_ns, [this, sent = std::move(packet)]() mutable { arrive(std::move(sent)); });
}

void Link::arrive(Packet packet) {
  if (packet.flaw != Flaw::kNone || packet.marked_bad ||
      check_packet(packet.kind, packet.bytes) != 0)
    return;
  const auto dir = static_cast<std::uint8_t>(packet.dir ^ 1);
  const bool is_update = packet.kind == Kind::kLinkPacket;
  Lane& lane = sides_[dir].lanes[read_field(packet.bytes, is_update ? kLinkVl : kLrhVl)];
  if (is_update) {
    lane.limit = read_field(packet.bytes, kLinkFccl);
    // This gives back the credit of damaged packets.
    lane.received += (read_field(packet.bytes, kLinkFctbs) - lane.received) & kCounterMask;
  } else {
    lane.received += blocks_of(packet.bytes);
    sides_[dir].node->receive(std::move(packet.bytes));
  }
  lane.owes_update |= clock_.now() >= lane.withheld_until_ns &&
                      lane.received + kBufferBlocks - lane.granted >= kBlocksPerUpdate;
  wake(dir);
}

}  // namespace ibscope::sim::network
