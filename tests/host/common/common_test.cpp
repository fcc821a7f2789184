#include <gtest/gtest.h>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope {
namespace {

TEST(Units, SizesTakeBinaryAndDecimalUnits) {
  EXPECT_EQ(parse_size("4096"), 4096U);
  EXPECT_EQ(parse_size("0x1000"), 4096U);
  EXPECT_EQ(parse_size("16MiB"), 16U << 20);
  EXPECT_EQ(parse_size(" 1.5 kib "), 1536U);
  EXPECT_EQ(parse_size("2MB"), 2'000'000U);
  EXPECT_EQ(parse_size("64K"), 65536U);
}

TEST(Units, TimesAreExact) {
  EXPECT_EQ(parse_time_ns("10us"), 10'000U);
  EXPECT_EQ(parse_time_ns("10 \u00b5s"), 10'000U);
  EXPECT_EQ(parse_time_ns("0.1S"), 100'000'000U);
  EXPECT_EQ(parse_time_ns("250.570000001s"), 250'570'000'001U);
  EXPECT_EQ(parse_time_ns("2h"), 7'200'000'000'000U);
  EXPECT_EQ(parse_time_ns("0"), 0U);
}

TEST(Units, SharesArePercentages) {
  EXPECT_EQ(parse_share("50%"), 0.5);
  EXPECT_EQ(parse_share("25"), 0.25);
  EXPECT_EQ(parse_share("100 %"), 1.0);
}

TEST(Units, RefusesWhatIsUnclear) {
  for (const char* text : {"", "-1", "1.5", "12x", "0x", "18446744073709551616"}) {
    EXPECT_THROW(parse_number(text), InputError) << text;
  }
  for (const char* text : {"10", "1.5ns", "5 parsecs", "99999999999h"}) {
    EXPECT_THROW(parse_time_ns(text), InputError) << text;
  }
  for (const char* text : {"101%", "-1%", "0.5", "half", "nan"}) {
    EXPECT_THROW(parse_share(text), InputError) << text;
  }
}

TEST(Units, FormatsWithAFittingUnit) {
  EXPECT_EQ(format_size(1023), "1023 B");
  EXPECT_EQ(format_size(3 << 19), "1.5 MiB");
  EXPECT_EQ(format_time(12'340), "12.34 us");
  EXPECT_EQ(format_time(36'000'000'000'000), "36000 s");
}

TEST(Text, PrintableKeepsLettersAndEscapesControls) {
  EXPECT_EQ(printable("caf\u00e9 \u20ac"), "caf\u00e9 \u20ac");
  EXPECT_EQ(printable("a\x1b[2J\n"), "a\\x1b[2J\\x0a");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(printable("\xff\xe2\x82"), "\\xff\\xe2\\x82");
}

}  // namespace
}  // namespace ibscope
