#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace ibscope::sim {

// A thread that runs tasks in order. Neither it nor its owner spins, and it takes no signals.
//
// fork() waits until all workers are idle, so that the child has no task half done. There a worker
// starts a new thread with its next task.
class Worker {
 public:
  // Counts the tasks from 1.
  using Ticket = std::uint64_t;

  Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // Finishes the tasks first.
  ~Worker();

  // The task must neither throw nor wait for anything. If the system has no thread to give, the
  // caller runs it.
  Ticket post(std::function<void()> task);
  void wait(Ticket ticket);
  void wait_for_all() { wait(posted_); }

 private:
  struct Queue;
  struct Registry;

  std::unique_ptr<Queue> queue_;
  Ticket posted_ = 0;
};

}  // namespace ibscope::sim
