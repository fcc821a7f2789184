#pragma once

#include <functional>
#include <span>

#include "ualink/pod/message.hpp"

namespace ibscope::sim::pod {

enum class Layer : std::uint8_t { kUpli, kTl, kDl, kPcs, kSwitch, kMemory };
inline constexpr std::array<std::string_view, 6> kLayerNames{"upli", "tl",     "dl",
                                                             "pcs",  "switch", "memory"};

// What a transaction passes, there and back.
inline constexpr auto kStages = [] {
  using enum Layer;
  return std::array{kUpli, kTl, kDl, kPcs, kSwitch, kDl, kPcs, kTl, kUpli, kMemory,
                    kUpli, kTl, kDl, kPcs, kSwitch, kDl, kPcs, kTl, kUpli};
}();

struct Transaction {
  // From the request's beat to the last beat of the response.
  [[nodiscard]] Picoseconds latency() const { return marks.back() - marks.front(); }
  [[nodiscard]] std::array<Picoseconds, kLayerNames.size()> by_layer() const {
    std::array<Picoseconds, kLayerNames.size()> times{};
    for (std::size_t i = 0; i < kStages.size(); ++i)
      times[static_cast<std::size_t>(kStages[i])] += marks[i + 1] - marks[i];
    return times;
  }

  std::uint8_t command = 0;
  std::uint32_t on_switch = 0;
  // When it began, and when each stage ended. The model notes them; nothing acts on them.
  std::uint32_t marked = 0;
  std::array<Picoseconds, kStages.size() + 1> marks{};
};

using Completion = std::function<void(const Transaction&, const Message& response)>;

}  // namespace ibscope::sim::pod
