#include "analysis/faults.hpp"

#include <fmt/core.h>

#include "analysis/front_end.hpp"

namespace ibscope::analysis {

std::vector<Fault> faults_of(const protocol::Subject& subject) {
  const Record& record = subject.record;
  const FrontEnd& link = front_end(record.protocol);
  std::vector<Fault> faults;
  for (std::size_t bit = 0; bit < hw::kErrorNames.size(); ++bit) {
    const auto error = static_cast<hw::Error>(bit);
    if (!record.has(error)) continue;
    Fault fault = front_end(record.transport()).explain(subject, error);
    if (fault.text.empty()) fault = link.explain(subject, error);
    if (fault.text.empty()) fault.text = link.error_text(error_bit(error));
    if (fault.text.empty())
      fault.text = fmt::format("it has the error {}", link.host.error_name(bit));
    faults.push_back(std::move(fault));
  }
  return faults;
}

}  // namespace ibscope::analysis
