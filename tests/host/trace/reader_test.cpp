#include <gtest/gtest.h>
#include <zlib.h>

#include "ibscope/trace/reader.hpp"
#include "ibscope/trace/writer.hpp"
#include "random.hpp"
#include "support/records.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

using ::testing::HasSubstr;

struct Contents {
  std::vector<Saved> records;
  std::vector<std::uint64_t> frames;
  std::string error;
};

Contents read_all(const std::string& path) {
  Contents contents;
  try {
    trace::Reader reader(path);
    while (const trace::Entry* const entry = reader.next()) {
      contents.records.emplace_back(entry->record);
      contents.frames.push_back(entry->frame);
    }
  } catch (const InputError& error) {
    contents.error = error.what();
  }
  return contents;
}

// Lays numbers out by hand, so that the reader is not checked against its own writer.
struct Layout {
  bool big = false;

  [[nodiscard]] std::string number(std::uint64_t value, int bytes) const {
    std::string text;
    for (int i = 0; i < bytes; ++i)
      text += static_cast<char>(value >> 8 * (big ? bytes - 1 - i : i));
    return text;
  }
  [[nodiscard]] std::string block(std::uint32_t type, std::string body) const {
    body.resize(round_up<std::size_t>(body.size(), 4));
    return number(type, 4) + number(body.size() + 12, 4) + body + number(body.size() + 12, 4);
  }
  [[nodiscard]] std::string pcap_header(std::uint32_t magic, std::uint32_t link_type) const {
    return number(magic, 4) + number(2, 2) + number(4, 2) + number(0, 8) + number(65535, 4) +
           number(link_type, 4);
  }
  [[nodiscard]] std::string pcap_record(const std::string& bytes,
                                        std::uint32_t fraction = 0) const {
    return number(7, 4) + number(fraction, 4) + number(bytes.size(), 4) + number(bytes.size(), 4) +
           bytes;
  }
  [[nodiscard]] std::string section(std::uint32_t link_type,
                                    const std::string& options = "") const {
    return block(0x0A0D0D0A,
                 number(0x1A2B3C4D, 4) + number(1, 2) + number(0, 2) + number(~0ULL, 8)) +
           block(1, number(link_type, 2) + number(0, 6) + options);
  }
  [[nodiscard]] std::string packet(const std::string& bytes, std::uint64_t ticks) const {
    return block(6, number(0, 4) + number(ticks >> 32, 4) + number(ticks, 4) +
                        number(bytes.size(), 4) + number(bytes.size(), 4) + bytes);
  }
};

std::string erf(std::uint8_t type, std::uint8_t port, const std::string& bytes,
                int extensions = 0) {
  std::string body;
  for (int left = extensions; left-- > 0;) body += Layout{}.number(left > 0 ? 0x91 : 0x11, 8);
  body += bytes;
  body.resize(round_up<std::size_t>(body.size(), 8));
  const Layout big{true};
  return Layout{}.number(0x5'80000000, 8) + big.number(type | (extensions > 0 ? 0x80 : 0), 1) +
         big.number(4 | port, 1) + big.number(16 + body.size(), 2) + big.number(0, 2) +
         big.number(bytes.size(), 2) + body;
}

class Reader : public ::testing::Test {
 protected:
  Contents read(const std::string& contents) { return read_all(scratch.write("trace", contents)); }

  std::string gzipped(const std::string& contents) {
    gzFile file = gzopen(scratch.path("packed").c_str(), "wb");
    gzwrite(file, contents.data(), static_cast<unsigned>(contents.size()));
    gzclose(file);
    return contents_of(scratch.path("packed"));
  }

  std::string written(const std::vector<Saved>& records) {
    trace::OutputFile file(scratch.path("written"));
    trace::Writer writer(file, "{}");
    for (const Saved& record : records) writer.write(record.view());
    file.commit();
    return contents_of(scratch.path("written"));
  }

  std::vector<Saved> every_kind() {
    const std::vector<std::uint16_t> codes(packet.bytes.size(), 0x7FF);
    Record coded = sim::to_record(packet);
    coded.codes = codes;
    coded.trigger = true;
    coded.errors = error_bit(hw::Error::kCode);
    const Packet odd_link{.kind = Kind::kLinkPacket, .dir = 1, .time_ns = 1, .bytes = {1, 2, 3}};
    std::vector<Saved> records{Saved(coded), Saved(sim::to_record(odd_link)),
                               Saved(sim::to_record({.time_ns = 2}))};
    for (const Packet& other : generate_all(varied_traffic(1, 6)))
      records.emplace_back(sim::to_record(other));
    records.emplace_back(Record{.kind = Kind::kGap, .time_ns = 5, .gap = {1ULL << 40, 3}});
    records.emplace_back(
        Record{.kind = Kind::kLinkState, .dir = 1, .link_state = {true, true, hw::Rate::kQdr, 5}});
    records.emplace_back(
        Record{.kind = Kind::kSkip, .errors = 2, .trigger = true, .time_ns = ~0ULL >> 1});
    return records;
  }

  Scratch scratch;
  const Packet packet = numbered(1, 8).front();
  const std::string bytes{packet.bytes.begin(), packet.bytes.end()};
};

TEST_F(Reader, ReadsBackAllThatIsWritten) {
  const auto records = every_kind();
  const std::string whole = written(records);
  for (const std::string& file :
       {whole, gzipped(whole), gzipped(whole.substr(0, 99)) + gzipped(whole.substr(99)) + '\0'}) {
    const Contents contents = read(file);
    EXPECT_EQ(contents.error, "");
    EXPECT_EQ(contents.records, records);
    EXPECT_EQ(contents.frames, (std::vector<std::uint64_t>{1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 0, 0}));
  }
}

TEST_F(Reader, TakesEveryContainerInEitherByteOrder) {
  for (const Layout layout : {Layout{false}, Layout{true}}) {
    const std::string binary_ticks =
        layout.number(9, 2) + layout.number(1, 2) + "\x81" + std::string(3, 0);
    const std::vector<std::pair<std::string, std::uint64_t>> files{
        {layout.pcap_header(0xA1B2C3D4, 197) + layout.pcap_record(erf(21, 3, bytes)),
         5'500'000'000},
        {layout.pcap_header(0xA1B2C3D4, 247) + layout.pcap_record(bytes, 9), 7'000'009'000},
        {layout.pcap_header(0xA1B23C4D, 247) + layout.pcap_record(bytes, 9), 7'000'000'009},
        {layout.section(197) + layout.block(0x80004942, "someone else's") +
             layout.packet(erf(21, 1, bytes, 1), 12),
         12'000},
        {layout.section(1) + layout.section(247, binary_ticks) + layout.packet(bytes, 3),
         1'500'000'000},
        {erf(48, 0, "padding") + erf(21, 1, bytes, 3), 5'500'000'000}};
    for (const auto& [file, time_ns] : files) {
      const Contents contents = read(file);
      ASSERT_EQ(contents.frames, std::vector<std::uint64_t>{1}) << contents.error;
      EXPECT_EQ(contents.records[0].bytes, packet.bytes);
      EXPECT_EQ(contents.records[0].time_ns, time_ns);
      EXPECT_EQ(contents.records[0].errors, 0);
    }
  }
}

TEST_F(Reader, FindsErrorsInFilesThatCarryNone) {
  const Contents contents =
      read(erf(27, 0, "metadata") + erf(21, 1, bytes + "1234") + erf(25, 2, std::string(48, 1)));
  ASSERT_EQ(contents.frames, (std::vector<std::uint64_t>{2, 3}));
  EXPECT_TRUE(contents.records[0].view().has(hw::Error::kLength));
  EXPECT_EQ(contents.records[0].dir, 1);
  EXPECT_EQ(contents.records[1].errors, error_bit(hw::Error::kLpcrc));
  EXPECT_EQ(contents.records[1].bytes.size(), 6U);
  EXPECT_EQ(contents.records[1].dir, 0);
}

TEST_F(Reader, GivesTheSameGapsAndDirectionsAfterASeek) {
  const auto between = [this](char from, char to) {
    std::string addressed = bytes;
    addressed.replace(2, 2, {'\0', to}).replace(6, 2, {'\0', from});
    return addressed;
  };
  const std::string answer = between(2, 1);
  std::string after_a_loss = erf(21, 0, answer);
  after_a_loss[13] = 4;
  const std::string foreign = erf(21, 0, between(1, 2)) + after_a_loss + erf(21, 0, answer);
  const std::vector<Saved> whole = read(foreign).records;
  ASSERT_EQ(whole.size(), 4U);
  EXPECT_EQ(whole[1].view().gap.packets, 4U);
  EXPECT_EQ(whole[3].dir, 1);

  for (const std::string& file : {foreign, written(whole)}) {
    const std::string path = scratch.write("sought", file);
    trace::Reader in_order(path);
    for (auto next = whole.begin(); next != whole.end(); ++next, in_order.next()) {
      trace::Reader reader(path);
      reader.seek(in_order.place());
      std::vector<Saved> rest;
      while (const trace::Entry* const entry = reader.next()) rest.emplace_back(entry->record);
      EXPECT_EQ(rest, std::vector(next, whole.end()));
    }
  }
}

TEST_F(Reader, NamesTheCauseAndTheOffset) {
  const Layout layout;
  const std::string header = layout.pcap_header(0xA1B2C3D4, 197);
  std::string newer = written({});
  newer[newer.find("IBSC") + 6] = 2;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "offset 0: the file is empty"},
      {"hello, world\n", "offset 0: this is text"},
      {std::string(100, 0), "offset 0: not pcap, pcapng or ERF"},
      {layout.pcap_header(0xA1B2C3D4, 242), "offset 20: link type 242 (IPoIB)"},
      {layout.section(105), "offset 48: link type 105 is neither"},
      {erf(3, 0, bytes), "offset 0: frame 1 has ERF type 3"},
      {header + layout.pcap_record("short"), "offset 24: frame 1 has 5 bytes, too few"},
      {header + layout.number(0, 8) + layout.number(~0ULL, 8), "offset 24: a record claims"},
      {header + layout.pcap_record(erf(21, 0, bytes)).substr(0, 30),
       "offset 24: the file is cut off in a record"},
      {layout.section(197) + layout.number(6, 4) + layout.number(5, 8),
       "offset 48: a block cannot be 5 bytes"},
      {gzipped(header).substr(0, 25), "gzip stream is cut off"},
      {newer, "version 2; a newer ibscope"}};
  for (const auto& [file, cause] : cases) {
    EXPECT_THAT(read(file).error,
                ::testing::AllOf(HasSubstr(scratch.path("trace")), HasSubstr(cause)));
  }
  EXPECT_THAT(read_all(scratch.path("absent")).error, HasSubstr("No such file"));
  EXPECT_THAT(read_all(scratch.path("")).error, HasSubstr("is a folder"));
}

TEST_F(Reader, ACutAnywhereKeepsWhatCameBefore) {
  const auto records = every_kind();
  for (const std::string& file : {written(records), gzipped(written(records))}) {
    std::size_t kept = 0;
    std::size_t silent_cuts = 0;
    for (std::size_t size = 0; size < file.size(); ++size) {
      const Contents contents = read(file.substr(0, size));
      ASSERT_GE(contents.records.size(), kept) << size;
      kept = contents.records.size();
      ASSERT_TRUE(std::equal(contents.records.begin(), contents.records.end(), records.begin()));
      silent_cuts += contents.error.empty();
    }
    EXPECT_GE(kept, records.size() - 1);
    // Only a cut between two blocks leaves a whole file.
    EXPECT_LE(silent_cuts, records.size() + 5);
  }
}

TEST_F(Reader, MangledFilesAreReadOrRefused) {
  Random random(1);
  const Layout layout;
  const std::array originals{
      written(every_kind()), erf(21, 0, bytes, 2) + erf(25, 0, bytes),
      layout.pcap_header(0xA1B2C3D4, 197) + layout.pcap_record(erf(21, 0, bytes, 1))};
  int refused = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string file = originals[round % originals.size()];
    for (int i = 0; i < 3; ++i)
      file[random.below(file.size())] = static_cast<char>(random.chance(0.5) ? random.bits() : 0);
    refused += !read(file).error.empty();
  }
  EXPECT_GT(refused, 400);
  EXPECT_LT(refused, 3600);
}

}  // namespace
}  // namespace ibscope::testing
