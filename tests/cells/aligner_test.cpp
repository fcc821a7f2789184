#include <algorithm>
#include <set>
#include <vector>

#include "cells/ib_bench.hpp"

namespace ibscope::testing {
namespace {

// One lane's bits, in the order of the wire.
struct Wire {
  void send(std::uint64_t value, int count) {
    for (int i = 0; i < count; ++i) bits.push_back((value >> i & 1) != 0);
  }
  void send_symbol(std::uint32_t symbol) {
    const std::uint16_t entry = line::kEncoding[positive][symbol];
    send(entry, kCodeBits);
    positive = entry >> kCodeBits != 0;
  }
  [[nodiscard]] std::uint64_t read(int at, int count) const {
    std::uint64_t value = 0;
    for (int i = 0; i < count; ++i) value |= std::uint64_t{bits.at(at + i)} << i;
    return value;
  }
  [[nodiscard]] bool has_comma_at(int at) const {
    return std::ranges::any_of(line::kEncoding, [&](const auto& codes) {
      return read(at, kCodeBits) == (codes[line::kControl | line::kCom] & kCodeMask);
    });
  }

  std::vector<bool> bits;
  bool positive = false;
};

// The rule at the head of ib_aligner.sv, tried bit by bit.
struct AlignerModel {
  // Says whether the word changes the offset.
  bool search(const Wire& wire, int word, bool locked) {
    std::set<int> commas;
    for (int bit = 0; bit < kWordBits; ++bit) {
      if (wire.has_comma_at(word * kWordBits + bit)) commas.insert(bit % kCodeBits);
    }
    if (commas.empty()) return false;
    const bool seen_before =
        std::ranges::any_of(commas, [this](int at) { return candidates.contains(at); });
    const bool moves = !commas.contains(offset) && (!locked || seen_before);
    if (moves) offset = *commas.begin();
    candidates = commas.contains(offset) ? std::set<int>{} : commas;
    return moves;
  }

  int offset = 0;
  std::set<int> candidates;
};

// Valid codes with commas among them, and now and then a slip of some bits or a burst of noise.
Wire slipping_wire(Random& random, int words) {
  Wire wire;
  while (std::ssize(wire.bits) < words * kWordBits) {
    if (random.chance(0.02)) wire.send(random.bits(), static_cast<int>(random.between(1, 64)));
    wire.send_symbol(random.chance(0.1) ? line::kControl | line::kCom : random.bits() & 0xFF);
  }
  return wire;
}

TEST(Aligner, FollowsItsModelThroughSlipsNoiseAndGapsInTheSignal) {
  constexpr int kWords = 400;
  std::set<int> offsets;
  for (int seed = 0; seed < 6; ++seed) {
    IbBench bench(seed);
    const Wire wire = slipping_wire(bench.random, kWords);
    Wire signal;  // A bit for every ten of `wire`
    AlignerModel model;
    bool moved = false;
    for (int step = 0; step < kWords; ++step) {
      signal.send(bench.random.chance(0.1) ? bench.random.bits() : ~0ULL, kWordSymbols);
      bench->word_i[0] = signal.read(step * kWordSymbols, kWordSymbols) << kWordBits |
                         wire.read(step * kWordBits, kWordBits);
      bench->locked_i = bench.random.chance(0.8);
      bench.step();

      if (const int word = step - 3; word >= 0) {
        std::uint64_t present = signal.read(word * kWordSymbols, kWordSymbols);
        if (model.offset != 0) present &= signal.read(word * kWordSymbols + 1, kWordSymbols);
        ASSERT_EQ(bench->aligned_o,
                  present << kWordBits | wire.read(word * kWordBits + model.offset, kWordBits))
            << "word " << word;
        ASSERT_EQ(bench->moved_o, moved) << "word " << word;
      }
      if (step >= 2) moved = model.search(wire, step - 2, bench->locked_i != 0);
      offsets.insert(model.offset);

      if (step == kWords / 2) {
        bench->step_i = 0;
        bench.reset(1);
        model = {};
      }
    }
  }
  EXPECT_EQ(std::ssize(offsets), kCodeBits) << "the stimulus missed an offset";
}

}  // namespace
}  // namespace ibscope::testing
