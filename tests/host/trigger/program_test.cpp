#include <fmt/core.h>
#include <gtest/gtest.h>

#include <regex>

#include "ibscope/error.hpp"
#include "ibscope/trigger/image.hpp"
#include "link/pins.hpp"
#include "support/random_trigger.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

using ::testing::HasSubstr;
using trigger::Program;

std::string program_refusal(const std::string& text) {
  return message_of<InputError>([&] { trigger::compile(Program::parse(text, "t"), {}); });
}

std::string repeated(int times, const char* format) {
  std::string text;
  for (int i = 0; i < times; ++i) text += fmt::format(fmt::runtime(format), i, i + 1);
  return text;
}

std::vector<std::uint64_t> values_of(const Program& program) {
  std::vector<std::uint64_t> values;
  for (const auto& write : trigger::compile(program, {}).writes) values.push_back(write.value);
  return values;
}

TEST(Program, AMistakeGetsFileLineColumnCaretAndSuggestion) {
  EXPECT_EQ(program_refusal("state watch {\r\n\ton nak -> goto wacth\r\n}"),
            "t:2:17: there is no state 'wacth'; did you mean 'watch'?\n"
            "   on nak -> goto wacth\n"
            "                  ^");
}

TEST(Program, MistakesNameTheirCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"ack thne nak", "did you mean 'then'?"},
      {"ack then", "expected a field, found the end"},
      {"0 times ack", "a count from 1 to 4294967295"},
      {"3 tiems ack", "did you mean 'times'?"},
      {"ack within 1us", "needs a step before it"},
      {"ack then nak within 10", "the units are"},
      {"ack then nak within 100h", "from 1 ns to 78 h"},
      {"stat a { on ack -> trigger }", "did you mean 'state'?"},
      {"state a { on ack -> triger }", "did you mean 'trigger'?"},
      {"state a { on ack -> trigger", "expected 'on', 'after' or '}', found the end"},
      {"state a {} state A {}", "there is a state 'a' already"},
      {"event request = ack state a { on reqest -> trigger }", "did you mean 'request'?"},
      {"state a { on bth.psn == $pns -> remember psn = bth.psn }", "did you mean 'psn'?"},
      {"state a { on ack -> remember d = dir }", "can be remembered"},
      {"state a { after 1us -> drop }", "a time-out has no packet"},
      {"state a { after 1us -> trigger after 2us -> restart }", "on that timer already"},
      {"state a { after 1us since t -> trigger }", "nothing starts a timer 't'"},
      {"state a { on ack -> pulse output 4 }", "from 0 to 3"},
      {"state a { on ack -> count n, clear n }", "write it first"},
      {"state a { on ack -> start t, start t }", "does that already"},
      {"state a { on bth.psn == $p + 1 -> remember p = bth.psn }", "add where it is remembered"},
      {"state a { on bth.psn in {$p} -> remember p = bth.psn }", "can only follow a comparison"},
      {"drop link ack", "expected 'event', 'state'"},
      {"ack\nstate a {}", "expected 'event', 'state'"},
      {"drop n > 1 state a { on ack -> count n }", "only a state's branch"},
      {"state a { after 9ns -> goto b } state b { after 9ns -> restart }",
       "must be 100 ns or more"},
      {"state a { on reth.va > $v -> remember v = reth.va }", "only with == and !="},
      {"state a { on reth.va == $v -> remember v = bth.psn }", "in the same way"},
      {"event e0 = ack " + repeated(40, "event e{1} = e{0} or e{0} "), "add up to more than"},
      {repeated(300, "ack then ") + "ack", "more than 256"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(program_refusal(text), HasSubstr(cause));
}

TEST(Program, OneThatIsTooLargeSaysWhatItNeedsAndWhatThereIs) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {repeated(16, "ack then ") + "ack", "t: this needs 17 states, and the device has 16"},
      {"state a {" + repeated(5, " on lrh.vl == {} -> trigger") + "}",
       "5 branches in state 'a' (t:1:7), and the device has 4"},
      {repeated(17, "drop lrh.slid == {} "), "17 events, and the device has 16"},
      {"state a { on ack -> " + repeated(5, "count c{}, ") + "trigger }",
       "5 counters, and the device has 4"},
      {"state a { on ack -> start x, start y after 1us -> trigger }",
       "3 timers, and the device has 2"},
      {"state a { on ack -> remember g = grh.sgid, remember p = bth.psn }",
       "5 remembered values of 32 bits, and the device has 4"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(program_refusal(text), HasSubstr(cause));
  EXPECT_EQ(program_refusal(repeated(15, "2 times lrh.slid == {} then ") + "ack within 1us"),
            "(nothing was thrown)");
}

TEST(Program, IsTheSameHoweverItWasSaved) {
  const std::string clean =
      contents_of(IBSCOPE_SOURCE_DIR "/tests/formats/triggers-v1/nak-without-retry.trigger");
  std::string upper = clean;
  std::string utf16 = "\xFF\xFE";
  for (char& c : upper) c = static_cast<char>(std::toupper(c));
  for (const char c : clean) utf16 += {c, '\0'};
  const Scratch scratch;
  for (const std::string& text :
       {upper, utf16, "\xEF\xBB\xBF" + std::regex_replace(clean, std::regex("\n"), "\r\n"),
        std::regex_replace(clean, std::regex(" "), "\t"),
        std::regex_replace(clean, std::regex("1ms"), "1000 \u00b5s")}) {
    EXPECT_EQ(values_of(Program::load(scratch.write("t", text))), values_of(Program::parse(clean)))
        << text;
  }
}

TEST(Program, ASequenceCanStandAmongRules) {
  const Program mixed = Program::parse("event reply = ack\ndrop link\nnak then reply\ndrop skip");
  EXPECT_EQ(values_of(mixed), values_of(Program::parse("nak then ack drop link drop skip")));
  EXPECT_EQ(mixed.states.size(), 2U);
  EXPECT_EQ(mixed.drops.size(), 2U);
}

TEST(Program, ACounterMayBeNamedAfterWhatItCounts) {
  EXPECT_EQ(values_of(Program::parse("state a { on ack > 3 -> trigger on ack -> count ack }")),
            values_of(Program::parse("state a { on n > 3 -> trigger on ack -> count n }")));
}

TEST(Program, MangledTextIsCompiledOrRefused) {
  Random random(1);
  const Packets packets = generate_all(varied_traffic(1, 50));
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string text = random_trigger(random, packets, 100);
    text.erase(random.below(text.size()), random.below(round % 2 == 0 ? 3 : 30));
    refused += program_refusal(text) != "(nothing was thrown)";
  }
  EXPECT_GT(refused, 500);
  EXPECT_LT(refused, 1450);
}

TEST(InputsFile, IsReadAsPeopleTypeIt) {
  const Scratch scratch;
  const auto changes = sim::read_pin_changes(
      scratch.write("pins",
                    "\xEF\xBB\xBFtime, what\r\n0 ext 0b101\r\n\r\n1.5 us\tEXT = 0x80 # "
                    "high\r\n2us,7\r\n3ms trigger_in\r\n4ms Button"));
  std::vector<std::tuple<std::uint64_t, Kind, int>> found;
  found.reserve(changes.size());
  for (const auto& change : changes) found.emplace_back(change.time_ns, change.kind, change.ext);
  EXPECT_EQ(found, (decltype(found){{0, Kind::kInput, 5},
                                    {1500, Kind::kInput, 128},
                                    {2000, Kind::kInput, 7},
                                    {3'000'000, Kind::kTriggerIn, 0},
                                    {4'000'000, Kind::kButton, 0}}));
  const auto error = [&](const char* text) {
    return message_of<InputError>([&] { sim::read_pin_changes(scratch.write("pins", text)); });
  };
  EXPECT_THAT(error("1us ext 1\n2us ext 256\n"),
              HasSubstr("pins:2:9: '256' does not fit 8 inputs"));
  EXPECT_THAT(error("10 ext 1\n"), HasSubstr("the units are"));
  EXPECT_THAT(error("1us buton\n"), HasSubstr("pins:1:5: expected"));
  EXPECT_THAT(error(""), HasSubstr("no line such as"));
}

}  // namespace
}  // namespace ibscope::testing
