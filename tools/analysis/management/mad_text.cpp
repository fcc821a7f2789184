#include "analysis/management/mad_text.hpp"

#include <fmt/format.h>

#include <map>

#include "analysis/packet.hpp"
#include "ibscope/protocol/attributes.hpp"
#include "ibscope/text.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

struct Highlight {
  const Field* field;
  std::string_view label;
  bool in_hex;
};

std::vector<Highlight> make_highlights() {
  // FIELD:LABEL, and :x for hexadecimal.
  constexpr std::string_view kList =
      "sa.lid:lid sa.endportlid:lid sa.portnum:port nodeinfo.nodeguid:guid:x "
      "nodeinfo.nodetype:type "
      "nodeinfo.numports:ports nodedescription.nodestring:name portinfo.lid:lid "
      "portinfo.portstate:state "
      "portinfo.linkwidthactive:width portinfo.linkspeedactive:speed switchinfo.linearfdbtop:top "
      "sminfo.guid:guid:x sminfo.priority:priority sminfo.smstate:state "
      "notice.trapnumberdeviceid:trap "
      "notice.issuerlid:from pathrecord.slid:slid pathrecord.dlid:dlid pathrecord.dgid:dgid "
      "pathrecord.sl:sl pathrecord.mtu:mtu mcmemberrecord.mgid:mgid mcmemberrecord.mlid:mlid:x "
      "linkrecord.fromlid:from linkrecord.fromport:port linkrecord.tolid:to linkrecord.toport:port "
      "linkrecord.serviceid:service:x informinfo.trapnumberdeviceid:trap "
      "portcounters.portselect:port "
      "portcounters.symbolerrorcounter:symbol_errors portcounters.portrcverrors:rcv_errors "
      "portcounters.portxmitpkts:sent portcounters.portrcvpkts:received "
      "portcounters_ext.portselect:port "
      "portcounters_ext.portxmitpkts:sent portcounters_ext.portrcvpkts:received "
      "cm.req.serviceid:service:x cm.req.localqpn:qp:x cm.rep.localqpn:to_qp:x "
      "cm.rej.reason:reason "
      "cm.req.remoteqpneecn:qp:x cm.sidr_req.serviceid:service:x cm.sidr_rep.qpn:qp:x";
  std::vector<Highlight> highlights;
  for (const std::string_view member : split(kList, ' ')) {
    const auto parts = split(member, ':');
    highlights.push_back({find_field(parts[0]), parts[1], parts.size() > 2});
  }
  return highlights;
}

}  // namespace

std::string mad_title(Bytes mad) {
  if (mad.size() < info(Header::kMad).bytes) return "short MAD";
  const auto management_class = static_cast<std::uint8_t>(read_field(mad, kMadMgmtclass));
  const auto method = static_cast<std::uint8_t>(read_field(mad, kMadMethod));
  std::string attribute = attribute_name(
      management_class, static_cast<std::uint16_t>(read_field(mad, kMadAttributeid)));
  if (management_class == mad::kCommunication && method == mad::kSend) return attribute;
  return TextBuffer().add(method_name(management_class, method), '(', attribute, ')').str();
}

std::string mad_status(Bytes mad) {
  static const std::map<std::uint32_t, std::string_view> kCommon{{0x00, "ok"},
                                                                 {0x01, "busy"},
                                                                 {0x02, "redirected"},
                                                                 {0x04, "unsupported version"},
                                                                 {0x08, "unsupported method"},
                                                                 {0x0C, "unsupported attribute"},
                                                                 {0x1C, "invalid value"}};
  static const std::map<std::uint32_t, std::string_view> kOfSa{
      {0x100, "no resources"}, {0x200, "invalid request"},
      {0x300, "no records"},   {0x400, "too many records"},
      {0x500, "invalid GID"},  {0x600, "too few components"},
      {0x700, "denied"}};
  const std::uint32_t management_class = read_field(mad, kMadMgmtclass);
  const std::uint32_t status =
      read_field(mad, kMadStatus) & ~(management_class == mad::kDirected ? mad::kDirectionBit : 0);
  const auto& names = management_class == mad::kAdministration && status > 0xFF ? kOfSa : kCommon;
  const auto found = names.find(status);
  return found != names.end() ? std::string(found->second) : fmt::format("status {:#06x}", status);
}

std::string mad_target(const Subject& subject) {
  std::string text;
  if (const Bytes path = bytes_named("smpdirected.initialpath", subject); !path.empty()) {
    const std::size_t hops = number_of("smpdirected.hopcount", subject);
    text = fmt::format("path {}", fmt::join(path.first(std::min(path.size(), hops + 1)), ","));
  }
  if (const std::uint32_t modifier =
          read_field(subject.layout.from(Header::kMad), kMadAttributemodifier))
    text += fmt::format("{}modifier {}", text.empty() ? "" : " ", modifier);
  return text;
}

std::string mad_highlights(const Subject& subject) {
  static const std::vector<Highlight> kHighlights = make_highlights();
  std::vector<std::string> parts;
  for (const auto& [field, label, in_hex] : kHighlights) {
    if (field->format == Format::kText) {
      if (const auto text = text_of(*field, subject))
        parts.push_back(fmt::format("{} '{}'", label, *text));
    } else if (const auto value = value_of(*field, subject)) {
      std::string& part = parts.emplace_back(fmt::format("{} ", label));
      if (in_hex) {
        part += fmt::format("{:#x}", *value);
      } else {
        append_number(part, field->format, *value);
      }
    }
  }
  return fmt::to_string(fmt::join(parts, " "));
}

}  // namespace ibscope::analysis
