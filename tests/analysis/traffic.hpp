#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"
#include "ibscope/protocol/builder.hpp"
#include "support/records.hpp"
#include "support/scratch.hpp"

// Short traces, written as lists of steps. LID 1 sends requests in direction 0 to the QP 0x22 of
// LID 2, which answers to the QP 0x11.
namespace ibscope::testing {

inline constexpr std::uint8_t kRnrSyndrome = 0x21;
inline constexpr std::uint8_t kNakSyndrome = 0x60;

// A packet, or a pause if it has no bytes. A microsecond follows each packet.
using Step = Packet;
using Steps = std::vector<Step>;

inline Step pause_us(std::uint64_t us) { return {.time_ns = 1000 * us}; }

// `value` is the length in its RETH or the syndrome in its AETH.
inline Step transport(std::uint8_t dir, std::uint8_t opcode, std::uint32_t psn, std::size_t bytes,
                      std::uint32_t value) {
  using namespace protocol;
  auto packet = PacketBuilder::transport(opcode, bytes);
  packet.set(kLrhSlid, 1 + dir).set(kLrhDlid, 2 - dir).set(kBthDestqp, dir == 0 ? 0x22 : 0x11);
  packet.set(kBthPsn, psn).set(kBthA, dir == 0).set(kRethDmalen, value).set(kAethSyndrome, value);
  return {.dir = dir, .bytes = packet.seal()};
}

inline Step request(std::uint8_t opcode, std::uint32_t psn, std::size_t bytes = 0) {
  return transport(0, opcode, psn, bytes, 0);
}
inline Step send(std::uint32_t psn, std::size_t bytes = 0) {
  return request(protocol::kRcSendOnly, psn, bytes);
}
inline Step read_request(std::uint32_t psn, std::uint32_t bytes) {
  return transport(0, protocol::kRcRdmaReadRequest, psn, 0, bytes);
}
inline Step response(std::uint8_t opcode, std::uint32_t psn, std::size_t bytes) {
  return transport(1, opcode, psn, bytes, 0);
}
inline Step ack(std::uint32_t psn, std::uint8_t syndrome = 0) {
  return transport(1, protocol::kRcAcknowledge, psn, 0, syndrome);
}
// It says how many blocks its own direction has sent, and how far the other one may go.
inline Step flow_control(std::uint8_t dir, std::uint32_t sent, std::uint32_t limit) {
  using namespace protocol;
  auto bytes = PacketBuilder::link().set(kLinkFctbs, sent).set(kLinkFccl, limit).seal();
  return {.kind = Kind::kLinkPacket, .dir = dir, .bytes = std::move(bytes)};
}

// What one pass over the steps gives.
class Analysed final : analysis::Listener {
 public:
  using Watch = std::function<void(const protocol::Subject&, const trace::Entry&)>;

  explicit Analysed(const Steps& steps, Watch watch = {}) : watch_(std::move(watch)) {
    Packets packets;
    std::uint64_t now_ns = 1'000'000'000;
    for (const Step& step : steps) {
      if (!step.bytes.empty()) packets.emplace_back(step).time_ns = now_ns;
      now_ns += step.bytes.empty() ? step.time_ns : 1000;
    }
    const Scratch scratch;
    save_packets(packets, scratch.path("trace"));
    trace::Reader reader(scratch.path("trace"));
    analyse(reader, {.levels = level_bit(analysis::Level::kTransport)}, *this);
  }

  std::vector<analysis::Row> messages;
  std::vector<std::string> findings;  // As in "psn_order in frame 4"
  std::vector<analysis::Credit> credits;

 private:
  void entry(const protocol::Subject& subject, const trace::Entry& entry) override {
    if (watch_) watch_(subject, entry);
  }
  void row(const analysis::Row& row) override { messages.push_back(row); }
  void finding(const analysis::Finding& finding) override {
    findings.push_back(
        fmt::format("{} in frame {}", name_in(analysis::kRuleNames, finding.rule), finding.frame));
  }
  void credit(const protocol::Subject& /*subject*/, const analysis::Credit& credit) override {
    credits.push_back(credit);
  }

  Watch watch_;
};

}  // namespace ibscope::testing
