#include "ibscope/trigger/memory.hpp"

#include <bit>

namespace ibscope::trigger {
namespace {

constexpr std::uint32_t kMasksPerWay = 16;

// As the constant key_hash_seed describes them.
constexpr auto kHashMasks = [] {
  std::array<std::uint64_t, std::size_t{hw::kKeyWays} * kMasksPerWay> masks{};
  std::uint64_t state = hw::kKeyHashSeed;
  for (std::uint64_t& mask : masks) {
    mask = state += 0x9E3779B97F4A7C15;
    mask = (mask ^ mask >> 30) * 0xBF58476D1CE4E5B9;
    mask = (mask ^ mask >> 27) * 0x94D049BB133111EB;
    mask ^= mask >> 31;
  }
  return masks;
}();

}  // namespace

std::array<std::uint32_t, hw::kKeyWays> rows_of(std::uint64_t key, std::uint32_t keys) {
  std::array<std::uint32_t, hw::kKeyWays> rows{};
  for (std::uint32_t way = 0; way < hw::kKeyWays; ++way) {
    for (std::uint32_t bit = 0; bit < kMasksPerWay && 2U << bit < keys; ++bit)
      rows[way] |= (std::popcount(key & kHashMasks[way * kMasksPerWay + bit]) & 1U) << bit;
  }
  return rows;
}

Entries::Entries(const Variable& variable, std::optional<std::uint32_t> keys)
    : is_keyed_(variable.is_keyed()),
      keys_(keys),
      occupied_(is_keyed_ ? keys.value_or(0) / 2 * hw::kKeyWays : 0) {
  if (variable.type == Variable::Type::kCounter && !is_keyed_) only_ = initial_ = Stored{};
}

const Value* Entries::find_keyed(std::uint64_t key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : &found->second->value;
}

const Entries::Stored* Entries::oldest() const {
  if (only_) return &*only_;
  return by_age_.empty() ? nullptr : &by_age_.front();
}

std::optional<std::size_t> Entries::take_slot(std::uint64_t key) {
  if (!keys_) return 0;
  const auto rows = rows_of(key, *keys_);
  for (std::size_t way = 0; way < rows.size(); ++way) {
    const std::size_t slot = way * (*keys_ / 2) + rows[way];
    if (occupied_[slot]) continue;
    occupied_[slot] = true;
    return slot;
  }
  return std::nullopt;
}

bool Entries::store(std::uint64_t key, Value value) {
  if (!is_keyed_) {
    only_ = {0, value, 0};
  } else if (const auto found = by_key_.find(key); found != by_key_.end()) {
    found->second->value = value;
    by_age_.splice(by_age_.end(), by_age_, found->second);
  } else if (const auto slot = take_slot(key)) {
    by_key_[key] = by_age_.insert(by_age_.end(), {key, value, *slot});
  } else {
    is_lossy_ = true;
    return false;
  }
  return true;
}

void Entries::forget(std::uint64_t key) {
  only_ = initial_;
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return;
  if (keys_) occupied_[found->second->slot] = false;
  by_age_.erase(found->second);
  by_key_.erase(found);
}

void Entries::wipe() {
  only_ = initial_;
  is_lossy_ = false;
  while (!by_age_.empty()) forget(by_age_.front().key);
}

}  // namespace ibscope::trigger
