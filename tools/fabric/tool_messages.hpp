#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fabric/fabric.hpp"

namespace ibscope::fabric {

// The warnings and progress lines that ibnetdiscover mixes into its output.
class ToolMessages {
 public:
  // Takes them out of the text. The other lines keep their numbers.
  explicit ToolMessages(std::string& text);

  // Gives the fabric a notice of each warning, and takes from it what the tool made up for want of
  // an answer.
  void apply_to(Fabric& fabric) const;

 private:
  // An SMP that got no good answer.
  struct Failure {
    bool operator==(const Failure&) const = default;

    std::string route;            // Such as "0,1,7"
    std::uint32_t attribute = 0;  // 0 if the warning does not say
    bool timed_out = true;
  };

  void take_warning(std::string_view line);
  void take_progress(std::string_view line);

  std::vector<Failure> failures_;  // The first ones
  std::vector<std::string> other_warnings_;
  std::size_t unlisted_ = 0;
  std::optional<std::uint64_t> origin_guid_;
  std::uint32_t origin_port_ = 0;
};

}  // namespace ibscope::fabric
