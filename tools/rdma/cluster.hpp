#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "rdma/mpi/ranks.hpp"

namespace ibscope::rdma {

// The processes that `mpirun` started together, or this one alone.
class Cluster {
 public:
  // Throws IoError if this is a rank and there is no MPI. `is_stopped` ends any wait.
  Cluster(std::uint64_t patience_ns, std::function<bool()> is_stopped);

  [[nodiscard]] std::size_t rank() const { return ranks_ ? ranks_->rank() : 0; }
  [[nodiscard]] std::size_t size() const { return ranks_ ? ranks_->size() : 1; }
  // As in "rank 2 (node7)".
  [[nodiscard]] std::string name_of(std::size_t rank) const;

  // Gives each rank a message, and takes one from each. Throws Failure with the name of a rank
  // that keeps the others waiting too long, and then refuses to go on.
  std::vector<std::string> exchange(std::vector<std::string> messages,
                                    const std::function<void()>& while_waiting = {});
  void finish();
  // Throws Failure if the user wants a stop.
  void check_for_stop() const;

 private:
  std::uint64_t patience_ns_;
  std::function<bool()> is_stopped_;
  std::unique_ptr<Ranks> ranks_;
  std::vector<std::string> hosts_;
  bool is_out_of_step_ = false;
};

// What a rank gives to a gather also says whether it has ended. Those that have not then fail.
std::string mark(const std::string& message, bool is_last);
std::vector<std::string> unmark(const Cluster& cluster, std::vector<std::string> messages,
                                bool is_last);

}  // namespace ibscope::rdma
