#include "ibscope/protocol/front_end.hpp"

#include <fmt/format.h>

#include <array>
#include <map>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::protocol {

namespace {

using Table = std::array<const FrontEnd*, 256>;

// Two front ends with one number or link type would decode each other's packets, so the program
// refuses to work at all.
Table index_by_number() {
  Table table{};
  std::map<std::uint32_t, const FrontEnd*> by_link_type;
  const auto claim = [](const FrontEnd*& owner, const FrontEnd* one, std::string_view what) {
    if (owner != nullptr) {
      throw InputError(
          fmt::format("the front ends {} and {} have the same {}", owner->name, one->name, what));
    }
    owner = one;
  };
  for (const FrontEnd* one : front_ends()) {
    claim(table[static_cast<std::size_t>(one->protocol)], one, "protocol number");
    claim(by_link_type[one->link_type], one, "link type");
  }
  return table;
}

}  // namespace

const FrontEnd& front_end(hw::Protocol protocol) {
  static const Table kByNumber = index_by_number();
  if (const FrontEnd* const found = kByNumber[static_cast<std::size_t>(protocol)]) return *found;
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
    if (one->recognise != nullptr && one->link_type == link_type) return &front_end(one->protocol);
  }
  return nullptr;
}

Layout::Layout(const Record& record)
    : packet_(record.bytes),
      end_(record.original_length),
      payload_end_(end_),
      protocol_(record.protocol) {
  front_end(record.protocol).place_headers(record, *this);
}

std::optional<std::uint32_t> virtual_lane_of(const Subject& subject) {
  const std::optional<HeaderField>& field = front_end(subject.record.protocol).virtual_lane;
  if (!field || subject.record.kind != Kind::kDataPacket || !subject.layout.has(field->header))
    return std::nullopt;
  return read_field(subject.layout.from(field->header), *field);
}

}  // namespace ibscope::protocol
