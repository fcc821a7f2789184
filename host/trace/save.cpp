#include "ibscope/trace/save.hpp"

#include <fmt/core.h>

#include "ibscope/text.hpp"
#include "ibscope/trace/writer.hpp"

namespace ibscope::trace {

device::Status save(device::Device& device, const std::string& path) {
  const device::Info& info = device.info();
  OutputFile file(path);
  Writer writer(file,
                {.settings = R"({"made_by":"libibscope )" IBSCOPE_VERSION R"("})",
                 .description = info.description},
                info.link_type());
  writer.keep_on_failure();
  for (Record record;;) {
    device::Read outcome{};
    try {
      outcome = device.read(record);
    } catch (const IoError& failure) {
      throw IoError(
          fmt::format("{}; what came before is in {}", failure.what(), printable(file.salvage())));
    }
    if (outcome == device::Read::kEnd) break;
    if (outcome == device::Read::kRecord) writer.write(record);
  }
  file.commit();
  return device.status();
}

}  // namespace ibscope::trace
