#pragma once

#include <string>

#include "ibscope/protocol/attributes.hpp"

namespace ibscope::protocol {

// Turns the short notation of attributes.cpp into fields.
class GroupBuilder {
 public:
  // Starts a group. Names are put after `prefix`.
  GroupBuilder& group(std::string prefix, std::vector<Place> places);
  // "NAME:BITS" or "NAME:BITS:FORMAT", one after the other from that byte. "-" is a gap.
  GroupBuilder& at(std::uint32_t byte, std::string_view members);
  // libibmad's fields from `first` on, under Wireshark's names. "-" passes over one, and "=" takes
  // libibmad's name. With `aliases`, that name works beside Wireshark's.
  GroupBuilder& library(int first, std::string_view names, bool aliases = false);

  // A name for filters, which is present where the group is. Listings leave it out.
  GroupBuilder& presence();
  std::vector<FieldGroup> finish();

 private:
  void add(std::string_view name, std::uint32_t bit, std::uint32_t bits, std::string_view format);

  std::string prefix_;
  std::vector<FieldGroup> groups_;
};

}  // namespace ibscope::protocol
