#include <fmt/core.h>

#include "container.hpp"
#include "formats.hpp"

namespace ibscope::trace {
namespace {

unsigned type_of(Bytes header) { return header[erf::kTypeAt] & ~unsigned{erf::kMoreExtensions}; }

std::size_t length_of(Bytes header) {
  return load_big<std::uint16_t>(&header[erf::kRecordLengthAt]);
}

class Erf : public Reader::Container {
 public:
  using Container::Container;

  bool next(Entry& entry) override {
    while (advance()) {
      const std::size_t length = length_of(take(erf::kHeaderBytes, "an ERF header"));
      if (length < erf::kHeaderBytes) {
        file_.fail(fmt::format("an ERF record claims {} bytes, less than its header", length));
      }
      const Bytes record = take(length, "an ERF record");
      if (type_of(record) != erf::kPadding && read_frame(kLinkTypeErf, record, 0, entry))
        return true;
    }
    return false;
  }
};

}  // namespace

// ERF has no magic number, so a first header that makes sense has to do.
std::unique_ptr<Reader::Container> open_erf(InputFile& file) {
  const Bytes header = file.peek(erf::kHeaderBytes);
  if (header.size() < erf::kHeaderBytes || length_of(header) < erf::kHeaderBytes) return nullptr;
  const unsigned type = type_of(header);
  if (type == 0 || (type > erf::kMetadata && type != erf::kPadding)) return nullptr;
  return std::make_unique<Erf>(file, Links::kInfiniband);
}

}  // namespace ibscope::trace
