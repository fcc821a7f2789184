#include "rdma/load.hpp"

#include <gmock/gmock.h>

#include "rdma/network/network.hpp"

namespace ibscope::rdma {
namespace {

class LoadCheck : public testing::TestWithParam<Operation> {};

TEST_P(LoadCheck, FindsOneWrongByte) {
  constexpr std::size_t kSpoilt = 1500;
  std::function<void()> while_waiting;
  Cluster alone(0, [&while_waiting] {
    if (while_waiting) while_waiting();
    return false;
  });
  sim::network::Network network(alone, {}, 1);
  Session session(network);
  const Load load{.operation = GetParam(), .size = 4096, .count = 10, .timeout_ns = 1'000'000};
  EXPECT_EQ(run_load(session, load).verified, 10U);

  while_waiting = [&session] {
    for (Object* const object : session.handles.all()) {
      if (auto* const area = dynamic_cast<Area*>(object)) area->memory[kSpoilt] = 0;
    }
  };
  EXPECT_THAT([&] { run_load(session, load); },
              testing::ThrowsMessage<Failure>(testing::HasSubstr("is wrong at byte 1500")));
}

INSTANTIATE_TEST_SUITE_P(Each, LoadCheck,
                         testing::Values(Operation::kSend, Operation::kWrite, Operation::kRead));

}  // namespace
}  // namespace ibscope::rdma
