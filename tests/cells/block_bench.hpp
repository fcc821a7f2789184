#pragma once

#include <gtest/gtest.h>
#include <verilated.h>

#include <memory>
#include <string>

#include "random.hpp"

namespace ibscope::testing {

// A Verilated top with the inputs clk_i and rst_i. Its flip-flops and inputs start with random
// values, so set the inputs that matter, and then call reset(). `bench->port` reaches a port.
// The running test fails if an assertion in the RTL does.
template <typename Top>
class BlockBench {
 public:
  explicit BlockBench(int seed) : random(seed), trace_(__FILE__, __LINE__, name_of(seed)) {
    constexpr int kRandomValues = 2;
    context_.randReset(kRandomValues);
    context_.randSeed(seed + 1);
    context_.threads(1);
    context_.assertOn(false);
    context_.fatalOnError(false);
    top_ = std::make_unique<Top>(&context_);
  }
  BlockBench(const BlockBench&) = delete;
  BlockBench& operator=(const BlockBench&) = delete;
  ~BlockBench() { EXPECT_FALSE(take_failed_assertion()) << "an assertion in the RTL failed"; }

  Top* operator->() { return top_.get(); }

  // One rising edge of a clock. Afterwards the outputs are those of the next cycle.
  void tick(CData& clock) {
    clock = 0;
    top_->eval();
    clock = 1;
    top_->eval();
  }
  void tick() { tick(top_->clk_i); }

  void reset(int cycles = 8) {
    top_->rst_i = 1;
    for (int i = 0; i < cycles; ++i) tick();
    top_->rst_i = 0;
    context_.assertOn(true);
  }

  // Whether an assertion has failed since the last call. It is for tests that break a rule.
  bool take_failed_assertion() {
    const bool failed = context_.gotError();
    context_.gotError(false);
    return failed;
  }

  Random random;

 private:
  static std::string name_of(int seed) { return "seed " + std::to_string(seed); }

  ::testing::ScopedTrace trace_;
  VerilatedContext context_;
  std::unique_ptr<Top> top_;
};

}  // namespace ibscope::testing
