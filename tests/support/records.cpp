#include "support/records.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <numeric>

#include "ibscope/device/ring_reader.hpp"
#include "ibscope/error.hpp"
#include "ibscope/protocol/builder.hpp"
#include "ibscope/trace/writer.hpp"
#include "ibscope/units.hpp"

namespace ibscope::testing {
namespace {

template <typename T, typename Predicate>
std::vector<T> select(const std::vector<T>& all, Predicate wanted) {
  std::vector<T> chosen;
  std::copy_if(all.begin(), all.end(), std::back_inserter(chosen), wanted);
  return chosen;
}

}  // namespace

Saved::Saved(const Record& record)
    : kind(record.kind),
      dir(record.dir),
      errors(record.errors),
      trigger(record.trigger),
      time_ns(record.time_ns),
      bytes(record.bytes.begin(), record.bytes.end()),
      original_length(record.original_length),
      codes(record.codes.begin(), record.codes.end()),
      gap(record.gap),
      link_state(record.link_state),
      output(record.output),
      ext(record.ext) {}

Record Saved::view() const {
  return {kind,  dir, errors,     trigger, time_ns, bytes, original_length,
          codes, gap, link_state, output,  ext};
}

std::ostream& operator<<(std::ostream& out, const Saved& record) {
  const Bytes start = Bytes(record.bytes).first(std::min<std::size_t>(record.bytes.size(), 32));
  return out << fmt::format("{} dir {} at {} errors {:#x}{} {}/{} bytes {:02x}", name(record.kind),
                            record.dir, record.time_ns, record.errors,
                            record.trigger ? " trigger" : "", record.bytes.size(),
                            record.original_length, fmt::join(start, ""));
}

std::vector<Saved> Capture::packets() const {
  return select(records, [](const Saved& record) { return record.view().is_packet(); });
}

std::vector<Saved> Capture::of(Kind kind) const {
  return select(records, [kind](const Saved& record) { return record.kind == kind; });
}

std::optional<Saved> Capture::trigger() const {
  const auto marked = select(records, [](const Saved& record) { return record.trigger; });
  EXPECT_LE(marked.size(), 1U);
  return marked.empty() ? std::nullopt : std::optional(marked.front());
}

std::uint64_t Capture::lost() const {
  std::uint64_t sum = 0;
  for (const Saved& record : records) sum += record.gap.packets;
  return sum;
}

std::uint64_t Capture::ring_bytes() const {
  std::uint64_t sum = 0;
  for (const Saved& record : records) sum += device::record_bytes(record.view());
  return sum;
}

Capture drain(device::Device& device) {
  Capture capture;
  Record record;
  for (device::Read outcome{}; outcome != device::Read::kEnd;) {
    outcome = device.read(record);
    if (outcome == device::Read::kRecord) capture.records.emplace_back(record);
  }
  capture.status = device.status();
  return capture;
}

Capture drain_until_failure(device::Device& device, const std::string& cause) {
  Capture capture;
  try {
    Record record;
    for (device::Read outcome{}; (outcome = device.read(record)) != device::Read::kEnd;) {
      if (outcome == device::Read::kRecord) capture.records.emplace_back(record);
    }
    ADD_FAILURE() << "the run ended well";
  } catch (const IoError& failure) {
    EXPECT_NE(std::string(failure.what()).find(cause), std::string::npos) << failure.what();
  }
  return capture;
}

sim::TrafficOptions varied_traffic(std::uint64_t seed, std::uint64_t packets) {
  sim::TrafficOptions options{
      .seed = seed, .packets = packets, .weights = {}, .most_payload = 70, .grh_share = 0.3};
  options.weights[sim::kAny] = 8;
  options.weights[sim::kCredit] = 1;
  return options;
}

Packets numbered(std::size_t count, std::size_t payload_bytes, std::uint64_t spacing_ns) {
  Packets packets;
  for (std::size_t i = 0; i < count; ++i) {
    auto builder = protocol::PacketBuilder::transport(protocol::kUcSendOnly, payload_bytes);
    const auto payload = builder.from(protocol::Header::kPayload);
    std::iota(payload.begin(), payload.end(), static_cast<std::uint8_t>(i));
    packets.push_back({.dir = static_cast<std::uint8_t>(i % 2),
                       .time_ns = sim::TrafficOptions{}.start_ns + i * spacing_ns,
                       .bytes = builder.set(protocol::kBthPsn, i).seal()});
  }
  return packets;
}

std::uint32_t psn_of(const Saved& record) {
  const protocol::Layout layout(record.kind, record.bytes);
  return protocol::read_field(layout.from(protocol::Header::kBth), protocol::kBthPsn);
}

void expect_same(const std::vector<Saved>& recorded, const Packets& sent) {
  for (std::size_t i = 0; i < std::min(recorded.size(), sent.size()); ++i) {
    Saved expected(sim::to_record(sent[i]));
    expected.time_ns = recorded[i].time_ns;
    expected.trigger = recorded[i].trigger;
    expected.codes = recorded[i].codes;
    ASSERT_EQ(recorded[i], expected) << "packet " << i;
  }
  EXPECT_EQ(recorded.size(), sent.size());
}

Packets in_direction(const Packets& packets, int dir) {
  return select(packets, [dir](const Packet& packet) { return packet.dir == dir; });
}

std::vector<Saved> in_direction(const std::vector<Saved>& records, int dir) {
  return select(records, [dir](const Saved& record) { return record.dir == dir; });
}

void save_packets(const Packets& packets, const std::string& path) {
  trace::OutputFile file(path);
  trace::Writer writer(file, "{}");
  for (const Packet& packet : packets) writer.write(sim::to_record(packet));
  file.commit();
}

std::uint64_t number_from(const char* variable, std::uint64_t usual) {
  const char* const asked = std::getenv(variable);
  return asked != nullptr ? parse_number(asked) : usual;
}

std::vector<std::uint64_t> seeds(std::uint64_t count) {
  if (const char* const one = std::getenv("IBSCOPE_SEED")) return {parse_number(one)};
  std::vector<std::uint64_t> all(count);
  std::iota(all.begin(), all.end(), 1);
  return all;
}

std::string repeat_hint(std::uint64_t seed) {
  const auto* const test = ::testing::UnitTest::GetInstance()->current_test_info();
  return fmt::format("IBSCOPE_SEED={} IBSCOPE_WAVES=failure.fst {} --gtest_filter={}.{}", seed,
                     std::filesystem::read_symlink("/proc/self/exe").string(),
                     test->test_suite_name(), test->name());
}

}  // namespace ibscope::testing
