#include "analysis/front_end.hpp"
#include "ibscope/protocol/ethernet.hpp"

namespace ibscope::ethernet {
namespace {

class Descriptor final : public analysis::FrontEnd {
 public:
  Descriptor() : analysis::FrontEnd(hw::Protocol::kEthernet) {}

  std::string_view packet_name(const protocol::Subject& /*subject*/) const override {
    return "not RoCE";
  }

  std::string packet_text(protocol::RowField field,
                          const analysis::PacketFields& packet) const override {
    return std::string(field == protocol::RowField::kSummary ? packet_name(packet.subject) : "");
  }

  // Without those that only repeat a source and a destination.
  std::vector<std::string_view> packet_fields() const override {
    std::vector<std::string_view> names;
    for (const protocol::Field& field : kFields) {
      if (field.format != Format::kBytes && (!field.again || field.again->later_bits == 0))
        names.push_back(field.name);
    }
    return names;
  }
};

}  // namespace

const analysis::FrontEnd& analysis_descriptor() {
  static const Descriptor kDescriptor;
  return kDescriptor;
}

}  // namespace ibscope::ethernet
