#include "bench/host_memory.hpp"

#include <numeric>

#include "random.hpp"

namespace ibscope::sim {
namespace {

using hw::kPageBytes;

constexpr std::uint64_t kDescriptorBase = 0x0000'0001'0000'0000;
constexpr std::uint64_t kPageBase = 0x0012'3450'0000'0000;
constexpr std::uint64_t kSlotBytes = 2 * kPageBytes;
constexpr std::size_t kDescriptorWords = hw::kPagesPerDescriptor + 1;

}  // namespace

device::Ring HostMemory::allocate(std::uint64_t segment_bytes, std::uint32_t segments) {
  const std::uint64_t bytes = segment_bytes * segments;
  ring_ = Mapping::zeros(bytes);

  const std::size_t pages = bytes / kPageBytes;
  page_in_slot_.resize(pages);
  std::iota(page_in_slot_.begin(), page_in_slot_.end(), 0);
  Random random(seed_++);
  for (std::size_t left = pages; left > 1; --left) {
    std::swap(page_in_slot_[left - 1], page_in_slot_[random.below(left)]);
  }

  const std::size_t segment_pages = segment_bytes / kPageBytes;
  const std::size_t segment_words =
      divide_up<std::size_t>(segment_pages, hw::kPagesPerDescriptor) * kDescriptorWords;
  descriptors_.assign(segment_words * segments, 0);
  for (std::size_t slot = 0; slot < pages; ++slot) {
    const std::size_t page = page_in_slot_[slot] % segment_pages;
    const hw::PageEntry entry{.last = page + 1 == segment_pages,
                              .page = (kPageBase + slot * kSlotBytes) / kPageBytes};
    descriptors_[page_in_slot_[slot] / segment_pages * segment_words +
                 page / hw::kPagesPerDescriptor * kDescriptorWords +
                 page % hw::kPagesPerDescriptor] = entry.pack();
  }
  for (std::size_t next = kDescriptorWords; next < descriptors_.size(); next += kDescriptorWords) {
    descriptors_[next - 1] = kDescriptorBase + next * sizeof(std::uint64_t);
  }
  return {ring_.bytes(), kDescriptorBase,
          static_cast<std::uint32_t>(segment_words * sizeof(std::uint64_t))};
}

std::uint8_t* HostMemory::locate(std::uint64_t address, std::size_t bytes, bool write) {
  if (write) {
    const std::uint64_t slot = (address - kPageBase) / kSlotBytes;
    const std::uint64_t offset = address % kSlotBytes;
    if (slot >= page_in_slot_.size() || offset + bytes > kPageBytes) return nullptr;
    return &ring_.bytes()[std::size_t{page_in_slot_[slot]} * kPageBytes + offset];
  }
  const std::size_t table_bytes = std::span(descriptors_).size_bytes();
  const std::uint64_t offset = address - kDescriptorBase;
  if (offset >= table_bytes || bytes > table_bytes - offset) return nullptr;
  return reinterpret_cast<std::uint8_t*>(descriptors_.data()) + offset;
}

}  // namespace ibscope::sim
