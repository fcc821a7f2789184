#include "bench/worker.hpp"

#include <pthread.h>

#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <set>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>

namespace ibscope::sim {

struct Worker::Queue {
  bool start() {
    // A new thread inherits the mask.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
      thread = std::thread([this] { serve(); });
    } catch (const std::system_error&) {
      // The result says so.
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return thread.joinable();
  }

  void serve() {
    std::unique_lock lock(mutex);
    for (;;) {
      has_work.wait(lock, [this] { return !tasks.empty() || is_closed; });
      if (tasks.empty()) return;
      const std::function<void()>& task = tasks.front();
      lock.unlock();
      task();
      lock.lock();
      tasks.pop_front();
      ++done;
      has_progressed.notify_all();
    }
  }

  std::mutex mutex;
  std::condition_variable has_work;
  std::condition_variable has_progressed;
  std::deque<std::function<void()>> tasks;  // The first stays while it runs
  Ticket done = 0;
  bool is_closed = false;
  std::thread thread;
};

// All workers of the process, for fork().
struct Worker::Registry {
  // It is never destroyed, since a worker or a fork may outlast the static objects.
  static Registry& get() {
    static Registry& one = *new Registry;
    return one;
  }

  Registry() { pthread_atfork(hold_all, release_all, renew_all); }

  static void hold_all() {
    get().mutex.lock();
    for (Worker* const worker : get().workers) {
      Queue& queue = *worker->queue_;
      std::unique_lock lock(queue.mutex);
      queue.has_progressed.wait(lock, [&queue] { return queue.tasks.empty(); });
      std::ignore = lock.release();
    }
  }

  static void release_all() {
    for (Worker* const worker : get().workers) worker->queue_->mutex.unlock();
    get().mutex.unlock();
  }

  // The old queues count on threads that the child lacks, so they cannot even be destroyed.
  static void renew_all() {
    for (Worker* const worker : get().workers) {
      const Ticket done = worker->queue_.release()->done;
      worker->queue_ = std::make_unique<Queue>();
      worker->queue_->done = done;
    }
    get().mutex.unlock();
  }

  std::mutex mutex;
  std::set<Worker*> workers;
};

Worker::Worker() : queue_(std::make_unique<Queue>()) {
  const std::scoped_lock lock(Registry::get().mutex);
  Registry::get().workers.insert(this);
}

Worker::~Worker() {
  {
    const std::scoped_lock lock(queue_->mutex);
    queue_->is_closed = true;
  }
  queue_->has_work.notify_one();
  if (queue_->thread.joinable()) queue_->thread.join();
  const std::scoped_lock lock(Registry::get().mutex);
  Registry::get().workers.erase(this);
}

Worker::Ticket Worker::post(std::function<void()> task) {
  if (!queue_->thread.joinable() && !queue_->start()) {
    task();
    ++queue_->done;
    return ++posted_;
  }
  {
    const std::scoped_lock lock(queue_->mutex);
    queue_->tasks.push_back(std::move(task));
  }
  queue_->has_work.notify_one();
  return ++posted_;
}

void Worker::wait(Ticket ticket) {
  std::unique_lock lock(queue_->mutex);
  queue_->has_progressed.wait(lock, [&] { return queue_->done >= ticket; });
}

}  // namespace ibscope::sim
