#include "rdma/cluster.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <climits>
#include <cstdlib>

#include "ibscope/text.hpp"
#include "ibscope/units.hpp"
#include "rdma/backend.hpp"
#include "rdma/module.hpp"

namespace ibscope::rdma {
namespace {

constexpr char kHasEnded = 'e';
constexpr char kGoesOn = 'g';

bool was_launched() {
  return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMIX_RANK") != nullptr ||
         std::getenv("PMI_RANK") != nullptr;
}

std::unique_ptr<Ranks> join_ranks() {
  void* const join = load_function("mpi", "ibscope_join_ranks", "libopenmpi-dev");
  return std::unique_ptr<Ranks>(reinterpret_cast<decltype(&ibscope_join_ranks)>(join)());
}

}  // namespace

Cluster::Cluster(std::uint64_t patience_ns, std::function<bool()> is_stopped)
    : patience_ns_(patience_ns),
      is_stopped_(std::move(is_stopped)),
      ranks_(was_launched() ? join_ranks() : nullptr) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  hosts_ = exchange(std::vector<std::string>(size(), host.data()));
}

std::string Cluster::name_of(std::size_t rank) const {
  if (hosts_.empty()) return fmt::format("rank {}", rank);
  return fmt::format("rank {} ({})", rank, printable(hosts_[rank]));
}

std::vector<std::string> Cluster::exchange(std::vector<std::string> messages,
                                           const std::function<void()>& while_waiting) {
  if (std::exchange(is_out_of_step_, true))
    throw Failure(kAbort, "an earlier wait for the other ranks failed");
  std::vector<int> awaited;
  for (int other = 0; other < static_cast<int>(size()); ++other) {
    if (other == static_cast<int>(rank())) continue;
    ranks_->send(other, std::move(messages[other]));
    awaited.push_back(other);
  }
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::nanoseconds(patience_ns_);
  for (Pause pause;;) {
    const auto arrived = std::erase_if(awaited, [&](int other) {
      auto message = ranks_->receive(other);
      if (message) messages[other] = std::move(*message);
      return message.has_value();
    });
    if (awaited.empty()) break;
    check_for_stop();
    if (std::chrono::steady_clock::now() > deadline) {
      throw Failure(kTimeoutExpired,
                    fmt::format("{} has not answered for {}", name_of(awaited.front()),
                                format_time(patience_ns_)));
    }
    while_waiting ? while_waiting() : pause.after_poll(arrived != 0);
  }
  is_out_of_step_ = false;
  return messages;
}

void Cluster::finish() {
  if (ranks_) ranks_->finish();
}

void Cluster::check_for_stop() const {
  if (is_stopped_()) throw Failure(kInterrupted, "interrupted");
}

std::string mark(const std::string& message, bool is_last) {
  return message + (is_last ? kHasEnded : kGoesOn);
}

std::vector<std::string> unmark(const Cluster& cluster, std::vector<std::string> messages,
                                bool is_last) {
  for (std::size_t rank = 0; rank < messages.size(); ++rank) {
    if ((messages[rank].back() == kHasEnded) != is_last) {
      throw Failure(kAbort, fmt::format(fmt::runtime(is_last ? "{} still waits for this one"
                                                             : "{} has ended already"),
                                        cluster.name_of(rank)));
    }
    messages[rank].pop_back();
  }
  return messages;
}

}  // namespace ibscope::rdma
