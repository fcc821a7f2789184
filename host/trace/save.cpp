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
  const auto with_salvage = [&file](const std::exception& cause) {
    return fmt::format("{}; what came before is in {}", cause.what(), printable(file.salvage()));
  };
  bool has_records = false;
  for (Record record;;) {
    device::Read outcome{};
    try {
      outcome = device.read(record);
    } catch (const IoError& failure) {
      throw IoError(with_salvage(failure));
    } catch (const InputError& damage) {
      throw InputError(with_salvage(damage));
    }
    if (outcome == device::Read::kEnd) break;
    if (outcome != device::Read::kRecord) continue;
    writer.write(record);
    has_records = true;
  }
  if (!has_records && device.status().stop_reason == hw::StopReason::kNone)
    throw InputError("there is no run to save; arm the device first");
  file.commit();
  return device.status();
}

}  // namespace ibscope::trace
