#include "ualink/pod/accelerator.hpp"

#include <algorithm>

namespace ibscope::sim::pod {
namespace {

// The data has the operand, and behind it what to compare with.
void apply_atomic(const Message& request, std::uint8_t* word) {
  const auto old = load_little<std::uint64_t>(word);
  const auto operand = load_little<std::uint64_t>(request.data.data());
  if (request.attributes == kAdd) {
    store_little(word, old + operand);
  } else if (old == load_little<std::uint64_t>(&request.data[sizeof old])) {
    store_little(word, operand);
  }
}

}  // namespace

std::span<std::uint8_t> Accelerator::at(std::uint64_t address) {
  if (address / kPageBytes >= pages_.size()) return {};
  auto& page = pages_[address / kPageBytes];
  if (!page) page = std::make_unique<std::array<std::uint8_t, kPageBytes>>();
  return std::span(*page).subspan(address % kPageBytes,
                                  kLargestTransfer - address % kLargestTransfer);
}

Message Accelerator::execute(const Message& request, std::uint8_t status) {
  const bool fetches = upli::fetches(request.command);
  Message response{
      .channel = fetches ? upli::Channel::kReadResponse : upli::Channel::kWriteResponse,
      .status = status,
      .vc = request.vc,
      .tag = request.tag,
      .src = request.dst,
      .dst = request.src,
      .bytes = request.bytes,
      .loans = request.loans};
  if (status != kSuccess) return response;
  if (request.command == upli::kMessage) {
    if (inbox.size() == kInboxMessages) response.status = kAbort;
    if (inbox.size() < kInboxMessages) inbox.push_back(request);
    return response;
  }
  const auto memory = at(request.address);
  if (memory.size() < request.bytes) {
    response.status = kBadAddress;
    return response;
  }
  if (fetches) response.data.assign(memory.begin(), memory.begin() + request.bytes);
  if (request.command == upli::kAtomic || request.command == upli::kAtomicNoResult) {
    apply_atomic(request, memory.data());
  } else {
    copy_bytes(request.data, memory.data());
  }
  return response;
}

}  // namespace ibscope::sim::pod
