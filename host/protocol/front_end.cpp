#include "ibscope/protocol/front_end.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::protocol {

namespace {

using Table = std::array<const FrontEnd*, 256>;

// Not const, or GCC clears a layout with a string instruction that is slow to start.
[[gnu::used]] constinit std::array<std::uint16_t, kHeaders.size() + kAnchors> no_offsets{};

[[gnu::noinline]] Table index_by_number() {
  require_distinct(front_ends());
  Table table{};
  for (const FrontEnd* one : front_ends()) table[static_cast<std::size_t>(one->protocol)] = one;
  return table;
}

[[noreturn, gnu::noinline]] void refuse_protocol(hw::Protocol protocol) {
  throw IoError(fmt::format("the BusEngine has protocol {}; a newer ibscope knows it",
                            static_cast<unsigned>(protocol)));
}

}  // namespace

void require_distinct(std::span<const FrontEnd* const> all) {
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const FrontEnd* earlier : all.first(i)) {
      const bool same_number = earlier->protocol == all[i]->protocol;
      if (!same_number && earlier->link_type != all[i]->link_type) continue;
      throw InputError(fmt::format("the front ends {} and {} have the same {}", earlier->name,
                                   all[i]->name, same_number ? "protocol number" : "link type"));
    }
  }
}

const FrontEnd& front_end(hw::Protocol protocol) {
  static const Table kByNumber = index_by_number();
  if (const FrontEnd* const found = kByNumber[static_cast<std::size_t>(protocol)]) return *found;
  refuse_protocol(protocol);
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
    if ((one->recognise != nullptr && one->link_type == link_type) ||
        std::ranges::count(one->public_link_types, link_type) != 0)
      return &front_end(one->protocol);
  }
  return nullptr;
}

[[gnu::flatten]] Layout::Layout(const Record& record)
    : packet_(record.bytes),
      end_(record.original_length),
      payload_end_(end_),
      protocol_(record.protocol),
      offsets_(no_offsets) {
  front_end(record.protocol).place_headers(record, *this);
}

}  // namespace ibscope::protocol
