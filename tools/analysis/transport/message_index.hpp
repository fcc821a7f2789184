#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "analysis/psn.hpp"

namespace ibscope::analysis {

struct Message;

// A flow's messages by their first PSN. Nearly all are added at the end, are looked for near it,
// and leave at the front, which a sorted array does far faster than a tree.
class MessageIndex {
 public:
  struct Item {
    Psn first_psn;
    Message* message;
  };

  // There must be none with that PSN.
  void insert(Psn first_psn, Message& message);
  // There must be one.
  void erase(Psn first_psn);

  // In rising order. It lasts until the next change.
  [[nodiscard]] std::span<const Item> items() const { return std::span(items_).subspan(unused_); }
  // How many start at or before the PSN.
  [[nodiscard]] std::size_t count_up_to(Psn psn) const {
    const std::span all = items();
    return all.empty() || all.back().first_psn <= psn ? all.size() : search(psn);
  }

 private:
  [[nodiscard]] std::size_t search(Psn psn) const;

  std::vector<Item> items_;
  std::size_t unused_ = 0;  // At the front
};

}  // namespace ibscope::analysis
