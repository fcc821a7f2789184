// The toy protocol on the host. A packet is one 32-bit word: an opcode, and then 24 bits of value.
#include "ibscope/protocol/front_end.hpp"

namespace ibscope::toy {
namespace {

constexpr hw::Protocol kProtocol{15};
constexpr std::uint32_t kLinkTypeUser15 = 162;
constexpr std::uint32_t kWordBytes = 4;
// The RTL tells the matcher that anchor 1 is at the first byte.
constexpr protocol::Header kWord = protocol::own_header(kProtocol, 1);

protocol::Recognition recognise(Record& record) {
  return record.original_length == kWordBytes ? protocol::Recognition::kOwn
                                              : protocol::Recognition::kForeign;
}

void place_headers(const Record& /*record*/, protocol::Layout& layout) {
  layout.place(protocol::Header::kFrame, 0);
  layout.place(kWord, 0);
}

}  // namespace

const protocol::FrontEnd& host_descriptor() {
  static const protocol::FrontEnd kDescriptor{
      .name = "toy",
      .title = "Toy",
      .protocol = kProtocol,
      .link_type = kLinkTypeUser15,
      .recognise = recognise,
      .frame_format = "word of four bytes",
      .place_headers = place_headers,
      .fields = {protocol::whole_header("toy", kWord, kWordBytes),
                 protocol::field_of({"toy.op", kWord, 0, 8}),
                 protocol::field_of({"toy.value", kWord, 8, 24})},
      .opcode_field = "toy.op",
      .opcodes = {{"toy.ping", 1}, {"toy.pong", 2}}};
  return kDescriptor;
}

}  // namespace ibscope::toy
