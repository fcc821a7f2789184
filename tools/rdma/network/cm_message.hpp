#pragma once

#include <string>
#include <string_view>

#include "ibscope/protocol/attributes.hpp"
#include "rdma/network/wire.hpp"

namespace ibscope::sim::network {

// The packet of a CM message. Fields are named as in a filter, without "cm.".
class CmMessage {
 public:
  static constexpr std::uint32_t kQp = 1;

  static bool is_one(const Arrival& packet);
  explicit CmMessage(Wire packet) : packet_(std::move(packet)) {}
  // Every message starts with its sender's ID. All but a REQ go on with the other side's.
  CmMessage(protocol::mad::Cm type, std::uint16_t from, std::uint16_t to, std::uint64_t transaction,
            std::uint32_t own_id, std::uint32_t other_id);

  CmMessage& set(std::string_view field, protocol::Value value);
  CmMessage& set_text(std::string_view field, const std::string& text);
  [[nodiscard]] std::uint32_t get(std::string_view field) const;
  [[nodiscard]] std::string get_text(std::string_view field) const;
  [[nodiscard]] Arrival headers() const { return Arrival(packet_); }
  [[nodiscard]] std::uint32_t own_id() const { return word(0); }
  [[nodiscard]] std::uint32_t other_id() const { return word(1); }

  // With a PSN and the CRCs.
  [[nodiscard]] Wire seal(Psn psn) const;

 private:
  [[nodiscard]] std::uint32_t word(std::size_t index) const;
  // The first bit in the packet, and the number of bits.
  [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> place_of(std::string_view field) const;

  Wire packet_;
};

}  // namespace ibscope::sim::network
