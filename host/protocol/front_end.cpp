#include "ibscope/protocol/front_end.hpp"

#include <fmt/format.h>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::protocol {

const FrontEnd& front_end(hw::Protocol protocol) {
  for (const FrontEnd* one : front_ends()) {
    if (one->protocol == protocol) return *one;
  }
  throw IoError(fmt::format("the BusEngine has protocol {}; a newer ibscope knows it",
                            static_cast<unsigned>(protocol)));
}

const FrontEnd& front_end_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const FrontEnd* one : front_ends()) {
    if (one->name == lower_case(trim(name))) return *one;
    names.push_back(one->name);
  }
  throw InputError(fmt::format("{} is not one of {}", in_quotes(name), fmt::join(names, ", ")));
}

const FrontEnd* front_end_with_link_type(std::uint32_t link_type) {
  for (const FrontEnd* one : front_ends()) {
    if (one->recognise != nullptr && one->link_type == link_type) return one;
  }
  return nullptr;
}

Layout::Layout(const Record& record) : packet_(record.bytes), protocol_(record.protocol) {
  front_end(record.protocol).place_headers(record, *this);
}

std::optional<std::uint32_t> virtual_lane_of(const Subject& subject) {
  const std::optional<HeaderField>& field = front_end(subject.record.protocol).virtual_lane;
  if (!field || subject.record.kind != Kind::kDataPacket || !subject.layout.has(field->header))
    return std::nullopt;
  return read_field(subject.layout.from(field->header), *field);
}

}  // namespace ibscope::protocol
