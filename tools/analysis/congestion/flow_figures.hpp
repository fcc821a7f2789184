#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "analysis/json.hpp"
#include "analysis/listener.hpp"

namespace ibscope::analysis {

// The traffic, marks and notifications of each flow, for `report congestion`.
class FlowFigures {
 public:
  void add(const Packet& packet, bool is_marked);
  void add(const Notification& notification);
  // It tells the senders' QPs.
  void add(const Connection& connection);

  // Those with the most marks come first. A flow of nothing but unmarked ACKs is left out.
  [[nodiscard]] Json json(double seconds) const;

 private:
  // The sender's QP is part of it only if the receiver's is unknown.
  using Key = std::pair<Endpoint, Endpoint>;

  struct Figures {
    std::uint8_t dir = 0;
    std::optional<std::uint32_t> src_qp;
    bool has_data = false;
    std::uint64_t packets = 0;
    std::uint64_t bytes = 0;
    std::uint64_t marks = 0;
    std::uint64_t cnps = 0;
    std::uint64_t becns = 0;
    std::optional<std::uint64_t> first_mark_frame;
    std::optional<std::uint64_t> first_cnp_frame;

    std::uint64_t delays = 0;
    double sum_of_delays_ns = 0;
    std::optional<std::uint64_t> least_delay_ns;
    std::optional<std::uint64_t> most_delay_ns;
    std::optional<std::uint64_t> slowest_frame;
  };

  Figures& figures_of(const Key& key, std::uint8_t dir);
  static Json json_of(const Key& key, const Figures& flow, double seconds);

  std::map<Key, Figures> flows_;
};

}  // namespace ibscope::analysis
