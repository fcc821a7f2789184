#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/faults.hpp"
#include "analysis/json.hpp"
#include "analysis/link_rates.hpp"
#include "analysis/packet_text.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::analysis {

class Context;
struct ReportType;
struct Row;

// How much of the link a packet takes.
struct Extent {
  std::uint64_t bytes = 0;       // What counts as traffic
  std::uint64_t wire_bytes = 0;  // With all that the wire adds
};

// Turns one front end's packets into rows and findings, during one pass over a trace.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Before the first entry, with the settings of the recording. They are null for other captures.
  virtual void begin(const Json& /*settings*/) {}
  // Each packet of its front end.
  virtual void add(const protocol::Subject& subject, const trace::Entry& entry) = 0;
  // At a gap, at the end of a segment, and when a link goes down.
  virtual void interrupt(const protocol::Subject& /*event*/) {}
  virtual void finish(const Json& /*summary*/) {}
};

// What analysis knows about one protocol. A front end that has decoders or reports derives from
// this in tools/analysis/NAME/descriptor.cpp, as `ibscope::NAME::analysis_descriptor()`. Any other
// gets the class as it is, which shows a packet by its opcode and its fields.
class FrontEnd {
 public:
  explicit FrontEnd(hw::Protocol protocol) : host(protocol::front_end(protocol)) {}
  virtual ~FrontEnd() = default;

  // Null if it has no rows and no rules.
  [[nodiscard]] virtual std::unique_ptr<Decoder> make_decoder(Context& context) const;
  // Those that only this protocol has.
  [[nodiscard]] virtual std::span<const ReportType> reports() const;

  // The packet's opcode, or what else it is.
  [[nodiscard]] virtual std::string_view packet_name(const protocol::Subject& subject) const;
  // For the fields row.summary, row.decoded, row.src and row.dst. Empty if it has no such text.
  [[nodiscard]] virtual std::string packet_text(protocol::RowField field,
                                                const PacketFields& packet) const;
  // The fields that `decode --json` gives for a packet, and those that it gives for a row.
  [[nodiscard]] virtual std::vector<std::string_view> packet_fields() const;
  [[nodiscard]] virtual std::vector<std::string_view> row_fields() const { return {}; }

  // The capture may have kept `crc_bytes` of the link's CRC at the packet's end.
  [[nodiscard]] virtual Extent extent(const protocol::Subject& subject,
                                      std::uint32_t crc_bytes) const;
  // Whether it is the link's own, as a link packet or a pause frame is.
  [[nodiscard]] virtual bool is_flow_control(const protocol::Subject& subject) const {
    return subject.record.kind == Kind::kLinkPacket;
  }
  // For --rate.
  [[nodiscard]] virtual std::vector<NamedRate> named_rates() const { return {}; }
  // Whether the headers before the transport's have a congestion mark.
  [[nodiscard]] virtual bool has_network_mark(const protocol::Subject& /*subject*/) const {
    return false;
  }

  // What an error flag on a packet means, where the flag's name does not say.
  [[nodiscard]] virtual std::string_view error_text(std::uint8_t /*errors*/) const { return {}; }
  // The same for one flag of one record, with what is wrong in its bytes. Empty to leave it to
  // that.
  [[nodiscard]] virtual Fault explain(const protocol::Subject& /*subject*/,
                                      hw::Error /*error*/) const {
    return {};
  }
  // Whether a packet that arrived intact reports a failure, as a bad status does.
  [[nodiscard]] virtual bool is_unsuccessful(const Record& /*packet*/) const { return false; }
  [[nodiscard]] virtual bool has_failed(const Row& /*row*/) const { return false; }
  // The kind under which `report errors` lists the row for its status. Empty if it does not.
  [[nodiscard]] virtual std::string_view error_kind(const Row& /*row*/) const { return {}; }
  // What the recording's summary says that the tap could not see.
  [[nodiscard]] virtual Omitted omitted_by_tap(const Json& /*summary*/) const { return 0; }

  const protocol::FrontEnd& host;
};

// Those that have a descriptor for analysis.
std::span<const FrontEnd* const> front_ends();
// For any protocol that the host library knows.
const FrontEnd& front_end(hw::Protocol protocol);

inline bool is_unsuccessful_beat(const Record& record) {
  return record.kind == Kind::kDataPacket && front_end(record.protocol).is_unsuccessful(record);
}

}  // namespace ibscope::analysis
