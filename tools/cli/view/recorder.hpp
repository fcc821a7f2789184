#pragma once

#include <mutex>
#include <thread>

#include "capture/record.hpp"
#include "view/folder.hpp"
#include "view/request.hpp"

namespace ibscope::cli {

// Makes one recording at a time for the page, on a thread of its own. When it is destroyed, a run
// that is on is stopped and saved.
class Recorder final : private capture::Observer {
 public:
  explicit Recorder(const Folder& folder) : folder_(folder) {}

  void add_routes(Routes& routes);

 private:
  [[nodiscard]] capture::RecordOptions options_to_start(const Request& form) const;
  void start(const Request& request);
  void record(const capture::RecordOptions& options);
  void control(const std::string& action);

  void notice(const std::string& text) override;
  [[nodiscard]] bool wants_progress() const override { return true; }
  void progress(const capture::Progress& progress) override;

  // Only while the mutex is held.
  void add_sample(const device::Status& status);

  const Folder& folder_;
  std::mutex mutex_;
  Json state_{{"number", 0}, {"running", false}};  // Of the current or last run
  capture::Controls controls_;
  std::jthread thread_;
};

}  // namespace ibscope::cli
