#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/assignments.hpp"
#include "fabric/lid_names.hpp"

namespace ibscope::analysis {

// The opcode's name, or what else the packet is.
std::string_view packet_name(const protocol::Subject& subject);
std::vector<std::string_view> error_names(const Record& record);

// The fields that a user has named, of the headers that the packet has.
std::vector<const protocol::Field*> described_fields(const protocol::Subject& subject);
// The name of the field's value, or else the value. Nothing if the packet lacks the field.
std::optional<std::string> value_text(const protocol::Field& field,
                                      const protocol::Subject& subject);
// Such as "  id 3  resp okay".
std::string described_text(const protocol::Subject& subject);

// Gives a single packet those fields of a row that make sense for it.
class PacketFields final : public protocol::RowFields {
 public:
  PacketFields(const protocol::Subject& packet, const Assignments& assigned,
               const fabric::LidNames* names = nullptr)
      : subject(packet), assignments(assigned), lid_names(names) {
    subject.row = this;
  }
  PacketFields(const PacketFields&) = delete;
  PacketFields& operator=(const PacketFields&) = delete;

  static bool has(protocol::RowField field);
  [[nodiscard]] std::optional<std::uint64_t> number(protocol::RowField field) const override;
  [[nodiscard]] std::optional<std::string> text(protocol::RowField field) const override;

  protocol::Subject subject;
  const Assignments& assignments;
  const fabric::LidNames* lid_names;  // For the summary; may be null
};

}  // namespace ibscope::analysis
