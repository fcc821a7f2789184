#include "analysis/infiniband/decoder.hpp"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "analysis/congestion/notifications.hpp"
#include "analysis/copies.hpp"
#include "analysis/credits.hpp"
#include "analysis/ipoib.hpp"
#include "analysis/management/management.hpp"
#include "analysis/pairing/lookahead.hpp"
#include "analysis/routed_hosts.hpp"
#include "analysis/scripts/decoders.hpp"
#include "analysis/storage/storage.hpp"
#include "analysis/transport/transport.hpp"

namespace ibscope::infiniband {
namespace {

using namespace analysis;
using protocol::Header;
using protocol::Subject;

constexpr std::size_t kMostQps = 50'000;

// What ties a MAD to its answer is in its first bytes: the CM's two IDs, or RMPP's header.
bool is_cut_mad(const Packet& packet) {
  constexpr std::size_t kNeededBytes = 36;
  return packet.has(Header::kMad) &&
         packet.payload().size() <
             std::min<std::size_t>(kNeededBytes, packet.subject.layout.payload_bytes());
}

// For what is no Packet. A packet that is cut inside its LRH reads as a raw one.
bool is_cut_before_its_qp(const Subject& subject) {
  const Bytes bth = subject.layout.from(Header::kBth);
  if (!bth.empty()) return !is_cnp(protocol::read_field(bth, protocol::kBthOpcode));
  return subject.layout.has(Header::kBth) ||
         subject.record.bytes.size() < std::min(subject.record.original_length, 2U);
}

// Counts the rules that can judge this packet.
void count_checks(Context& context, const Subject& subject, const trace::Entry& entry,
                  bool is_recording) {
  const Record& record = subject.record;
  if (is_recording || record.bytes.size() == record.original_length) {
    context.count(Rule::kCrc);
  } else {
    context.cannot_check(Rule::kCrc, "the capture has cut the CRCs off");
  }
  if (!record.is_roce() && entry.link_type == trace::kLinkTypeErf) {
    context.count(Rule::kSymbols);
  } else {
    context.cannot_check(Rule::kSymbols, "such a capture does not show symbols");
  }
  if (is_recording || record.bytes.size() == record.original_length ||
      record.bytes.size() >= subject.layout.offset(Header::kPayload))
    context.count(Rule::kLength);
}

class InfinibandDecoder final : public Decoder {
 public:
  explicit InfinibandDecoder(Context& context)
      : context_(context),
        lookahead_(context_, copies_,
                   [this](const Packet& packet, const Progress& at,
                          const std::shared_ptr<Run>& run) { decode(packet, at, run); }),
        transport_(
            context_, lookahead_.runs(),
            [this](Row& row, Bytes data, const Message* message) { deliver(row, data, message); }),
        management_(context_, transport_.connections(),
                    [this](const Row& request, const Packet& answer, Connection& connection) {
                      storage_.handshake(request, answer, connection);
                    }) {
    if (context.options.congestion.pairs_marks) notifications_.emplace(context);
  }

  void begin(const Json& settings) override { is_recording_ = settings.contains("device"); }

  void add(const Subject& subject, const trace::Entry& entry) override {
    count_checks(context_, subject, entry, is_recording_);
    if (subject.record.errors != 0 && !context_.options.ignore_errors) {
      ++damaged_;
      if (const auto packet = Packet::of(subject)) await_retry_of(*packet);
      context_.note_loss();
      note_break();
      return credits_.forget(subject);
    }
    const std::optional<Packet> packet = packet_of(subject);
    // A copy takes no credit, and copies of link packets would give stale limits.
    if (packet && (packet->is_copy || packet->may_be_copy)) {
      credits_.forget(subject);
    } else if (context_.options.follows_credits) {
      credits_.add(subject);
    }
    if (packet && !is_cut_mad(*packet)) {
      if (!discarded_.empty()) note_retry(*packet);
      hold_for_pairing(*packet);
    } else if (packet || is_cut_before_its_qp(subject)) {
      ++cut_;
      note_break();
      return context_.note_gap();
    } else if (notifications_) {
      add_cnp(subject);
    }
    context_.gap_times.add_packet(subject.record.dir, context_.latest);
  }

  void interrupt(const Subject& event) override {
    credits_.forget(event);
    note_break();
  }

  void finish(const Json& /*summary*/) override {
    lookahead_.flush(context_.latest);
    context_.go_to(context_.latest);
    if (notifications_) notifications_->finish();
    management_.finish();
    storage_.finish();
    transport_.finish();
    give_notices();
  }

 private:
  std::optional<Packet> packet_of(const Subject& subject) {
    std::optional<Packet> packet = Packet::of(subject);
    if (!packet) return packet;
    routed_hosts_.resolve(*packet);
    // Our tap shows no packet twice. But UC never retries, so there a repeat is a replayed copy.
    if (!is_recording_ || packet->role.service == Service::kUc) copies_.mark(*packet);
    return packet;
  }

  // A packet with errors is in no row. So the row of its retry stands for it.
  void await_retry_of(const Packet& packet) {
    constexpr std::size_t kMostAwaited = 1000;
    if (discarded_.size() == kMostAwaited) discarded_.clear();
    discarded_[{packet.dst, packet.psn(), packet.opcode.response}] |= packet.subject.record.errors;
  }

  void note_retry(const Packet& packet) {
    if (const auto found = discarded_.extract({packet.dst, packet.psn(), packet.opcode.response}))
      context_.note_errors(packet.frame(), found.mapped());
  }

  void add_cnp(const Subject& subject) {
    std::optional<Packet> cnp = Packet::of_cnp(subject);
    if (!cnp || !notifications_) return;
    routed_hosts_.resolve(*cnp);
    notifications_->add_cnp(*cnp);
  }

  void note_break() {
    if (notifications_) notifications_->add_break();
  }

  void hold_for_pairing(const Packet& packet) {
    unknown_ += packet.role.operation == Operation::kUnknown;
    if (lookahead_.runs().size() >= kMostQps) start_anew();
    lookahead_.add(packet, context_.latest);
  }

  void decode(const Packet& packet, const Progress& at, const std::shared_ptr<Run>& run) {
    context_.go_to(at);
    if (packet.is_copy) {
      ++copied_;
      context_.copy_delay_ns = copies_.delay_ns();
    }
    context_.listener.packet(packet);
    if (notifications_) notifications_->add(packet, run.get());
    if (packet.has(Header::kMad) && !packet.is_copy) management_.add(packet);
    if ((context_.options.levels & kTransportLevels) != 0) transport_.add(packet, run);
  }

  // What is under way then is as good as lost in a gap.
  void start_anew() {
    context_.notice(
        fmt::format("more than {} QPs are in use: each time, connections were found anew, and "
                    "messages under way then are incomplete",
                    kMostQps));
    lookahead_.flush(context_.latest);
    context_.note_gap();
    transport_.finish();
    lookahead_.runs().clear();
  }

  void deliver(Row& row, Bytes data, const Message* message) {
    const Assignments::Entry* const assigned =
        message == nullptr ? context_.assignments.protocol_of(row.dst) : nullptr;
    const Protocol protocol = message != nullptr    ? message->flow->connection->protocol
                              : assigned != nullptr ? assigned->protocol
                                                    : Protocol::kUnknown;
    if (protocol == Protocol::kSrp && message != nullptr) return storage_.add(row, data, *message);
    if (!context_.options.describe || !context_.wants(Level::kTransport)) return;
    if (protocol == Protocol::kLua) {
      row.decoded = decoders_.decode(
          message != nullptr ? *message->flow->connection->decoder : assigned->decoder, row, data);
    } else if ((protocol == Protocol::kUnknown || protocol == Protocol::kIpoib) &&
               (message == nullptr || message->operation == Operation::kSend)) {
      row.decoded = describe_ipoib(data, protocol == Protocol::kIpoib);
    }
  }

  void give_notices() {
    if (copied_ != 0)
      context_.notice(fmt::format("packets that the capture shows again count once; there {} {}",
                                  copied_ == 1 ? "is" : "are", copied_));
    if (damaged_ != 0)
      context_.notice(
          fmt::format("{} packets with errors are in no message, since a receiver discards them; "
                      "--ignore-errors takes them in",
                      damaged_));
    if (unknown_ != 0)
      context_.notice(
          fmt::format("{} packets are in no message: their opcode is unknown", unknown_));
    if (cut_ != 0)
      context_.notice(
          fmt::format("{} packets are in no message: their headers are cut short", cut_));
  }

  Context& context_;
  bool is_recording_ = false;
  RoutedHosts routed_hosts_{context_.assignments};
  Copies copies_;
  Credits credits_{context_};
  std::optional<Notifications> notifications_;
  Storage storage_{context_};
  Decoders decoders_{context_};
  Lookahead lookahead_;
  Transport transport_;
  Management management_;
  // The errors, by QP, PSN and whether it was a response.
  std::map<std::tuple<Endpoint, std::uint32_t, bool>, std::uint8_t> discarded_;
  std::uint64_t damaged_ = 0;
  std::uint64_t copied_ = 0;
  std::uint64_t unknown_ = 0;
  std::uint64_t cut_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> make_decoder(Context& context) {
  return std::make_unique<InfinibandDecoder>(context);
}

}  // namespace ibscope::infiniband
