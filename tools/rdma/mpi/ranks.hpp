#pragma once

#include <optional>
#include <string>

namespace ibscope::rdma {

// Messages between the processes of an MPI job. It is a module, so that only such a job loads MPI.
class Ranks {
 public:
  virtual ~Ranks() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  // Neither waits. Messages from one rank keep their order.
  virtual void send(int to, std::string message) = 0;
  virtual std::optional<std::string> receive(int from) = 0;
  // Only for a job in which all ranks get this far. Otherwise the launcher ends the others.
  virtual void finish() = 0;
};

extern "C" Ranks* ibscope_join_ranks();

}  // namespace ibscope::rdma
