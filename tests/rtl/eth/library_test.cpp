// Programs that write a trace without knowing what their device taps.
#include "ibscope/device/c_handle.hpp"
#include "ibscope/trace/writer.hpp"
#include "rtl/eth/frames.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

class EthernetLibrary : public ::testing::Test {
 protected:
  EthernetLibrary() { rig.open(sent); }

  void expect_ethernet_in_the_trace() const {
    trace::Reader reader(path);
    std::size_t frames = 0;
    while (const trace::Entry* const entry = reader.next()) {
      const Record& record = entry->record;
      EXPECT_EQ(record.protocol, hw::Protocol::kEthernet) << name(record.kind);
      if (!record.is_packet()) continue;
      EXPECT_TRUE(record.is_roce());
      EXPECT_EQ(record.dir, sent.at(frames++).dir);
    }
    EXPECT_EQ(frames, sent.size());
  }

  const Packets sent{roce_frame(100, 0), roce_frame(100, 1)};
  EthernetRig rig{10, 1};
  Scratch scratch;
  const std::string path = scratch.path("out");
};

TEST_F(EthernetLibrary, InC) {
  ibscope_device* const device = device::to_c_handle(std::move(rig.device));
  ibscope_trace* file = nullptr;
  ASSERT_EQ(ibscope_trace_create(path.c_str(), &file), IBSCOPE_OK);
  ASSERT_EQ(ibscope_arm(device), IBSCOPE_OK);
  const ibscope_record* record = nullptr;
  for (int outcome = 0; (outcome = ibscope_read(device, &record)) != IBSCOPE_END;) {
    if (outcome == IBSCOPE_NOTHING_YET) continue;
    ASSERT_EQ(ibscope_trace_write(file, record), IBSCOPE_OK);
  }
  EXPECT_EQ(ibscope_trace_commit(file), IBSCOPE_OK);
  ibscope_trace_close(file);
  ibscope_close(device);
  expect_ethernet_in_the_trace();
}

TEST_F(EthernetLibrary, InCpp) {
  trace::OutputFile file(path);
  trace::Writer writer(file, "{}");
  rig.device->arm();
  Record record;
  for (device::Read outcome{}; (outcome = rig.device->read(record)) != device::Read::kEnd;) {
    if (outcome == device::Read::kRecord) writer.write(record);
  }
  file.commit();
  expect_ethernet_in_the_trace();
}

}  // namespace
}  // namespace ibscope::testing
