#include <algorithm>
#include <array>
#include <vector>

#include "cells/framer_model.hpp"
#include "cells/ib_bench.hpp"

namespace ibscope::testing {
namespace {

using LineSymbols = std::vector<LineSymbol>;

LineSymbol control(std::uint32_t symbol) { return {line::kControl | symbol}; }

// Sends symbols to the framer, and puts the gearbox's beats together into events.
struct FramerBench : IbBench {
  FramerBench(int seed, std::size_t link_lanes) : IbBench(seed), lanes(link_lanes) {
    (*this)->wide_i = lanes != 1;
    send(LineSymbols(8 * word_size(), {.present = false}));
    (*this)->recording_i = 1;
    words = 0;
  }

  [[nodiscard]] std::size_t word_size() const { return kWordSymbols * lanes; }

  // Fills the last word with idle.
  void send(LineSymbols stream) {
    stream.resize((stream.size() + word_size() - 1) / word_size() * word_size());
    for (std::size_t at = 0; at < stream.size(); at += word_size(), ++words) {
      while (random.chance(idle_share)) cycle(false);
      for (std::size_t i = 0; i < word_size(); ++i) {
        (*this)->codes_i[i % lanes][i / lanes] = stream[at + i].raw_code();
        (*this)->present_i[i % lanes][i / lanes] = stream[at + i].present;
      }
      cycle(true);
      // The word of three steps ago is leaving the framer.
      (*this)->time_ns_i = (words - 3) * kWordSymbols * line::kSdrSymbolNs;
    }
  }

  void drain() {
    send(LineSymbols(4 * word_size()));
    for (int cycles = 0; (*this)->busy_o != 0; cycle(false)) ASSERT_LT(++cycles, 10000);
  }

  void cycle(bool step) {
    Vib_cells& top = *operator->();
    top.step_i = step;
    top.ready_i = random.chance(ready_share);
    tick();
    if (top.valid_o == 0) return;
    if (top.first_o != 0) open = {.symbol_time = top.time_ns_o / line::kSdrSymbolNs};
    open.kind = static_cast<hw::Kind>(top.kind_o);
    open.errors = top.errors_o;
    open.codes.insert(open.codes.end(), std::begin(top.codes_o), std::end(top.codes_o));
    if (top.last_o == 0 || top.discard_o != 0) return;
    open.codes.resize(top.length_o);
    (open.kind == hw::Kind::kLinkState ? link_states : events).push_back(open);
  }

  const std::size_t lanes;
  double ready_share = 1;
  std::size_t words = 0;
  FramedEvent open;
  std::vector<FramedEvent> events;
  std::vector<FramedEvent> link_states;
};

// The parameter is the number of lanes.
class Framing : public ::testing::TestWithParam<std::size_t> {
 protected:
  void add_packet(Random& random, std::size_t bytes) {
    stream.push_back(control(random.chance(0.5) ? line::kSdp : line::kSlp));
    while (bytes-- != 0) stream.push_back({static_cast<std::uint32_t>(random.below(256))});
    stream.push_back(control(random.chance(0.9) ? line::kEgp : line::kEbp));
    while (stream.size() % lanes != 0) stream.push_back(control(line::kPad));
  }
  void add_times(std::size_t times, LineSymbol symbol = {}) {
    stream.insert(stream.end(), times * lanes, symbol);
  }

  // Packets, ordered sets and idle. Then each symbol is damaged with the given chance.
  void add_traffic(Random& random, std::size_t words, double damage) {
    while (stream.size() < words * kWordSymbols * lanes) {
      add_times(random.below(3));
      if (random.chance(0.7)) {
        add_packet(random, random.below(40));
        continue;
      }
      add_times(1, control(line::kCom));
      const std::array fillers{control(line::kSkp), LineSymbol{line::kTs1Id},
                               LineSymbol{line::kTs2Id}};
      add_times(random.between(1, 5), random.pick(fillers));
    }
    constexpr std::array kControls{line::kSdp, line::kSlp, line::kEgp,
                                   line::kEbp, line::kCom, line::kSkp};
    for (LineSymbol& symbol : stream) {
      if (random.chance(damage)) symbol = control(random.pick(kControls));
      if (random.chance(damage)) symbol = {};
      symbol.present = !random.chance(damage / 4);
      symbol.code_error = random.chance(damage / 4);
      symbol.disparity_error = random.chance(damage / 4);
    }
    add_times(8);
    stream.push_back(control(line::kEgp));
    while (stream.size() % lanes != 0) stream.emplace_back();
  }

  void expect_the_models_events(FramerBench& bench) {
    add_times(8);
    bench.send(stream);
    bench.drain();
    const std::vector<FramedEvent> expected = frame(stream, lanes);
    for (std::size_t i = 0; i < std::min(expected.size(), bench.events.size()); ++i)
      ASSERT_EQ(bench.events[i], expected[i]) << "event " << i;
    EXPECT_EQ(bench.events.size(), expected.size());
    EXPECT_EQ(bench.link_states.size(), 1U);
    stream.clear();
  }

  const std::size_t lanes = GetParam();
  LineSymbols stream;
};

TEST_P(Framing, FollowsItsModelWithAnyDamageIdlesAndBackPressure) {
  for (int seed = 0; seed < 18; ++seed) {
    FramerBench bench(seed, lanes);
    bench.ready_share = seed % 2 == 0 ? 1 : 0.3;
    add_traffic(bench.random, 400, std::array{0.0, 0.02, 0.2}[seed / 6]);
    expect_the_models_events(bench);
  }
}

TEST_P(Framing, CutsAPacketAtTheGreatestLengthInAnySlot) {
  for (int slot = 0; slot < kWordSymbols; ++slot) {
    FramerBench bench(slot, lanes);
    add_times(slot);
    for (const int excess : {-1, 0, 1 + slot})
      add_packet(bench.random, line::kLongestPacket + excess);
    expect_the_models_events(bench);
  }
}

TEST_P(Framing, APacketThatARunOrAResetStartsInIsLeftOut) {
  for (const bool reset : {false, true}) {
    FramerBench bench(1, lanes);
    stream = {control(line::kSdp)};
    add_times(40);
    bench.send(stream);
    bench->recording_i = 0;
    bench->rst_i = reset;
    for (int cycle = 0; cycle < 3; ++cycle) bench.cycle(false);
    bench->recording_i = 1;
    bench->rst_i = 0;

    stream.clear();
    add_times(40);
    add_packet(bench.random, 22);
    bench.send(stream);
    bench.drain();
    ASSERT_EQ(bench.events.size(), 1U);
    EXPECT_EQ(bench.events[0].codes, frame(stream, lanes).at(0).codes);
  }
}

TEST_P(Framing, AGapCountsAllThatAFullQueueLost) {
  for (int seed = 0; seed < 6; ++seed) {
    FramerBench bench(seed, lanes);
    bench.ready_share = 0.1;
    stream.clear();
    add_traffic(bench.random, 1500, 0);
    bench.send(stream);
    bench.drain();

    // A gap's body is a loss_t, one byte in the place of each code.
    const std::vector<FramedEvent> expected = frame(stream, lanes);
    std::size_t next = 0;
    for (const FramedEvent& event : bench.events) {
      if (event.kind != hw::Kind::kGap) {
        ASSERT_EQ(event, expected.at(next++));
        continue;
      }
      std::size_t loss = 0;
      for (int i = 0; i < 4; ++i) loss |= std::size_t{event.codes.at(i)} << 8 * i;
      next += loss % (1 << 20) + (loss >> 20);
    }
    EXPECT_EQ(next, expected.size());
    EXPECT_LT(bench.events.size(), expected.size()) << "nothing was lost";
  }
}

INSTANTIATE_TEST_SUITE_P(Lanes, Framing, ::testing::Values(1U, 4U),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace ibscope::testing
