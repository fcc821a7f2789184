// `ibscope support` gathers what a maker needs to find a fault. Each part is named here, so that no
// traffic and no key can get in.
#include <sys/klog.h>
#include <sys/utsname.h>

#include <cstring>
#include <filesystem>
#include <memory>

#include "capture/self_test.hpp"
#include "commands.hpp"
#include "ibscope/trace/output_file.hpp"
#include "temporary_folder.hpp"
#include "update/status.hpp"
#include "updates/new_folder.hpp"
#include "updates/program.hpp"

namespace ibscope::cli {
namespace {

std::string contents_or_cause(const std::string& path) {
  try {
    return std::string(trim(read_file(path, 64 << 10)));
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string versions_text() {
  utsname system{};
  uname(&system);
  return fmt::format("ibscope {}\nKernel {} {} {}\nDriver {}\n\n{}\n", IBSCOPE_VERSION,
                     system.release, system.version, system.machine,
                     std::filesystem::exists("/sys/module/ibscope")
                         ? "with the interface " + contents_or_cause("/sys/module/ibscope/version")
                         : "not loaded",
                     contents_or_cause("/etc/os-release"));
}

// Even the public key is left out, since it tells who the owner is.
Json status_without_key(const capture::DeviceEntry& entry) {
  try {
    UpdateTarget target(entry.name);
    if (!target.has_controller())
      return {{"device", entry.name}, {"error", "it has no controller"}};
    AnalyzerStatus status = AnalyzerStatus::of(target.controller());
    std::ranges::fill(status.state.key, 0);
    Json json = status_json(status);
    json.erase("key");
    json["has_key"] = status.state.has_key != 0;
    return json;
  } catch (const IoError& error) {
    return {{"device", entry.name}, {"error", error.what()}};
  }
}

Json driver_statistics(const std::string& card) {
  namespace fs = std::filesystem;
  Json json = Json::object();
  std::error_code absent;
  const fs::path folder = "/sys/class/ibscope" / fs::path(card).filename() / "statistics";
  for (const fs::directory_entry& file : fs::directory_iterator(folder, absent))
    json[file.path().filename().string()] = contents_or_cause(file.path());
  return json;
}

std::string driver_log() {
  constexpr int kReadAll = 3;
  constexpr int kBufferSize = 10;
  std::string log(std::max(klogctl(kBufferSize, nullptr, 0), 1), '\0');
  const int size = klogctl(kReadAll, log.data(), static_cast<int>(log.size()));
  if (size < 0) {
    const std::string cause =
        fmt::format("the kernel's log cannot be read: {}", std::strerror(errno));
    report(cause + "; run this as root to include the driver's lines");
    return cause + "\n";
  }
  log.resize(size);
  std::string lines;
  for (const std::string_view line : split(log, '\n')) {
    if (line.find("ibscope") != std::string_view::npos) lines += printable(line) + "\n";
  }
  return lines;
}

int write_support_archive(const std::string& output) {
  trace::OutputFile archive(output, trace::FileKind::kOnce);
  TemporaryFolder scratch;
  const std::string top = scratch.new_path("");
  std::filesystem::create_directory(top);
  updates::NewFolder folder(top + "/ibscope-support");
  const auto add_json = [&folder](const char* name, const Json& json) {
    folder.write(name, json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n");
  };

  folder.write("versions.txt", versions_text());
  add_json("devices.json", capture::devices_json(capture::list_devices()));
  Json statuses = Json::array();
  std::vector<capture::SelfTest> tests{capture::run_self_test("sim")};
  for (const capture::DeviceEntry& entry : capture::find_analyzers()) {
    statuses.push_back(status_without_key(entry));
    // The self-test starts a run, which clears the counts of the last one.
    if (!entry.slot.empty()) statuses.back()["driver"] = driver_statistics(entry.name);
    tests.push_back(capture::run_self_test(entry.name));
  }
  add_json("status.json", {{"analyzers", statuses}});
  add_json("selftest.json", capture::self_tests_json(tests));
  folder.write("driver.log", driver_log());
  folder.commit();

  const std::string packed = scratch.new_path(".tar.gz");
  updates::run_program({"tar", "--create", "--gzip", "--owner=0", "--group=0", "--numeric-owner",
                        "--force-local", "--file", packed, "--directory", top, "ibscope-support"});
  archive.write(read_file(packed, SIZE_MAX - 1));
  archive.commit();
  fmt::print(trace::names_stdout(output) ? stderr : stdout,
             "{}: versions, the driver's log, and the status and self-test of {} analyzer{}\n",
             printable(output), statuses.size(), statuses.size() == 1 ? "" : "s");
  return kDone;
}

}  // namespace

void add_support(Command& root) {
  const auto output = std::make_shared<std::string>("ibscope-support.tar.gz");
  root.subcommand("support", "Write an archive for a fault report, with no traffic and no keys")
      .option("-o,--output", "FILE", "(default ibscope-support.tar.gz)", store(*output))
      .runs([output] { return write_support_archive(*output); });
}

}  // namespace ibscope::cli
