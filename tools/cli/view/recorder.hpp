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
  // Flags of `ibscope record`, by name.
  using Flags = std::map<std::string, std::string>;

  [[nodiscard]] std::string relative_path(const std::string& name) const;
  [[nodiscard]] Flags flags_of(const Request& request) const;
  void start(const Request& request);
  void record(const Flags& flags, const std::string& output);
  void control(const std::string& action);

  void notice(const std::string& text) override;
  [[nodiscard]] bool wants_progress() const override { return true; }
  void progress(const capture::Progress& progress) override;

  const Folder& folder_;
  std::mutex mutex_;
  Json state_{{"running", false},
              {"output", ""},
              {"progress", Json()},
              {"summary", Json()},
              {"messages", ""}};
  capture::Controls controls_;
  std::jthread thread_;
};

}  // namespace ibscope::cli
