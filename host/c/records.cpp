#include "records.hpp"

#include "descriptions.hpp"
#include "ibscope/error.hpp"

namespace ibscope::c {

void fill(ibscope_record& to, const Record& from) {
  to.time_ns = from.time_ns;
  to.bytes = from.bytes.data();
  to.codes = from.codes.empty() ? nullptr : from.codes.data();
  to.length = static_cast<std::uint32_t>(from.bytes.size());
  to.original_length = from.original_length;
  to.lost_packets = from.gap.packets;
  to.lost_others = from.gap.others;
  to.link_state = from.kind == Kind::kLinkState ? from.link_state.pack() : 0;
  to.output = from.kind == Kind::kOutput ? from.output.pack() : 0;
  to.kind = static_cast<std::uint8_t>(from.kind);
  to.dir = from.dir;
  to.errors = from.errors;
  to.trigger = from.trigger;
  to.ext = from.ext;
  to.omitted = from.omitted;
  to.protocol = static_cast<std::uint8_t>(from.protocol);
}

Record record_of(const ibscope_record& from) {
  if (from.kind >= IBSCOPE_KIND_TICK || from.dir >= hw::kDirections ||
      from.length > hw::kMaxPacketBytes || from.length > from.original_length ||
      (from.length != 0 && from.bytes == nullptr)) {
    throw InputError("this is no record that a device gives");
  }
  return {.kind = static_cast<Kind>(from.kind),
          .dir = from.dir,
          .errors = from.errors,
          .trigger = from.trigger != 0,
          .time_ns = from.time_ns,
          .bytes = {from.bytes, from.length},
          .original_length = from.original_length,
          .codes = {from.codes, from.codes != nullptr ? from.length : 0},
          .gap = {from.lost_packets, from.lost_others},
          .link_state = hw::LinkState::unpack(from.link_state),
          .output = hw::OutputChange::unpack(from.output),
          .ext = from.ext,
          .protocol = static_cast<hw::Protocol>(from.protocol),
          .omitted = static_cast<Omitted>(from.omitted & omitted::kMaybe),
          .description = description_numbered(from.described)};
}

}  // namespace ibscope::c
