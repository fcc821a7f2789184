#pragma once

#include <deque>
#include <memory>
#include <span>

#include "ualink/pod/message.hpp"

namespace ibscope::sim::pod {

// What an accelerator does with requests: its memory, and the messages that it was sent.
class Accelerator {
 public:
  static constexpr std::size_t kInboxMessages = 1024;
  static constexpr std::size_t kPageBytes = 4096;

  explicit Accelerator(std::uint64_t memory_bytes) : pages_(memory_bytes / kPageBytes) {}

  // The kLargestTransfer bytes that the address lies in, from there on. Empty outside the memory.
  std::span<std::uint8_t> at(std::uint64_t address);
  // With a status other than success, it does nothing but answer with that.
  Message execute(const Message& request, std::uint8_t status);

  std::deque<Message> inbox;

 private:
  std::vector<std::unique_ptr<std::array<std::uint8_t, kPageBytes>>> pages_;
};

}  // namespace ibscope::sim::pod
