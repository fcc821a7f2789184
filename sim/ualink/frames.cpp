#include "ualink/frames.hpp"

#include <utility>

namespace ibscope::sim {
namespace {

using upli::Signal;
using upli::SignalInfo;

// Calls `visit` with each signal that comes with a valid bit.
template <typename Visitor>
void for_each_carried(Signal valid, Visitor visit) {
  for (auto i = static_cast<std::size_t>(valid) + 1;
       i < upli::kSignals.size() && !is_valid_bit(upli::kSignals[i]); ++i)
    visit(static_cast<Signal>(i), upli::kSignals[i]);
}

std::vector<std::uint8_t> frame_of(const Cycle& cycle, Signal valid, std::uint32_t port) {
  std::vector<std::uint8_t> bytes(upli::kFrameBytes);
  std::uint32_t present = 0;
  const auto put = [&](const protocol::HeaderField& field, std::uint64_t value) {
    protocol::write_bits(bytes, field.bit, field.bits, value);
    present |= upli::presence_bit(field);
  };
  put(upli::kVersion, upli::kFrameVersion);
  put(upli::kChannel, static_cast<unsigned>(upli::info(valid).channel));
  put(upli::kCredit, upli::info(valid).credit);
  put(upli::kCycle, cycle.number);
  if (upli::info(valid).credit) put(upli::kPort, port);
  for_each_carried(valid, [&](Signal signal, const SignalInfo& wire) {
    if (cycle.unknown[static_cast<std::size_t>(signal)]) put(upli::kUnknown, 1);
    if (!cycle.known[static_cast<std::size_t>(signal)]) return;
    if (wire.field != nullptr) return put(*wire.field, cycle.get(signal, port));
    const auto data = cycle.data(signal);
    if (!is_for_added(wire)) {
      bytes.insert(bytes.end(), data.begin(), data.end());
      return;
    }
    put(upli::kVersion, upli::kAddedVersion);
    bytes.insert(bytes.begin() + upli::kFrameBytes, data.rbegin(), data.rend());
  });
  put(upli::kPresent, present);
  return bytes;
}

// False if its wires are valid already.
bool add_frame(const upli::Frame& frame, Cycle& cycle) {
  const Signal valid = valid_bit(frame.channel(), frame.is_credit());
  const auto port =
      static_cast<std::uint32_t>(frame.is_credit() ? frame.get(upli::kPort).value_or(0) : 0);
  if (cycle.get(valid, port) != 0) return false;
  cycle.set(valid, 1, port);
  for_each_carried(valid, [&](Signal signal, const SignalInfo& wire) {
    if (is_for_added(wire)) {
      const std::vector<std::uint8_t> lowest_first(frame.added().rbegin(), frame.added().rend());
      if (frame.has_added()) return cycle.set_data(signal, lowest_first);
    } else if (wire.field == nullptr && !frame.data().empty())
      return cycle.set_data(signal, frame.data());
    const auto value = wire.field != nullptr ? frame.get(*wire.field) : std::nullopt;
    if (value) return cycle.set(signal, *value, port);
    cycle.unknown[static_cast<std::size_t>(signal)] = frame.get(upli::kUnknown) == 1U;
  });
  return true;
}

class RecordedCycles final : public CycleSource {
 public:
  explicit RecordedCycles(std::unique_ptr<PacketSource> frames)
      : frames_(std::move(frames)),
        waiting_(frames_->next()),
        start_ns_(waiting_ != nullptr ? waiting_->time_ns : 0) {}

  [[nodiscard]] std::uint64_t start_ns() const override { return start_ns_; }

  const Cycle* next() override {
    if (waiting_ == nullptr) return nullptr;
    const auto number = [this] {
      return upli::Frame(waiting_->bytes).get(upli::kCycle).value_or(0);
    };
    cycle_ = {.time_ns = waiting_->time_ns, .number = number()};
    while (waiting_ != nullptr && waiting_->time_ns == cycle_.time_ns &&
           number() == cycle_.number && add_frame(upli::Frame(waiting_->bytes), cycle_))
      waiting_ = frames_->next();
    return &cycle_;
  }

 private:
  std::unique_ptr<PacketSource> frames_;
  const Packet* waiting_;
  std::uint64_t start_ns_;
  Cycle cycle_;
};

class IdealCycleTap final : public EventSource {
 public:
  explicit IdealCycleTap(std::unique_ptr<CycleSource> source)
      : source_(std::move(source)), now_ns_(source_->start_ns()) {}

  [[nodiscard]] std::uint64_t start_ns() const override { return source_->start_ns(); }

  bool next(Record& record) override {
    while (next_frame_ == frames_.size()) {
      const Cycle* const cycle = source_->next();
      if (cycle == nullptr) {
        record = {.kind = Kind::kEnd, .time_ns = now_ns_};
        return true;
      }
      now_ns_ = std::max(now_ns_, cycle->time_ns);
      frames_ = frames_of(*cycle);
      next_frame_ = 0;
    }
    record = {.time_ns = now_ns_, .bytes = frames_[next_frame_++]};
    record.original_length = static_cast<std::uint32_t>(record.bytes.size());
    upli::classify(record);
    return true;
  }

 private:
  std::unique_ptr<CycleSource> source_;
  std::uint64_t now_ns_;
  std::vector<std::vector<std::uint8_t>> frames_;
  std::size_t next_frame_ = 0;
};

}  // namespace

std::vector<std::vector<std::uint8_t>> frames_of(const Cycle& cycle) {
  std::vector<std::vector<std::uint8_t>> frames;
  for (unsigned dir = 0; dir < hw::kDirections; ++dir) {
    for (const bool credit : {false, true}) {
      for (std::size_t channel = 0; channel < upli::kChannels.size(); ++channel) {
        if ((upli::kChannels[channel].dir != dir) != credit) continue;
        const Signal valid = valid_bit(static_cast<upli::Channel>(channel), credit);
        for (std::uint32_t port = 0; port < upli::info(valid).ports; ++port) {
          if (cycle.get(valid, port) != 0) frames.push_back(frame_of(cycle, valid, port));
        }
      }
    }
  }
  return frames;
}

std::unique_ptr<CycleSource> cycles_of(std::unique_ptr<PacketSource> frames) {
  return std::make_unique<RecordedCycles>(std::move(frames));
}

EventSourceFactory ideal_tap(CycleSourceFactory open) {
  return [open = std::move(open)] { return std::make_unique<IdealCycleTap>(open()); };
}

}  // namespace ibscope::sim
