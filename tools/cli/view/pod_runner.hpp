#pragma once

#include <mutex>

#include "view/folder.hpp"
#include "view/request.hpp"

namespace ibscope::cli {

// A pod that the page drives. The model is deterministic, so each step records all steps so far.
class PodRunner {
 public:
  explicit PodRunner(const Folder& folder) : folder_(folder) {}

  void add_routes(Routes& routes);

 private:
  Json take_step(const Request& request);
  // Gives what the last step printed. Throws InputError if it was refused.
  [[nodiscard]] std::string record(const std::vector<std::string>& steps,
                                   const std::string& output);
  [[nodiscard]] std::string free_name() const;
  [[nodiscard]] Json state() const;

  const Folder& folder_;
  std::mutex mutex_;
  std::string output_;
  std::uint32_t checksum_ = 0;      // Of the frames that it was last given
  std::vector<std::string> steps_;  // Calls of the shell, as Lua
  std::string result_;
};

}  // namespace ibscope::cli
