#include "rdma/pattern.hpp"

#include <algorithm>
#include <cstring>

#include "ibscope/bytes.hpp"

namespace ibscope::rdma {
namespace {

std::uint64_t pattern_word(std::uint64_t seed, std::size_t offset) {
  constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
  const std::uint64_t mixed = ((seed + 1) * kOdd + offset) * kOdd;
  return (mixed ^ mixed >> 32) * kOdd ^ mixed >> 56;
}

}  // namespace

void fill_pattern(Memory memory, std::uint64_t seed) {
  for (std::size_t at = 0; at < memory.size(); at += sizeof seed) {
    const std::uint64_t word = pattern_word(seed, at);
    std::memcpy(&memory[at], &word, std::min(sizeof word, memory.size() - at));
  }
}

std::optional<std::size_t> find_difference(Memory memory, std::uint64_t seed) {
  for (std::size_t at = 0; at < memory.size(); at += sizeof seed) {
    const std::uint64_t word = pattern_word(seed, at);
    const Memory part = memory.subspan(at, std::min(sizeof word, memory.size() - at));
    if (part.size() == sizeof word && load_little<std::uint64_t>(part.data()) == word) continue;
    const auto differs = std::ranges::mismatch(part, bytes_of(word)).in1;
    if (differs != part.end()) return at + (differs - part.begin());
  }
  return std::nullopt;
}

}  // namespace ibscope::rdma
