#include "ibscope/device/c_handle.hpp"
#include "ibscope/trace/reader.hpp"
#include "model/model_device.hpp"
#include "support/records.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

using ::testing::HasSubstr;

class CApi : public ::testing::Test {
 protected:
  ~CApi() override { ibscope_close(device); }

  const Packets sent = numbered(20, 100, 1000);
  ibscope_device* device = device::to_c_handle(sim::open_model(
      sim::ideal_link({}, [this] { return std::make_unique<sim::PacketList>(sent); })));
  ibscope_settings settings = IBSCOPE_DEFAULT_SETTINGS;
  Scratch scratch;
};

TEST_F(CApi, CapturesIntoATrace) {
  settings.trigger = "bth.psn == 7";
  settings.drop = "dir == 0";
  ibscope_trace* file = nullptr;
  ASSERT_EQ(ibscope_configure(device, &settings), IBSCOPE_OK);
  ASSERT_EQ(ibscope_trace_create(scratch.path("out").c_str(), &file), IBSCOPE_OK);
  ASSERT_EQ(ibscope_arm(device), IBSCOPE_OK);
  const ibscope_record* record = nullptr;
  while (ibscope_read(device, &record) == IBSCOPE_OK)
    ASSERT_EQ(ibscope_trace_write(file, record), IBSCOPE_OK);
  EXPECT_EQ(record, nullptr);
  EXPECT_EQ(ibscope_trace_commit(file), IBSCOPE_OK);
  EXPECT_EQ(ibscope_trace_commit(file), IBSCOPE_BAD_INPUT);
  ibscope_trace_close(file);

  Capture capture;
  trace::Reader reader(scratch.path("out"));
  while (const trace::Entry* const entry = reader.next())
    capture.records.emplace_back(entry->record);
  expect_same(capture.packets(), in_direction(sent, 1));
  EXPECT_EQ(reader.metadata().omitted, omitted::kMaybe);
  EXPECT_EQ(psn_of(capture.trigger().value()), 7U);
  EXPECT_TRUE(capture.of(Kind::kLinkState).at(0).link_state.up);

  const ibscope_status* status = nullptr;
  ASSERT_EQ(ibscope_get_status(device, &status), IBSCOPE_OK);
  EXPECT_EQ(status->trigger_time_ns, capture.trigger()->time_ns);
  EXPECT_EQ(status->dropped, 10U);
  EXPECT_EQ(status->directions[1].data_packets, 10U);
  EXPECT_EQ(status->stop_reason, IBSCOPE_STOP_REASON_EXTERNAL);
}

TEST_F(CApi, FailuresAreCodesWithAMessage) {
  settings.trigger = "nak thne ack";
  EXPECT_EQ(ibscope_configure(device, &settings), IBSCOPE_BAD_INPUT);
  EXPECT_THAT(ibscope_last_error(), HasSubstr("did you mean 'then'?"));
  EXPECT_EQ(ibscope_configure(device, nullptr), IBSCOPE_BAD_INPUT);
  EXPECT_EQ(ibscope_arm(nullptr), IBSCOPE_BAD_INPUT);

  ibscope_device* absent = device;
  EXPECT_EQ(ibscope_open("/dev/ibscope-absent", &absent), IBSCOPE_IO_FAILURE);
  EXPECT_THAT(ibscope_last_error(), HasSubstr("/dev/ibscope-absent: there is no such device"));
  EXPECT_EQ(absent, nullptr);

  ibscope_trace* file = nullptr;
  ASSERT_EQ(ibscope_trace_create(scratch.path("out").c_str(), &file), IBSCOPE_OK);
  const ibscope_record without_bytes{.length = 10, .original_length = 10};
  EXPECT_EQ(ibscope_trace_write(file, &without_bytes), IBSCOPE_BAD_INPUT);
  ibscope_trace_close(file);
  EXPECT_EQ(scratch.files(), 0);
}

TEST_F(CApi, SettingsOfANewerHeaderWorkUnlessTheyUseWhatIsNew) {
  struct {
    ibscope_settings known;
    std::uint64_t added;
  } newer{settings, 0};
  newer.known.size = sizeof newer;
  EXPECT_EQ(ibscope_configure(device, &newer.known), IBSCOPE_OK);
  newer.added = 1;
  EXPECT_EQ(ibscope_configure(device, &newer.known), IBSCOPE_BAD_INPUT);
  settings.size = 0;
  EXPECT_EQ(ibscope_configure(device, &settings), IBSCOPE_BAD_INPUT);
}

// Programs that were built against the first header must keep working.
TEST_F(CApi, NoFieldHasMoved) {
  EXPECT_EQ(offsetof(ibscope_settings, lanes), 64U);
  EXPECT_EQ(offsetof(ibscope_record, ext), 60U);
  EXPECT_EQ(offsetof(ibscope_status, directions), 88U);
  EXPECT_EQ(sizeof(ibscope_direction_status), 40U);
}

}  // namespace
}  // namespace ibscope::testing
