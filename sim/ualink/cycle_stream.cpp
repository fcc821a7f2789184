#include "ualink/cycle_stream.hpp"

namespace ibscope::sim {
namespace {

// Kinds that the stream of an InfiniBand link never has.
constexpr Kind kCycleKind = Kind::kTick;
constexpr Kind kReportKind = Kind::kOutput;
constexpr Kind kLastKind = Kind::kEnd;

void send_bytes(PacketSender& sender, Kind kind, Bytes bytes) {
  sender.send({.kind = kind, .bytes = {bytes.begin(), bytes.end()}});
}

}  // namespace

void send_cycle(PacketSender& sender, const Cycle& cycle) {
  send_bytes(sender, kCycleKind, bytes_of(cycle));
}

void send_report(PacketSender& sender, std::string_view report) {
  Bytes rest = bytes_of_text(report);
  while (!rest.empty()) {
    const std::size_t part = std::min<std::size_t>(rest.size(), hw::kMaxPacketBytes);
    send_bytes(sender, kReportKind, rest.first(part));
    rest = rest.subspan(part);
  }
  send_bytes(sender, kLastKind, {});
  sender.close();
}

class CycleReceiver::Source final : public CycleSource {
 public:
  explicit Source(CycleReceiver& receiver) : receiver_(receiver) {
    const Cycle* const first = receiver_.next();
    receiver_.from_reset_ = first != nullptr && first->number == 0;
    if (first != nullptr) start_ns_ = first->time_ns;
  }

  [[nodiscard]] std::uint64_t start_ns() const override { return start_ns_; }
  const Cycle* next() override { return receiver_.next(); }

 private:
  CycleReceiver& receiver_;
  std::uint64_t start_ns_ = 0;
};

std::unique_ptr<CycleSource> CycleReceiver::cycles() {
  packets_.emplace(socket_, true);
  return std::make_unique<Source>(*this);
}

const Cycle* CycleReceiver::next() {
  while (packets_ && !has_ended_) {
    const Packet* const packet = packets_->next();
    is_whole_ = packet != nullptr && packet->kind == kLastKind;
    has_ended_ = packet == nullptr || is_whole_;
    if (has_ended_) break;
    if (packet->kind == kCycleKind && packet->bytes.size() == sizeof cycle_) {
      copy_bytes(packet->bytes, &cycle_);
      return &cycle_;
    }
    if (packet->kind == kReportKind) report_.append(packet->bytes.begin(), packet->bytes.end());
  }
  return nullptr;
}

std::string CycleReceiver::report() {
  if (packets_ && !has_ended_) packets_->ask_to_end();
  while (next() != nullptr) {
  }
  return is_whole_ ? report_ : "";
}

}  // namespace ibscope::sim
