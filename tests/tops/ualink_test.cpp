#include <Vupli_bus_engine.h>
#include <Vupli_front_end.h>

#include "random.hpp"
#include "tops/whole_top.hpp"
#include "ualink/bench/rtl.hpp"

namespace ibscope::testing {
namespace {

struct UpliPins {
  using Top = Vupli_bus_engine;
  using Rtl = Vupli_front_end;

  static void copy_inputs(Top& top, const Rtl& rtl) {
    top.upli_wires_i = rtl.upli_wires_i;
    top.upli_known_i = rtl.upli_known_i;
    top.upli_unknown_i = rtl.upli_unknown_i;
    top.upli_cycle_i = rtl.upli_cycle_i;
  }
  static void compare_outputs(const Top& top, const Rtl& rtl) {
    compare_output("upli_hold_o", top.upli_hold_o, rtl.upli_hold_o);
  }
};

// Every wire is random, so a cycle has about ten beats and credit returns.
class RandomCycles final : public sim::CycleSource {
 public:
  explicit RandomCycles(std::uint64_t count) : count_(count) { cycle_.known.set(); }

  const sim::Cycle* next() override {
    if (++cycle_.number > count_) return nullptr;
    cycle_.time_ns += random_.between(1, 20);
    for (std::uint32_t& word : cycle_.wires) word = static_cast<std::uint32_t>(random_.bits());
    // Verilator wants the bits above a port's width to be 0.
    cycle_.wires.back() >>= 32 * cycle_.wires.size() - upli::kWireBits;
    return &cycle_;
  }

 private:
  std::uint64_t count_;
  Random random_{1};
  sim::Cycle cycle_;
};

Capture record_cycles(std::uint64_t count, bool waits) {
  const auto open = [count] { return std::make_unique<RandomCycles>(count); };
  return record_on_a_busy_board(beside_whole_top<UpliPins>(ualink::rtl({open, waits})), {});
}

TEST(WholeTop, UalinkWithASourceThatWaits) {
  const Capture capture = record_cycles(100, true);
  EXPECT_GT(capture.packets().size(), 500U);
  EXPECT_EQ(capture.lost(), 0U);
  EXPECT_TRUE(capture.trigger());
}

TEST(WholeTop, UalinkOverloaded) {
  const Capture capture = record_cycles(900, false);
  EXPECT_GT(capture.packets().size(), 1000U);
  EXPECT_GT(capture.lost(), 0U);
  EXPECT_TRUE(capture.trigger());
}

}  // namespace
}  // namespace ibscope::testing
