#include "container.hpp"
#include "formats.hpp"

namespace ibscope::trace {
namespace {

constexpr std::uint32_t kMicrosecondMagic = 0xA1B2C3D4;
constexpr std::uint32_t kNanosecondMagic = 0xA1B23C4D;
constexpr std::size_t kLinkTypeAt = 20;
constexpr std::size_t kFileHeaderBytes = 24;
constexpr std::size_t kRecordHeaderBytes = 16;

class Pcap : public Reader::Container {
 public:
  Pcap(InputFile& file, ByteOrder order, std::uint64_t tick_ns)
      : Container(file), order_(order), tick_ns_(tick_ns) {
    // The upper bits tell of a frame check sequence.
    link_type_ = order_.u32(file_.need(kFileHeaderBytes, "the pcap header"), kLinkTypeAt) & 0xFFFF;
    file_.skip(kLinkTypeAt);
    require_infiniband(link_type_);
    file_.skip(kFileHeaderBytes - kLinkTypeAt);
  }

  bool next(Entry& entry) override {
    while (advance()) {
      const std::size_t captured = order_.u32(take(kRecordHeaderBytes, "a record header"), 8);
      const Bytes record = take(kRecordHeaderBytes + captured, "a record");
      entry.record.time_ns =
          order_.u32(record, 0) * kNsPerSecond + order_.u32(record, 4) * tick_ns_;
      if (read_frame(link_type_, record.subspan(kRecordHeaderBytes), order_.u32(record, 12),
                     entry)) {
        return true;
      }
    }
    return false;
  }

 private:
  ByteOrder order_;
  std::uint64_t tick_ns_;
  std::uint32_t link_type_ = 0;
};

}  // namespace

std::unique_ptr<Reader::Container> open_pcap(InputFile& file) {
  const Bytes start = file.peek(4);
  if (start.size() < 4) return nullptr;
  for (const ByteOrder order : {ByteOrder{false}, ByteOrder{true}}) {
    const std::uint32_t magic = order.u32(start, 0);
    if (magic == kMicrosecondMagic || magic == kNanosecondMagic) {
      return std::make_unique<Pcap>(file, order, magic == kMicrosecondMagic ? 1000 : 1);
    }
  }
  return nullptr;
}

}  // namespace ibscope::trace
