#pragma once

#include <mutex>
#include <optional>
#include <thread>

#include "child.hpp"
#include "view/folder.hpp"
#include "view/request.hpp"

namespace ibscope::cli {

// Runs one `ibscope record` at a time for the page.
class Recorder {
 public:
  explicit Recorder(const Folder& folder) : folder_(folder) {}
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  // A run that is on is stopped and saved.
  ~Recorder();

  void add_routes(Routes& routes);

 private:
  [[nodiscard]] Json devices() const;
  [[nodiscard]] std::vector<std::string> arguments_for(const Request& request) const;
  void start(const Request& request);
  void follow(Child& child);
  void control(const std::string& action);

  const Folder& folder_;
  std::mutex mutex_;
  std::optional<Child> child_;
  Json state_{{"running", false},
              {"output", ""},
              {"progress", Json()},
              {"summary", Json()},
              {"messages", ""}};
  std::jthread follower_;
};

}  // namespace ibscope::cli
