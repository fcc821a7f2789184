#include "analysis/management/rmpp.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace ibscope::analysis {
namespace {

using Mad = std::vector<std::uint8_t>;

constexpr std::uint8_t kSubnetAdministration = 3;

// Of an SA's table of 450 bytes, with records of 112. Each byte of data is its segment's number.
Mad segment(std::uint8_t number) {
  constexpr std::size_t kDataAt = 56;
  constexpr std::uint8_t kActive = 1, kLastSegment = 4, kSaHeaderBytes = 20;
  Mad mad(256, number);
  std::fill_n(mad.begin(), kDataAt, 0);
  mad[1] = kSubnetAdministration;
  mad[25] = RmppHeader::kData;
  mad[26] = number == 3 ? kActive | kLastSegment : kActive;
  mad[31] = number;
  mad[35] = number == 3 ? kSaHeaderBytes + 50 : 0;
  mad[45] = 112 / 8;
  return mad;
}

TEST(Rmpp, OnlyAWholeMadOfAClassThatUsesItHasTheHeader) {
  const auto type_with = [](std::size_t at, std::uint8_t value) {
    Mad mad = segment(1);
    mad[at] = value;
    return RmppHeader::of(mad).type;
  };
  EXPECT_EQ(type_with(1, kSubnetAdministration), RmppHeader::kData);
  EXPECT_EQ(type_with(1, 0x30), RmppHeader::kData) << "a vendor's class";
  EXPECT_EQ(type_with(1, 4), RmppHeader::kNone) << "performance management";
  EXPECT_EQ(type_with(26, 0), RmppHeader::kNone) << "it is not active";
  EXPECT_EQ(type_with(25, 5), RmppHeader::kNone) << "there is no such type";
  EXPECT_EQ(RmppHeader::of(Bytes(segment(1)).first(255)).type, RmppHeader::kNone);
}

TEST(Rmpp, GivesTheRecordsUpToTheFirstMissingSegment) {
  const struct {
    std::vector<std::uint8_t> order;
    bool is_whole;
    std::size_t bytes, repeats;
    std::vector<std::uint8_t> records;  // The segment in which each ends
  } cases[] = {
      {{1, 2, 3}, true, 450, 0, {1, 2, 2, 3}},
      {{3, 1, 3, 2}, true, 450, 1, {1, 2, 2, 3}},
      {{1, 2, 3, 4}, true, 450, 0, {1, 2, 2, 3}},
      {{1, 2}, false, 400, 0, {1, 2, 2}},
      {{1, 3}, false, 200, 0, {1}},
      {{2, 3}, false, 0, 0, {}},
  };
  for (const auto& [order, is_whole, bytes, repeats, records] : cases) {
    SCOPED_TRACE(::testing::PrintToString(order));
    RmppTransfer transfer;
    std::size_t refused = 0;
    for (const std::uint8_t number : order) refused += !transfer.add(segment(number));
    EXPECT_EQ(refused, repeats);
    EXPECT_EQ(transfer.is_whole(), is_whole);
    EXPECT_EQ(transfer.bytes(), bytes);
    std::vector<Mad> mads;
    EXPECT_EQ(transfer.records(segment(1), mads), records.size());
    std::vector<std::uint8_t> ends(mads.size());
    std::ranges::transform(mads, ends.begin(), [](const Mad& mad) { return mad.back(); });
    EXPECT_EQ(ends, records);
  }
}

}  // namespace
}  // namespace ibscope::analysis
