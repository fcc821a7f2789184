#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/assignments.hpp"
#include "fabric/lid_names.hpp"

namespace ibscope::analysis {

// The opcode's name, or what else the packet is.
std::string_view packet_name(const protocol::Subject& subject);
std::vector<std::string_view> error_names(const Record& record);

// Gives a single packet those fields of a row that make sense for it.
class PacketFields final : public protocol::RowFields {
 public:
  PacketFields(const protocol::Subject& packet, const Assignments& assignments,
               const fabric::LidNames* names = nullptr)
      : subject(packet), assignments_(assignments), names_(names) {
    subject.row = this;
  }
  PacketFields(const PacketFields&) = delete;
  PacketFields& operator=(const PacketFields&) = delete;

  static bool has(protocol::RowField field);
  [[nodiscard]] std::optional<std::uint64_t> number(protocol::RowField field) const override;
  [[nodiscard]] std::optional<std::string> text(protocol::RowField field) const override;

  protocol::Subject subject;

 private:
  [[nodiscard]] std::string decoded() const;
  [[nodiscard]] std::string summary() const;

  const Assignments& assignments_;
  const fabric::LidNames* names_;  // For the summary
};

}  // namespace ibscope::analysis
