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
      {"state a { on ack -> remember d = payload }", "only up to 16 bytes make a number"},
      {"state a { on ack -> remember d = frame.number }", "works only on a saved trace"},
      {"state a { on ack -> count n[reth.va, lrh.vl] }",
       "t:1:27: this key has 68 bits, and a key can have 64"},
      {"state a { on ack -> count n[dir, dir, dir, dir] }", "has 4 fields, and a key can have 3"},
      {"state a { on ack -> start t[lrh.slid, bth.psn]\n on nak -> stop t[bth.psn] }",
       "t:2:17: 't' has a key of 24 bits here, but a key of 16 + 24 bits at t:1:27"},
      {"state a { on n > 1 -> count n[dir] }", "has a key of 1 bits here, but no key at t:1:14"},
      {"state a { on ack -> stop t[lrh.slid], start t[lrh.dlid] }", "only one entry of 't'"},
      {"state a { on ack -> count n[dir], forget n }", "write it first"},
      {"state a { on ack -> start t[dir] after 1us since t -> stop t[dir] }",
       "no packet to take a key"},
      {"state a { on ack -> start t[dir] after 1us since t[dir] -> trigger }", "leave out the key"},
      {"state a { on exists x -> count x, start x }", "share this name"},
      {"state a { on bth.psn != p[dir] -> remember p[dir] = bth.psn }", "write $p"},
      {"state a { on $n > 3 -> count n }", "takes no $"},
      {"state a { on t > 3 -> start t }", "a timer has no value"},
      {"state a { on ack -> start t[dir] on nak -> stop t }", "write 'forget t'"},
      {"state a { on exists n -> count n }", "always exists"},
      {"state a { on $x -> remember x = dir }", "write 'exists NAME'"},
      {"state a { on $x == $x -> remember x = dir }", "one side must be a field"},
      {"state a { on ack -> count n by reth.va }", "has 64 bits, and a counter has 32"},
      {"state a { on ack within 1us -> trigger }", "needs 'N times'"},
      {"1025 times ack within 1us",
       "t:1:16: this window needs 1025 events, and a window holds 1024"},
      {"const a = 1\nconst A = 2\nack", "t:2:7: there is a constant 'a' already"},
      {"const dir = 1\nack", "has a meaning already"},
      {"const a = 1 or 2\nack", "a constant is one number"},
      {"const a = 1\nstate a {}", "is a constant already"},
      {"const qp = 0x1000000\nbth.destqp == QP", "t:2:15: '0x1000000' needs 25 bits"},
      {"const c0 = {1}\n" + repeated(40, "const c{1} = {{c{0} c{0}}}\n"), "add up to more than"},
      {"include \"other\"\nack", "in a trigger file"},
      {"state a { after 1us -> drop }", "a time-out has no packet"},
      {"state a { after 1us -> trigger after 2us -> restart }", "on that timer already"},
      {"state a { after 1us since t -> trigger }", "nothing starts a timer 't'"},
      {"state a { on ack -> pulse output 4 }", "from 0 to 3"},
      {"state a { on ack -> count n, clear n }", "write it first"},
      {"state a { on ack -> start t, start t }", "does that already"},
      {"state a { on bth.psn > $p + 1 -> remember p = bth.psn }", "write a difference"},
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
      {repeated(16, "ack then ") + "ack", "t:1:145: this needs 17 states, and the device has 16"},
      {"state a {" + repeated(5, " on lrh.vl == {} -> trigger") + "}",
       "t:1:118: this needs 5 branches in state 'a', and the device has 4"},
      {"state a { on ack -> " + repeated(5, "count c{}[dir], ") + "trigger }",
       "t:1:87: this needs 5 key tables, and the device has 4"},
      {"state a {" + repeated(4, " on n[dir] == {} -> count n[dir]") + "}",
       "4 or more different tests of 'n', and the device has 3"},
      {repeated(9, "state s{0} {{ on ack -> count n[dir] by {1} }}"),
       "5 or more accesses for the keys and changes of 'n', and the device has 4"},
      {"state a {" + repeated(3, " on 2 times lrh.vl == {} within 1us -> trigger") + "}",
       "3 sliding windows, and the device has 2"},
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

TEST(Program, ConstantsAndIncludedFilesStandForTheirText) {
  const Scratch scratch;
  scratch.write("lids", "const Low = 2\r\nconst LIDS = {low, 4..\r\n 6}");
  scratch.write("site", "\xEF\xBB\xBFinclude \"lids\"\nconst wait = 20 us  # at most\nconst n = 3");
  const std::string path = scratch.write(
      "t", "INCLUDE \"site\" # ours\r\ninclude \"./lids\"\rn times lrh.slid in lids within wait");
  const Program program = Program::load(path);
  EXPECT_EQ(values_of(program),
            values_of(Program::parse("3 times lrh.slid in {2, 4..6} within 20us")));
  // A trace keeps the text, and is read without the files.
  EXPECT_EQ(values_of(Program::parse(program.text)), values_of(program));

  const auto error = [&](const std::string& site) {
    scratch.write("site", site);
    return message_of<InputError>([&] { Program::load(path); });
  };
  EXPECT_THAT(error("\n\nconst n = \n"), HasSubstr("site:3:7: this constant has no value"));
  EXPECT_THAT(error("\n\nconst 5 = 1"), HasSubstr("site:3:7: expected a name"));
  EXPECT_THAT(error("const n = 3"), HasSubstr("t:3:33: "));
  EXPECT_THAT(error("\ninclude \"t\""), ::testing::ContainsRegex("site:2: .*/t includes itself"));
  EXPECT_THAT(error("include \"gone\""), ::testing::ContainsRegex("site:1: .*gone"));
}

TEST(Program, AConstantMeansTheSameWhereverItIsUsed) {
  EXPECT_EQ(values_of(Program::parse("const a = 10\nconst b = {a, 2}\npayload[0] in {b, 07}")),
            values_of(Program::parse("payload[0] in {0a, 02, 07}")));
  EXPECT_THAT(program_refusal("const a = 10\nframe contains a"), HasSubstr("is a number"));
  EXPECT_THAT(program_refusal("const b = {1}\nlrh.vl == b"), HasSubstr("from the constant 'b'"));
}

TEST(Program, NewWordsOfTheLanguageStillServeAsNames) {
  for (const char* word : {"const", "include", "exists", "before", "contains", "by", "forget"}) {
    EXPECT_EQ(
        values_of(Program::parse(fmt::format("event {0} = ack\ndrop grh\n{0} then {0}", word))),
        values_of(Program::parse("drop grh\nack then ack")));
    EXPECT_EQ(values_of(Program::parse(fmt::format("state a {{ on {0} > 1 -> count {0} }}", word))),
              values_of(Program::parse("state a { on n > 1 -> count n }")));
  }
}

TEST(Program, AnImageOfTheFirstReleaseGetsOnlyTheRegistersThatItHas) {
  const trigger::Capacity old{.tables = 0, .keys = 0, .windows = 0, .pairs = 0, .patterns = 0};
  const Program plain =
      Program::load(IBSCOPE_SOURCE_DIR "/tests/formats/triggers-v1/missing-ack.trigger");
  for (const auto& write : trigger::compile(plain, old).writes) {
    const bool in_match = write.block_type == hw::match::kType;
    EXPECT_LT(write.where.offset,
              (in_match ? hw::match::kPatterns : hw::sequencer::kTables).offset);
  }
  for (const char* text :
       {"state a { on ack -> count n[dir] }", "2 times ack within 1us", "lrh.slid == lrh.dlid",
        "frame contains 00", "state a { on ack -> remember x = dir }"}) {
    EXPECT_THROW(trigger::compile(Program::parse(text), old), InputError) << text;
  }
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
