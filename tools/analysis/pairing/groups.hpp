#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

namespace ibscope::analysis {

// Disjoint sets of the numbers below a count, each named by one of its members.
class Groups {
 public:
  explicit Groups(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  std::size_t of(std::size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void join(std::size_t one, std::size_t other) {
    const std::size_t kept = of(one);
    parents_[of(other)] = kept;
  }

 private:
  std::vector<std::size_t> parents_;
};

}  // namespace ibscope::analysis
