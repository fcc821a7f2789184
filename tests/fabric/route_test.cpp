#include "fabric/route.hpp"

#include <gmock/gmock.h>

#include "fabric/plans.hpp"
#include "ibscope/error.hpp"

namespace ibscope::fabric {
namespace {

// A ring of three switches, with the hosts `from` and `other` at the first and `to` at the second.
class Routes : public ::testing::Test {
 protected:
  void SetUp() override { add_shortest_routes(plan_.fabric); }

  Node& node_of(const std::string& system) {
    return plan_.fabric.nodes[plan_.port_named(system + "/P1").node];
  }
  std::uint32_t lid_of(const std::string& system) { return node_of(system).lid(1).value(); }

  void send_on(const std::string& system, std::uint8_t port) {
    node_of(system).forwarding.at(0).at(lid_of("to")) = port;
  }

  // The ports that a packet leaves, and then why it does not arrive.
  std::string route_to(const std::string& system) {
    const Route route = find_route(plan_.fabric, lid_of("from"), lid_of(system));
    std::string text;
    for (const auto& hop : route.hops) text += plan_.name_of(hop.first) + ", ";
    return text + (route.failure.empty() ? "arrives" : route.failure);
  }

  Plan plan_ = plan_from(R"(
    MTS2400 a
      P1 -> Cougar from P1
      P2 -> Cougar other P1
      P8 -> MTS2400 b P9
    MTS2400 b
      P1 -> Cougar to P1
      P8 -> MTS2400 c P9
    MTS2400 c
      P8 -> MTS2400 a P9)");
};

TEST_F(Routes, TheShortestIsTaken) {
  EXPECT_EQ(route_to("from"), "arrives");
  EXPECT_EQ(route_to("other"), "from P1, a P2, arrives");
  EXPECT_EQ(route_to("to"), "from P1, a P8, b P1, arrives");
  EXPECT_EQ(route_to("c"), "from P1, a P9, arrives");
  EXPECT_THROW(find_route(plan_.fabric, lid_of("from"), 999), InputError);
}

TEST_F(Routes, FollowTheTablesAndSayWhereTheyFail) {
  const std::pair<std::uint8_t, const char*> cases[] = {
      {9, "from P1, a P9, c P9, b P1, arrives"},
      {2, "from P1, a P2, other/U1 gets the packet at a port that does not have that LID"},
      {3, "from P1, a/U1 sends it to port 3, which is down"},
      {255, "from P1, a/U1 has no route to LID"},
  };
  for (const auto& [port, text] : cases) {
    send_on("a", port);
    EXPECT_THAT(route_to("to"), ::testing::StartsWith(text));
  }
  send_on("a", 8);
  send_on("b", 9);
  EXPECT_EQ(route_to("to"),
            "from P1, a P8, b P9, a/U1 gets the packet again: the tables make a loop");
  node_of("a").forwarding.clear();
  EXPECT_THAT(route_to("to"), ::testing::EndsWith("that the source does not show"));
}

}  // namespace
}  // namespace ibscope::fabric
