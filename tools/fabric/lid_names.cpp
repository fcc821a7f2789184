#include "fabric/lid_names.hpp"

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::fabric {

void LidNames::take_from(const Fabric& fabric) {
  for (const Node& node : fabric.nodes) {
    for (std::uint32_t port = node.is_switch ? 0 : 1;
         port <= (node.is_switch ? 0 : node.last_port()); ++port) {
      const std::uint32_t lid = node.lid(port).value_or(0);
      const std::uint32_t count =
          lid == 0 ? 0 : 1U << node.ports[port].info.get(IB_PORT_LMC_F).value_or(0);
      for (std::uint32_t more = 0; more < count; ++more) given_[lid + more] = node.name();
    }
  }
}

void LidNames::learn_from_mad(const protocol::Subject& subject) {
  try {
    if (!is_full_) sweep_.add(subject);
  } catch (const InputError&) {
    is_full_ = true;
  }
}

const std::string* LidNames::name_of(std::uint32_t lid) const {
  const auto found = given_.find(lid);
  const std::string* const name =
      found != given_.end() ? &found->second : sweep_.description_of(lid);
  return name != nullptr && !name->empty() ? name : nullptr;
}

std::string LidNames::note(std::uint64_t lid) const {
  const std::string* const name =
      lid <= kLastLid ? name_of(static_cast<std::uint32_t>(lid)) : nullptr;
  return name != nullptr ? " (" + printable(*name) + ")" : "";
}

std::map<std::uint32_t, std::string> LidNames::all() const {
  std::map<std::uint32_t, std::string> names;
  for (std::uint32_t lid = 1; lid <= kLastLid; ++lid) {
    if (const std::string* const name = name_of(lid)) names[lid] = printable(*name);
  }
  return names;
}

}  // namespace ibscope::fabric
