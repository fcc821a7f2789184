#include "rdma/backend.hpp"

#include <chrono>
#include <thread>

#include "rdma/module.hpp"

namespace ibscope::rdma {
namespace {

std::unique_ptr<Backend> open_module(std::string_view module, std::string_view packages,
                                     Cluster& cluster) {
  void* const open = load_function(module, "ibscope_open_backend", packages);
  return std::unique_ptr<Backend>(reinterpret_cast<decltype(&ibscope_open_backend)>(open)(cluster));
}

}  // namespace

std::unique_ptr<Backend> open_verbs(Cluster& cluster) {
  return open_module("verbs", "libibverbs-dev and librdmacm-dev", cluster);
}

std::unique_ptr<Backend> open_dat(Cluster& cluster) {
  return open_module("dat", "libdapl-dev", cluster);
}

std::uint64_t Backend::now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::vector<std::string> Backend::gather(const std::string& mine, bool is_last) {
  // Connections are made in this process, and the others may need that to get here.
  const auto answers =
      cluster.exchange(std::vector(cluster.size(), mark(mine, is_last)), [this] { progress(0); });
  return unmark(cluster, answers, is_last);
}

void Pause::after_poll(bool found_something) {
  constexpr std::uint32_t kPollsBeforeNap = 2000;
  if (found_something) {
    empty_polls_ = 0;
  } else if (empty_polls_ < kPollsBeforeNap) {
    ++empty_polls_;
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

}  // namespace ibscope::rdma
