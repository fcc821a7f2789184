#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "analysis/assignments.hpp"
#include "analysis/congestion/signs.hpp"
#include "analysis/row.hpp"
#include "ibscope/trace/reader.hpp"

// What a pass over a trace gives.
namespace ibscope::analysis {

enum class Rule : std::uint8_t {
  kCrc,
  kSymbols,
  kLength,
  kOpcodeOrder,
  kPsnOrder,
  kCreditOverrun,
  kUnanswered,
  kTagReuse,
  kPauseIgnored,
  kCnpMissing
};
inline constexpr std::array<std::string_view, 10> kRuleNames{
    "crc",        "symbols",   "length",        "opcode_order", "psn_order", "credit_overrun",
    "unanswered", "tag_reuse", "pause_ignored", "cnp_missing"};

struct Finding {
  Rule rule = Rule::kCrc;
  std::uint64_t frame = 0;  // Of what has no number, the frame before it
  std::uint64_t time_ns = 0;
  std::string message;
  bool is_error_flag = false;  // It repeats what the packet's own error flags say
};

struct Connection {
  enum class Origin : std::uint8_t { kUnpaired, kCm, kInferred, kGuessed, kUser };
  static constexpr std::array<std::string_view, 5> kOriginNames{"unpaired", "cm", "inferred",
                                                                "guessed", "user"};

  // With what it sent.
  struct End {
    Endpoint endpoint;
    std::uint64_t packets = 0;
    std::uint64_t bytes = 0;
    std::uint64_t messages = 0;
    std::uint64_t retries = 0;
    std::uint64_t naks = 0;
    std::uint64_t rnrs = 0;
  };

  std::uint64_t id = 0;  // The number of its first frame
  Service service = Service::kRc;
  Origin origin = Origin::kUnpaired;
  Protocol protocol = Protocol::kUnknown;
  const ScriptText* decoder = nullptr;
  std::uint32_t mtu = 0;  // As its packets show it; 0 if they have not
  std::uint32_t cm_mtu = 0;
  std::optional<std::uint64_t> service_id;
  // The frames of the CM's messages; 0 for those that were not seen.
  std::uint64_t req = 0, rep = 0, rtu = 0, rej = 0, dreq = 0;
  std::uint64_t last_frame = 0;
  std::array<End, 2> ends;  // The one that began comes first. Filled in when it is given out
};

// What the sender in one direction may still send on one virtual lane.
struct Credit {
  std::uint8_t dir = 0;
  std::uint8_t vl = 0;
  std::optional<std::int32_t> blocks;  // Below 0 after an overrun; nothing while it is not known
  std::uint32_t spent = 0;             // By this packet
  bool is_update = false;              // This packet gave the limit
  bool starved = false;                // Too few for the largest packet so far
};

class Listener {
 public:
  virtual ~Listener() = default;
  // Each entry, before what follows from it.
  virtual void entry(const protocol::Subject& /*subject*/, const trace::Entry& /*entry*/) {}
  // Each packet of a QP that its receiver would take, some time after its entry.
  virtual void packet(const Packet& /*packet*/) {}
  virtual void row(const Row& /*row*/) {}
  virtual void finding(const Finding& /*finding*/) {}
  virtual void connection(const Connection& /*connection*/) {}
  virtual void credit(const protocol::Subject& /*subject*/, const Credit& /*credit*/) {}
  // Only with CongestionOptions::pairs_marks, and some time after its entry.
  virtual void notification(const Notification& /*notification*/) {}
  // These two come in their order, but maybe some time after their entries. The second is for a gap
  // or the like, which hides how the running pauses ended.
  virtual void pause(const Pause& /*pause*/) {}
  virtual void pauses_unknown(std::uint64_t /*time_ns*/) {}
};

}  // namespace ibscope::analysis
