#pragma once

#include <array>
#include <unordered_map>

#include "analysis/packet.hpp"
#include "analysis/psn.hpp"
#include "analysis/transport/flow_key.hpp"

namespace ibscope::analysis {

// Where a packet's PSN lies among those that went to its QP before.
class PsnOrder {
 public:
  enum class Place : std::uint8_t { kInOrder, kSentAgain, kOutOfOrder };
  static constexpr std::array<std::string_view, 3> kPlaceNames{"", "sent again", "out of order"};

  // `gaps` counts the capture's gaps before the packet. What one hides was not skipped.
  Place add(const Packet& packet, std::uint64_t gaps);

 private:
  struct Flow {
    Psn next = 0;
    Psn skipped_from = 0;  // The latest PSNs that were passed over, and have not come since
    Psn skipped_to = 0;
    bool may_skip = true;
    std::uint64_t gaps = 0;
  };

  struct Key {
    struct Hash {
      std::size_t operator()(const Key& key) const {
        return FlowKey::Hash()(key.flow) * 2 + key.is_response;
      }
    };

    bool operator==(const Key&) const = default;

    FlowKey flow;  // Its service does not count
    std::uint8_t card = 0;
    bool is_response = false;
  };

  using Flows = std::unordered_map<Key, Flow, Key::Hash>;

  Flow& flow_of(const Packet& packet);

  Flows flows_;
  std::array<Flows::value_type*, 256> recent_{};  // By the QP's low bits, to spare most searches
};

}  // namespace ibscope::analysis
