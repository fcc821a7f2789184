#include <gmock/gmock.h>
#include <sys/socket.h>

#include <array>
#include <filesystem>
#include <functional>
#include <future>
#include <thread>

#include "capture/export.hpp"
#include "capture/record.hpp"
#include "support/records.hpp"
#include "support/scratch.hpp"
#include "traffic/packet_stream.hpp"

namespace ibscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// More than a recording reads before it first looks at its controls.
constexpr std::size_t kPackets = 3000;

struct Log : capture::Observer {
  void opened(bool /*uploads*/, bool waits) override {
    events.emplace_back(waits ? "opened to wait" : "opened");
  }
  void notice(const std::string& text) override { events.push_back(text); }
  void armed() override {
    events.emplace_back("armed");
    when_armed();
  }
  [[nodiscard]] bool wants_progress() const override { return !share_replayed; }
  void progress(const capture::Progress& now) override {
    events.emplace_back("progress");
    share_replayed = now.share_replayed;
  }

  std::function<void()> when_armed = [] {};
  std::vector<std::string> events;
  std::optional<double> share_replayed;
};

std::size_t packets_in(const std::string& path) {
  trace::Reader reader(path);
  std::size_t count = 0;
  while (const trace::Entry* const entry = reader.next()) count += entry->record.is_packet();
  return count;
}

class CaptureLibrary : public ::testing::Test {
 protected:
  CaptureLibrary() { save_packets(numbered(kPackets, 8, 1000), options.setup.replay); }

  capture::RecordResult record() { return capture::record(options, log, controls); }

  Scratch scratch;
  capture::RecordOptions options{
      .device = "model", .output = scratch.path("out"), .setup = {.replay = scratch.path("in")}};
  Log log;
  std::stop_source stop;
  capture::Controls controls{stop.get_token()};
};

TEST_F(CaptureLibrary, OptionsTakeTheNamesAndTextsOfTheFlags) {
  options.set("buffer", "4KiB");
  options.set("codes", "true");
  EXPECT_EQ(options.settings.buffer_bytes, 4096);
  EXPECT_TRUE(options.settings.codes);
  EXPECT_EQ(options.simulation_flag, "");
  options.set("rate", "QDR");
  EXPECT_EQ(options.setup.link.speed.rate, hw::Rate::kQdr);
  EXPECT_EQ(options.simulation_flag, "--rate");
}

TEST_F(CaptureLibrary, AnErrorSaysWhichOptionIsBad) {
  for (const std::string name : {"buffer", "codes", "width", "colour"}) {
    try {
      options.set(name, "blue");
      ADD_FAILURE() << name << " took it";
    } catch (const capture::BadOption& error) {
      EXPECT_EQ(error.name(), name);
    }
  }
}

TEST_F(CaptureLibrary, TheObserverHearsEachStep) {
  options.set("trigger", scratch.write("t", "state a { on bth.psn == 7 -> trigger }\nstate b { }"));
  const capture::RecordResult result = record();
  EXPECT_THAT(log.events,
              ElementsAre("opened to wait", HasSubstr("'b' is unreachable"), "armed", "progress"));
  EXPECT_GT(log.share_replayed.value_or(0), 0);
  EXPECT_EQ(result.summary["trigger_packet"], 8);
  EXPECT_FALSE(result.missed_trigger);
  EXPECT_EQ(packets_in(result.path), kPackets);
}

TEST_F(CaptureLibrary, AStopSavesWhatWasRecorded) {
  log.when_armed = [this] { stop.request_stop(); };
  const capture::RecordResult result = record();
  EXPECT_EQ(result.status.stop_reason, hw::StopReason::kCommand);
  EXPECT_LT(result.status.recorded, kPackets);
  EXPECT_EQ(packets_in(options.output), result.status.recorded);
}

TEST_F(CaptureLibrary, AbortingTheUploadEndsTheRunToo) {
  log.when_armed = [this] { controls.abort_upload = true; };
  EXPECT_EQ(record().status.stop_reason, hw::StopReason::kCommand);
}

TEST_F(CaptureLibrary, TheButtonTriggersTheRtlOnAnotherThread) {
  options.set("mode", "manual");
  options.set("buffer", "1KiB");
  EXPECT_TRUE(record().missed_trigger);

  options.device = "sim";
  log.when_armed = [this] { controls.press_button = true; };
  const auto result = std::async(std::launch::async, [this] { return record(); }).get();
  EXPECT_FALSE(result.missed_trigger);
  EXPECT_EQ(result.status.stop_reason, hw::StopReason::kBufferFull);
  EXPECT_FALSE(controls.press_button);
}

TEST_F(CaptureLibrary, TheLinkCarriesWhatAnotherThreadSends) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  std::jthread sending([end = ends[1]] {
    sim::Channel recorder{Descriptor(end)};
    recorder.receive();
    for (const Packet& packet : numbered(5, 8)) sim::send_packet(recorder, packet);
    recorder.send(sim::MessageType::kEnd);
  });
  sim::Channel source{Descriptor(ends[0])};
  options.setup.replay.clear();
  options.connect = [&source](hw::Protocol) { return &source; };
  EXPECT_EQ(packets_in(record().path), 5);
}

TEST_F(CaptureLibrary, ADamagedReplayIsALateFailureWithItsTraceBesideTheOutput) {
  std::filesystem::copy(options.setup.replay, options.output);
  std::filesystem::resize_file(options.setup.replay,
                               file_size(std::filesystem::path(options.output)) - 10);
  const capture::RecordResult result = record();
  ASSERT_TRUE(result.late_failure);
  EXPECT_THROW(std::rethrow_exception(result.late_failure), InputError);
  EXPECT_EQ(packets_in(result.path), kPackets - 1);
  EXPECT_EQ(packets_in(options.output), kPackets);
}

TEST_F(CaptureLibrary, AnExportCopiesTheSelectionUnlessItIsStopped) {
  const auto run = [this] {
    capture::Selection selection{.source = {options.setup.replay},
                                 .where = trigger::Expression::parse("bth.psn < 10")};
    capture::export_packets(selection, {options.output}, log, stop.get_token());
  };
  run();
  EXPECT_EQ(packets_in(options.output), 10);

  std::filesystem::remove(options.output);
  stop.request_stop();
  EXPECT_THAT(message_of<IoError>(run), HasSubstr("stopped"));
  EXPECT_EQ(scratch.files(), 1);
}

}  // namespace
}  // namespace ibscope::testing
