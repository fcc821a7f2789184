#include "ibscope/text_buffer.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <numeric>

#include "ibscope/text.hpp"
#include "ibscope/units.hpp"
#include "random.hpp"

namespace ibscope {
namespace {

TEST(TextBuffer, WritesNumbersAsFmtDoes) {
  std::vector<std::uint64_t> numbers(10'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (std::uint64_t power = 1; power <= UINT64_MAX / 10;) {
    power *= 10;
    numbers.insert(numbers.end(), {power - 1, power, power + 1});
  }
  Random random(1);
  for (int i = 0; i < 6400; ++i) numbers.push_back(random.bits() >> i % 64);
  numbers.push_back(UINT64_MAX);
  for (const std::uint64_t number : numbers) {
    ASSERT_EQ(TextBuffer().add(number, ' ', Hex{number}, " ", Seconds{number}).view(),
              fmt::format("{0} {0:#x} {1}.{2:09}", number, number / 1'000'000'000,
                          number % 1'000'000'000));
  }
}

TEST(TextBuffer, KeepsItsTextAsItGrows) {
  std::vector<std::uint8_t> bytes;
  TextBuffer text;
  std::string expected;
  for (int byte = 0; byte < 300; ++byte) {
    text.add_hex(bytes);
    expected += fmt::format("{:02x}", fmt::join(bytes, ""));
    bytes.push_back(static_cast<std::uint8_t>(byte));
  }
  EXPECT_EQ(text.view(), expected);
}

TEST(TextBuffer, PadsNumbersOfEveryLength) {
  TextBuffer text;
  std::string expected;
  for (std::size_t width = 0; width <= 16; ++width) {
    for (std::uint64_t power = 1; power < UINT64_MAX / 10; power *= 10) {
      for (const std::uint64_t number : {power - 1, power}) {
        text.pad_for(number, width).add(number);
        expected += fmt::format("{:{}}", number, width);
      }
    }
  }
  EXPECT_EQ(text.view(), expected);
}

TEST(Text, AnyByteThatIsNotPrintableAsciiIsFoundInAnyPlace) {
  for (std::size_t size = 1; size < 20; ++size) {
    for (std::size_t at = 0; at < size; ++at) {
      for (int byte = 0; byte < 256; ++byte) {
        std::string text(size, size % 2 == 0 ? ' ' : '~');
        text[at] = static_cast<char>(byte);
        ASSERT_EQ(is_printable_ascii(text), byte >= ' ' && byte <= '~') << byte << " at " << at;
      }
    }
  }
}

TEST(Units, ShortTimesHaveFourDigitsAtMost) {
  for (std::uint64_t ns = 0; ns < 20'000; ++ns) {
    ASSERT_EQ(format_time(ns), ns < 1000
                                   ? fmt::format("{} ns", ns)
                                   : fmt::format("{:.4g} us", static_cast<double>(ns) / 1000));
  }
}

}  // namespace
}  // namespace ibscope
