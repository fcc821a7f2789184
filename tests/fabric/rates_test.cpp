#include "fabric/rates.hpp"

#include <gtest/gtest.h>

#include "fabric/plans.hpp"

namespace ibscope::fabric {
namespace {

TEST(Rate, IsReadInEachSpellingAndKeepsANameThatIsNew) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"4xQDR", "4xQDR"}, {"4Xqdr", "4xQDR"},   {"12x2.5G", "12xSDR"}, {"2x50", "2xHDR"},
      {"4xGDR", "4xGDR"}, {"16xHDR", "16xHDR"}, {"4x?", "4x?"},        {R"(?????)", "?x?"},
      {"QDR", "none"},    {"0x10", "none"},     {"4", "none"}};
  for (const auto& [word, text] : cases) {
    const auto rate = Rate::parse(word);
    EXPECT_EQ(rate ? rate->text() : "none", text) << word;
  }
  EXPECT_EQ(Rate::named("16x", "HDR").lanes(), 16U);
}

TEST(Rate, DiffersOnlyInWhatBothShow) {
  const Rate rate = Rate::named("4x", "GDR");
  EXPECT_FALSE(rate.differs_from(Rate::named("4x", "gdr")));
  EXPECT_FALSE(rate.differs_from(Rate::named("?x", "?")));
  EXPECT_TRUE(rate.differs_from(Rate::named("1x", "?")));
  EXPECT_TRUE(rate.differs_from(Rate::named("?x", "NDR")));
}

TEST(Rate, EachOneSurvivesPortInfoAndShowsAtAnEndThatIsSilent) {
  const Plan plan = plan_from("MTS2400 s\nP1 -> Cougar h P1");
  const End near = plan.port_named("s/P1");
  const End far = plan.port_named("h/P1");
  for (const Width& width : kWidths) {
    for (const Speed& speed : kSpeeds) {
      Fabric fabric = plan.fabric;
      fabric.at(near).info = fabric.at(far).info = {};
      const Rate rate{&width, &speed};
      set_rate(fabric, far, rate);
      EXPECT_EQ(rate_of(fabric, far).text(), rate.text());
      EXPECT_EQ(rate_of(fabric, near).text(), rate.text());
    }
  }
}

TEST(Rate, TheBestIsTheMostThatBothEndsSupport) {
  Plan plan = plan_from("Cougar a\nP1 -> Cougar b P1");
  const auto supporting = [&plan](const char* port, std::uint32_t widths, std::uint32_t speeds,
                                  std::uint32_t extended_speeds) {
    const End end = plan.port_named(port);
    plan.fabric.at(end).info = Attribute()
                                   .set(IB_PORT_LINK_WIDTH_SUPPORTED_F, widths)
                                   .set(IB_PORT_LINK_SPEED_SUPPORTED_F, speeds)
                                   .set(IB_PORT_LINK_SPEED_EXT_SUPPORTED_F, extended_speeds);
    return end;
  };
  const End fast = supporting("a/P1", 0b11111, 0b111, 0b0111);
  EXPECT_EQ(best_rate(plan.fabric, fast, supporting("b/P1", 0b00011, 0b011, 0)).text(), "4xDDR");
  EXPECT_EQ(best_rate(plan.fabric, fast, supporting("b/P1", 0b10001, 0b111, 0)).text(), "2xQDR");
  EXPECT_EQ(best_rate(plan.fabric, fast, supporting("b/P1", 0b10010, 1, 0b1010)).text(), "4xEDR");
}

}  // namespace
}  // namespace ibscope::fabric
