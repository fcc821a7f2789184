#include "analysis/analysis.hpp"

#include <fmt/format.h>

#include "analysis/copies.hpp"
#include "analysis/credits.hpp"
#include "analysis/frame_rules.hpp"
#include "analysis/ipoib.hpp"
#include "analysis/json.hpp"
#include "analysis/management/management.hpp"
#include "analysis/pairing/lookahead.hpp"
#include "analysis/routed_hosts.hpp"
#include "analysis/scripts/decoders.hpp"
#include "analysis/storage/storage.hpp"
#include "analysis/transport/transport.hpp"
#include "analysis/ualink/transactions.hpp"
#include "analysis/ualink/upli_credits.hpp"
#include "ibscope/trace/subjects.hpp"

namespace ibscope::analysis {
namespace {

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

class Pass {
 public:
  Pass(const Options& options, Listener& listener)
      : context_(options, listener),
        lookahead_(context_, copies_,
                   [this](const Packet& packet, const Progress& at,
                          const std::shared_ptr<Run>& run) { decode(packet, at, run); }),
        transport_(
            context_, lookahead_.runs(),
            [this](Row& row, Bytes data, const Message* message) { deliver(row, data, message); }),
        management_(context_, transport_.connections(),
                    [this](const Row& request, const Packet& answer, Connection& connection) {
                      storage_.handshake(request, answer, connection);
                    }) {}

  Outcome run(trace::Reader& reader) {
    bool started = false;
    try {
      trace::for_each_subject(reader, [&](const Subject& subject, const trace::Entry& entry) {
        if (!std::exchange(started, true)) start(reader, subject);
        add(subject, entry);
        return !context_.options.goes_on || context_.options.goes_on();
      });
    } catch (const trace::DamagedFile& error) {
      if (!started) throw;
      context_.outcome.damage = error.what();
    }
    context_.outcome.omissions = omissions_of(reader.metadata());
    lookahead_.flush(now_);
    context_.go_to(now_);
    management_.finish();
    storage_.finish();
    transport_.finish();
    const Json summary = parse_object(reader.metadata().summary);
    upli_credits_.end_cycle();
    transactions_.finish(summary);
    context_.finish();
    sum_up(summary);
    return std::move(context_.outcome);
  }

 private:
  void start(const trace::Reader& reader, const Subject& first) {
    now_.loss_ns = now_.now_ns = first.record.time_ns;
    context_.outcome.omissions = omissions_of(reader.metadata());
    const Json settings = parse_object(reader.metadata().settings);
    is_recording_ = settings.contains("device");
    transactions_.begin(settings);
    try {
      context_.assignments.add_saved(reader.metadata().assignments);
    } catch (const InputError& error) {
      context_.notice(
          fmt::format("{}: its assignments are left out: {}", reader.file().name(), error.what()));
    }
  }

  void add(const Subject& subject, const trace::Entry& entry) {
    const Record& record = subject.record;
    if (subject.frame != 0) now_.frame = subject.frame;
    now_.now_ns = std::max(now_.now_ns, record.time_ns);
    context_.go_to(now_);
    context_.listener.entry(subject, entry);
    check_frame(context_, subject, entry, is_recording_);
    const bool link_went_down = record.kind == Kind::kLinkState && !record.link_state.up;
    if (record.kind == Kind::kGap || record.kind == Kind::kEnd || link_went_down) {
      if (!link_went_down) miss();
      transactions_.give_up();
      upli_credits_.forget();
      return lose(subject);
    }
    if (!record.is_packet()) return;
    ++(record.carrier == Carrier::kOther ? context_.outcome.foreign : context_.outcome.understood);
    if (record.carrier == Carrier::kOther) return;
    if (record.carrier == Carrier::kUpli) return add_upli(subject);
    if (record.errors != 0 && !context_.options.ignore_errors) {
      ++damaged_;
      return lose(subject);
    }
    const std::optional<Packet> packet = packet_of(subject);
    // A copy takes no credit, and copies of link packets would give stale limits.
    packet && (packet->is_copy || packet->may_be_copy) ? credits_.forget(subject)
                                                       : credits_.add(subject);
    if (packet && !is_cut_mad(*packet)) {
      add(*packet);
    } else if (packet || is_cut_before_its_qp(subject)) {
      ++cut_;
      miss();
      return note_loss();
    }
    context_.gap_times.add_packet(record.dir, now_);
  }

  std::optional<Packet> packet_of(const Subject& subject) {
    std::optional<Packet> packet = Packet::of(subject);
    if (!packet) return packet;
    routed_hosts_.resolve(*packet);
    // Our tap shows no packet twice. But UC never retries, so there a repeat is a replayed copy.
    if (!is_recording_ || packet->role.service == Service::kUc) copies_.mark(*packet);
    return packet;
  }

  void add(const Packet& packet) {
    unknown_ += packet.role.operation == Operation::kUnknown;
    if (lookahead_.runs().size() >= kMostQps) start_anew();
    lookahead_.add(packet, now_);
  }

  void decode(const Packet& packet, const Progress& at, const std::shared_ptr<Run>& run) {
    context_.go_to(at);
    if (packet.is_copy) {
      ++copied_;
      context_.copy_delay_ns = copies_.delay_ns();
    }
    context_.listener.packet(packet);
    if (packet.has(Header::kMad) && !packet.is_copy) management_.add(packet);
    if ((context_.options.levels & kTransportLevels) != 0) transport_.add(packet, run);
  }

  // What is under way then is as good as lost in a gap.
  void start_anew() {
    context_.notice(
        fmt::format("more than {} QPs are in use: each time, connections were found anew, and "
                    "messages under way then are incomplete",
                    kMostQps));
    lookahead_.flush(now_);
    miss();
    note_loss();
    context_.go_to(now_);
    transport_.finish();
    lookahead_.runs().clear();
  }

  // A frame with an X or a Z counts too, since its receiver cannot tell.
  void add_upli(const Subject& subject) {
    context_.outcome.has_upli = true;
    upli_credits_.add(subject);
    if ((context_.options.levels & kTransportLevels) != 0) transactions_.add(subject);
  }

  void miss() {
    ++now_.gaps;
    context_.gap_times.add_gap();
    context_.go_to(now_);
  }

  void note_loss() {
    ++now_.losses;
    now_.loss_ns = now_.now_ns;
  }

  void lose(const Subject& subject) {
    note_loss();
    credits_.forget(subject);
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

  void sum_up(const Json& summary) {
    Outcome& outcome = context_.outcome;
    const auto from_reset = summary.find("from_reset");
    outcome.lacks_reset = outcome.has_upli && (from_reset == summary.end() || *from_reset != true ||
                                               count_in(summary, "overwritten") != 0);
    if (const std::string& why = outcome.omissions.data_packets; !why.empty())
      context_.notice(why + ", so messages may seem incomplete");
    if (const std::string& why = outcome.omissions.order; !why.empty())
      context_.notice(why + ", so there are no latencies, and messages may seem incomplete");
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

  Context context_;
  Progress now_;  // The context's lags behind while packets are held back
  bool is_recording_ = false;
  RoutedHosts routed_hosts_{context_.assignments};
  Copies copies_;
  Credits credits_{context_};
  Storage storage_{context_};
  Decoders decoders_{context_};
  Lookahead lookahead_;
  Transport transport_;
  Management management_;
  Transactions transactions_{context_};
  UpliCredits upli_credits_{context_};
  std::uint64_t damaged_ = 0;
  std::uint64_t copied_ = 0;
  std::uint64_t unknown_ = 0;
  std::uint64_t cut_ = 0;
};

}  // namespace

Outcome analyse(trace::Reader& reader, const Options& options, Listener& listener) {
  return Pass(options, listener).run(reader);
}

void require_understood_frames(const Outcome& outcome, const trace::Reader& reader) {
  if (outcome.foreign != 0 && outcome.understood == 0)
    throw InputError(fmt::format("{}: none of its {} frames is InfiniBand, RoCE or UALink",
                                 reader.file().name(), outcome.foreign));
}

}  // namespace ibscope::analysis
