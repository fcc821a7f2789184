#include "analysis/analysis.hpp"

#include <fmt/format.h>

#include "analysis/credits.hpp"
#include "analysis/ipoib.hpp"
#include "analysis/json.hpp"
#include "analysis/management/management.hpp"
#include "analysis/scripts/decoders.hpp"
#include "analysis/storage/storage.hpp"
#include "analysis/transport/transport.hpp"
#include "analysis/upli/transactions.hpp"
#include "analysis/upli/upli_credits.hpp"
#include "ibscope/protocol/roce.hpp"
#include "ibscope/trace/subjects.hpp"

namespace ibscope::analysis {
namespace {

using protocol::Header;
using protocol::Subject;

constexpr Levels kAboveTransport =
    level_bit(Level::kTransport) | level_bit(Level::kSrp) | level_bit(Level::kScsi);

Rule rule_of(hw::Error error) {
  using enum hw::Error;
  if (error == kLength) return Rule::kLength;
  return error == kIcrc || error == kVcrc || error == kLpcrc ? Rule::kCrc : Rule::kSymbols;
}

class Pass {
 public:
  Pass(const Options& options, Listener& listener)
      : context_(options, listener),
        credits_(context_),
        storage_(context_),
        decoders_(context_),
        transport_(context_, [this](Row& row, Bytes data,
                                    const Message* message) { deliver(row, data, message); }),
        management_(context_, transport_.connections(),
                    [this](const Row& request, const Packet& answer, Connection& connection) {
                      storage_.handshake(request, answer, connection);
                    }) {}

  Outcome run(trace::Reader& reader) {
    bool started = false;
    try {
      trace::for_each_subject(reader, [&](const Subject& subject, const trace::Entry& entry) {
        if (!std::exchange(started, true)) take_assignments(reader);
        add(subject, entry);
        return !context_.options.goes_on || context_.options.goes_on();
      });
    } catch (const trace::DamagedFile& error) {
      if (!started) throw;
      context_.outcome.damage = error.what();
    }
    management_.finish();
    storage_.finish();
    transport_.finish();
    const Json summary = parse_object(reader.metadata().summary);
    upli_credits_.end_cycle();
    transactions_.finish(summary);
    sum_up(summary);
    return std::move(context_.outcome);
  }

 private:
  void take_assignments(const trace::Reader& reader) {
    try {
      context_.assignments.add_saved(reader.metadata().assignments);
    } catch (const InputError& error) {
      context_.notice(
          fmt::format("{}: its assignments are left out: {}", reader.file().name(), error.what()));
    }
  }

  void add(const Subject& subject, const trace::Entry& entry) {
    const Record& record = subject.record;
    if (subject.frame != 0) context_.frame = subject.frame;
    context_.now_ns = std::max(context_.now_ns, record.time_ns);
    context_.listener.entry(subject, entry);
    check_errors(subject);
    const bool link_went_down = record.kind == Kind::kLinkState && !record.link_state.up;
    if (record.kind == Kind::kGap || record.kind == Kind::kEnd || link_went_down) {
      context_.gaps += !link_went_down;
      transactions_.give_up();
      upli_credits_.forget();
      return lose(subject);
    }
    if (!record.is_packet() || record.carrier == Carrier::kOther) return;
    if (record.carrier == Carrier::kUpli) return add_upli(subject);
    if (record.errors != 0 && !context_.options.ignore_errors) {
      ++damaged_;
      return lose(subject);
    }
    credits_.add(subject);
    if (const auto packet = Packet::of(subject)) {
      if (packet->has(Header::kMad)) management_.add(*packet);
      if ((context_.options.levels & kAboveTransport) != 0) transport_.add(*packet);
    } else if (subject.layout.has(Header::kBth) &&
               protocol::read_field(subject.layout.from(Header::kBth), protocol::kBthOpcode) !=
                   protocol::kCnpOpcode) {
      ++unknown_;
      ++context_.losses;
    }
  }

  // A frame with an X or a Z counts too, since its receiver cannot tell.
  void add_upli(const Subject& subject) {
    context_.outcome.has_upli = true;
    upli_credits_.add(subject);
    if ((context_.options.levels & kAboveTransport) != 0) transactions_.add(subject);
  }

  void lose(const Subject& subject) {
    ++context_.losses;
    credits_.forget(subject);
  }

  void check_errors(const Subject& subject) {
    const Record& record = subject.record;
    if (record.carrier == Carrier::kUpli) {
      context_.count(Rule::kSymbols);
      if (record.errors != 0) {
        context_.listener.finding(
            {Rule::kSymbols, context_.frame, record.time_ns, "a signal is X or Z", true});
      }
      return;
    }
    if (record.is_packet() && record.carrier != Carrier::kOther) {
      for (const Rule rule : {Rule::kCrc, Rule::kSymbols, Rule::kLength}) context_.count(rule);
    }
    for (std::size_t bit = 0; record.errors >> bit != 0; ++bit) {
      if ((record.errors >> bit & 1) == 0) continue;
      context_.listener.finding({rule_of(static_cast<hw::Error>(bit)), context_.frame,
                                 record.time_ns,
                                 fmt::format("{} error{}", hw::kErrorNames[bit],
                                             record.is_packet() ? "" : " between packets"),
                                 true});
    }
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
    const std::uint64_t dropped = count_in(summary, "dropped");
    std::uint64_t link_packets_seen = 0;
    if (const auto seen = summary.find("seen"); seen != summary.end()) {
      for (const Json& direction : *seen) link_packets_seen += count_in(direction, "link_packets");
    }
    outcome.lacks_data_packets =
        count_in(summary, "unselected_packets") != 0 ||
        (dropped != 0 && dropped + count_in(summary, "link_packets") != link_packets_seen);
    outcome.lacks_any_packets = outcome.lacks_data_packets || dropped != 0 ||
                                count_in(summary, "unselected_link_packets") != 0;
    const auto from_reset = summary.find("from_reset");
    outcome.lacks_reset = outcome.has_upli && (from_reset == summary.end() || *from_reset != true ||
                                               count_in(summary, "overwritten") != 0);
    if (outcome.lacks_data_packets)
      context_.notice("a filter left packets out of this trace, so messages may seem incomplete");
    if (damaged_ != 0)
      context_.notice(
          fmt::format("{} packets with errors are in no message, since a receiver discards them; "
                      "--ignore-errors takes them in",
                      damaged_));
    if (unknown_ != 0)
      context_.notice(fmt::format(
          "{} packets are in no message: their opcode is unknown, or their headers are cut short",
          unknown_));
  }

  Context context_;
  Credits credits_;
  Storage storage_;
  Decoders decoders_;
  Transport transport_;
  Management management_;
  Transactions transactions_{context_};
  UpliCredits upli_credits_{context_};
  std::uint64_t damaged_ = 0;
  std::uint64_t unknown_ = 0;
};

}  // namespace

Outcome analyse(trace::Reader& reader, const Options& options, Listener& listener) {
  return Pass(options, listener).run(reader);
}

}  // namespace ibscope::analysis
