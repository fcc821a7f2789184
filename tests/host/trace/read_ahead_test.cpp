#include "ibscope/trace/read_ahead.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "ibscope/trace/subjects.hpp"
#include "ibscope/trace/writer.hpp"
#include "support/records.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

// Far more than the thread may be ahead by, and than the file's buffers hold.
constexpr std::size_t kFramesToReadAhead = 30'000;

// With all that an entry refers to: bytes, codes and comments. The second card begins late.
std::string write_long_trace(const Scratch& scratch) {
  trace::OutputFile file(scratch.path("long"));
  trace::Writer writer(file, {.cards = {{"a", trace::kLinkTypeErf}, {"b", trace::kLinkTypeErf}}},
                       trace::kLinkTypeErf);
  const Packets packets = generate_all(varied_traffic(1, 500));
  for (std::size_t i = 0; i < kFramesToReadAhead; ++i) {
    const Packet& packet = packets[i % packets.size()];
    const std::vector<std::uint16_t> codes(i % 7 == 0 ? packet.bytes.size() : 0, i % 1024);
    trace::Entry entry{{.kind = packet.kind,
                        .dir = packet.dir,
                        .time_ns = 1000 + i,
                        .bytes = packet.bytes,
                        .original_length = static_cast<std::uint32_t>(packet.bytes.size()),
                        .codes = codes,
                        .card = i >= kFramesToReadAhead / 2 && i % 2 == 0}};
    if (i % 11 == 0) entry.markers = {std::to_string(i)};
    // Larger than the file's buffer.
    if (i == 20'000) entry.markers.assign(30, std::string(60'000, 'x'));
    writer.copy(entry);
  }
  writer.write_summary(R"({"packets":1})");
  file.commit();
  return scratch.path("long");
}

std::string all_of(const trace::Entry& entry) {
  const Record& record = entry.record;
  return fmt::format("{} {} {} {} {} {} {} {}", entry.frame, record.time_ns, record.card,
                     text_of_bytes(record.bytes), record.codes.size(),
                     record.codes.empty() ? 0 : record.codes.back(), entry.comment,
                     entry.markers.size());
}

// Compares a ReadAhead with a plain reader, and gives the number of entries and the error.
std::pair<std::size_t, std::string> read_both_ways(const std::string& path) {
  trace::Reader plain(path);
  trace::Reader threaded(path);
  trace::ReadAhead ahead(threaded);
  std::size_t count = 0;
  const std::string error = message_of<trace::DamagedFile>([&] {
    for (; const trace::Entry* const expected = plain.next(); ++count) {
      const trace::Entry* found = nullptr;
      ASSERT_NO_THROW(found = ahead.next()) << count;
      ASSERT_NE(found, nullptr) << count;
      ASSERT_EQ(all_of(*found), all_of(*expected));
    }
  });
  EXPECT_EQ(message_of<trace::DamagedFile>([&] { EXPECT_EQ(ahead.next(), nullptr); }), error);
  return {count, error};
}

TEST(ReadAhead, GivesWhatThePlainReaderGives) {
  const Scratch scratch;
  EXPECT_EQ(read_both_ways(write_long_trace(scratch)).first, kFramesToReadAhead);
}

TEST(ReadAhead, ThrowsOnlyAfterAllThatCameBeforeTheDamage) {
  const Scratch scratch;
  const std::string whole = contents_of(write_long_trace(scratch));
  const auto [count, error] =
      read_both_ways(scratch.write("cut", whole.substr(0, whole.size() / 4 + 1)));
  EXPECT_GT(count, 1000U);
  EXPECT_THAT(error, ::testing::HasSubstr("the file is cut off"));
}

TEST(ReadAhead, StandsStillAtTheFirstEntryOfEachCard) {
  const Scratch scratch;
  const std::string path = write_long_trace(scratch);
  trace::Reader plain(path);
  trace::Reader threaded(path);
  trace::ReadAhead ahead(threaded);
  for (std::uint8_t card = 0; card < 2; ++card) {
    while (ahead.next()->record.card != card) continue;
    while (plain.next()->record.card != card) continue;
    EXPECT_EQ(threaded.file().offset(), plain.file().offset());
  }
}

TEST(ReadAhead, EndsWhenItsCallerStopsEarly) {
  const Scratch scratch;
  trace::Reader reader(write_long_trace(scratch));
  trace::for_each_subject(
      reader, [](const protocol::Subject& subject) { return subject.frame < 100; },
      trace::Pace::kAhead);
  EXPECT_EQ(reader.metadata().summary, "");
}

TEST(ReadAhead, IsNotForAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  close(ends[1]);
  EXPECT_FALSE(trace::ReadAhead::pays_for(trace::InputFile(Descriptor(ends[0]), "pipe")));
}

}  // namespace
}  // namespace ibscope::testing
