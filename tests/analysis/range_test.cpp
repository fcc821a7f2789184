#include "analysis/range.hpp"

#include <gtest/gtest.h>

#include "analysis/traffic.hpp"
#include "ibscope/error.hpp"

namespace ibscope::testing {
namespace {

// Of five frames a microsecond apart, of which the second has a marker and the fourth triggers.
std::string frames_between(std::string_view from, std::string_view to) try {
  analysis::Range range;
  if (!from.empty()) range.from = analysis::Range::Bound::parse(from);
  if (!to.empty()) range.to = analysis::Range::Bound::parse(to);
  std::string frames;
  const Analysed trace(Steps(5, send(1)),
                       [&](const protocol::Subject& subject, trace::Entry entry) {
                         if (entry.frame == 2) entry.markers = {"Link Up"};
                         entry.record.trigger = entry.frame == 4;
                         if (range.add(subject, entry)) frames += std::to_string(entry.frame);
                       });
  range.check("t");
  return frames;
} catch (const InputError& error) {
  return error.what();
}

TEST(Range, HoldsBothEndsHoweverTheyAreGiven) {
  const struct {
    std::string_view from, to, outcome;
  } cases[] = {
      {"", "", "12345"},
      {"2", "0x3", "23"},
      {"4", "99", "45"},
      {"1us", "2us", "23"},
      {"1.5us", "", "345"},
      {" link up", "TRIGGER", "234"},
      {"3", "2", "--to lies before --from"},
      {"trigger", "link up", "t: there is no marker 'trigger' before --to"},
      {"4", "link up", "--to lies before --from"},
      {"", "link down", "t: there is no marker 'link down'"},
  };
  for (const auto& [from, to, outcome] : cases)
    EXPECT_EQ(frames_between(from, to), outcome) << from << " to " << to;
  EXPECT_THROW(analysis::Range::Bound::parse("1.5"), InputError) << "a time needs its unit";
}

}  // namespace
}  // namespace ibscope::testing
