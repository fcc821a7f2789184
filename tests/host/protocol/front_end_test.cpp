#include "ibscope/protocol/front_end.hpp"

#include <gtest/gtest.h>

#include "ibscope/error.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

TEST(FrontEnds, TwoWithOneNumberOrLinkTypeAreRefused) {
  const auto refusal = [](int number, std::uint32_t link_type) {
    const protocol::FrontEnd a{.name = "a", .protocol = hw::Protocol{2}, .link_type = 148};
    const protocol::FrontEnd b{
        .name = "b", .protocol = static_cast<hw::Protocol>(number), .link_type = link_type};
    return message_of<InputError>([&] { protocol::require_distinct(std::array{&a, &b}); });
  };
  EXPECT_EQ(refusal(2, 149), "the front ends a and b have the same protocol number");
  EXPECT_EQ(refusal(3, 148), "the front ends a and b have the same link type");
  EXPECT_EQ(refusal(3, 149), "(nothing was thrown)");
}

}  // namespace
}  // namespace ibscope::testing
