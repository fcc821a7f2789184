#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ibscope/hw.hpp"
#include "ibscope/trigger/variable.hpp"

namespace ibscope::trigger {

// The row that a key may take in each bank of a table that is made for so many keys.
std::array<std::uint32_t, hw::kKeyWays> rows_of(std::uint64_t key, std::uint32_t keys);

// The entries of one variable of a running trigger. An entry holds a count, a remembered value, or
// the time at which a timer started.
class Entries {
 public:
  struct Stored {
    std::uint64_t key;
    Value value;
    std::size_t slot;
  };

  // With a number of keys, it has room for exactly those entries that the hardware has room for.
  // Without, it never loses one.
  Entries(const Variable& variable, std::optional<std::uint32_t> keys);
  Entries(const Entries&) = delete;
  Entries(Entries&&) = default;

  // Null if there is none. A counter without a key always exists.
  [[nodiscard]] const Value* find(std::uint64_t key) const {
    return is_keyed_ ? find_keyed(key) : only_ ? &only_->value : nullptr;
  }
  // The one that was stored longest ago. Null if there is none.
  [[nodiscard]] const Stored* oldest() const;
  [[nodiscard]] std::size_t size() const { return is_keyed_ ? by_key_.size() : only_.has_value(); }
  // Whether an entry was lost since the last wipe. Any missing entry may then be that one.
  [[nodiscard]] bool is_lossy() const { return is_lossy_; }

  // False if it finds no room, and so is lost.
  bool store(std::uint64_t key, Value value);
  void forget(std::uint64_t key);
  void wipe();

 private:
  [[nodiscard]] const Value* find_keyed(std::uint64_t key) const;
  std::optional<std::size_t> take_slot(std::uint64_t key);

  bool is_keyed_;
  std::optional<Stored> initial_;  // Without a key: what a wipe leaves
  std::optional<Stored> only_;
  std::optional<std::uint32_t> keys_;
  std::list<Stored> by_age_;
  std::unordered_map<std::uint64_t, std::list<Stored>::iterator> by_key_;
  std::vector<bool> occupied_;
  bool is_lossy_ = false;
};

// What a running trigger has counted, timed and remembered, in the order of Program::variables.
using Memory = std::vector<Entries>;

}  // namespace ibscope::trigger
