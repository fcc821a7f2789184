#pragma once

#include <map>

#include "fabric/sweep.hpp"

namespace ibscope::fabric {

// The names of the nodes that have the LIDs, as far as a trace has shown them.
class LidNames {
 public:
  // These win over what is learnt.
  void take_from(const Fabric& fabric);
  void learn(const protocol::Subject& subject) {
    if (subject.layout.has(protocol::Header::kMad)) learn_from_mad(subject);
  }

  // As in " (node7)", printable. Empty if the name is unknown.
  [[nodiscard]] std::string note(std::uint64_t lid) const;
  [[nodiscard]] std::map<std::uint32_t, std::string> all() const;

 private:
  void learn_from_mad(const protocol::Subject& subject);
  [[nodiscard]] const std::string* name_of(std::uint32_t lid) const;

  std::unordered_map<std::uint32_t, std::string> given_;
  Sweep sweep_;
  bool is_full_ = false;
};

}  // namespace ibscope::fabric
