#include "bench/host_memory.hpp"

#include <sys/mman.h>

#include <cstring>
#include <new>
#include <numeric>

#include "ibscope/random.hpp"

namespace ibscope::sim {
namespace {

using hw::kPageBytes;

constexpr std::uint64_t kDescriptorBase = 0x0000'0001'0000'0000;
constexpr std::uint64_t kPageBase = 0x0012'3450'0000'0000;
constexpr std::uint64_t kSlotBytes = 2 * kPageBytes;
constexpr std::size_t kDescriptorWords = hw::kPagesPerDescriptor + 1;

}  // namespace

HostMemory::HostMemory(const sc_core::sc_module_name& name, std::uint64_t seed)
    : sc_module(name), seed_(seed) {
  socket.register_b_transport(this, &HostMemory::transport);
}

void HostMemory::Unmap::operator()(std::uint8_t* memory) const { munmap(memory, bytes); }

device::Ring HostMemory::allocate(std::uint64_t segment_bytes, std::uint32_t segments) {
  const std::uint64_t bytes = segment_bytes * segments;
  // Mapped, so that a page costs nothing until the engine writes it.
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  ring_ = {static_cast<std::uint8_t*>(memory), Unmap{bytes}};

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
  return {{ring_.get(), bytes},
          kDescriptorBase,
          static_cast<std::uint32_t>(segment_words * sizeof(std::uint64_t))};
}

void HostMemory::transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
  const bool done = payload.is_read() ? read(payload) : write(payload);
  payload.set_response_status(done ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
}

bool HostMemory::read(tlm::tlm_generic_payload& payload) const {
  const auto table = std::as_bytes(std::span(descriptors_));
  const std::uint64_t offset = payload.get_address() - kDescriptorBase;
  if (offset >= table.size() || payload.get_data_length() > table.size() - offset) return false;
  std::memcpy(payload.get_data_ptr(), &table[offset], payload.get_data_length());
  return true;
}

bool HostMemory::write(const tlm::tlm_generic_payload& payload) {
  const std::uint64_t slot = (payload.get_address() - kPageBase) / kSlotBytes;
  const std::uint64_t offset = payload.get_address() % kSlotBytes;
  const std::size_t length = payload.get_data_length();
  if (slot >= page_in_slot_.size() || offset + length > kPageBytes) return false;
  std::uint8_t* const target = ring_.get() + std::size_t{page_in_slot_[slot]} * kPageBytes + offset;
  const std::uint8_t* const enables = payload.get_byte_enable_ptr();
  if (enables == nullptr) {
    std::memcpy(target, payload.get_data_ptr(), length);
    return true;
  }
  for (std::size_t i = 0; i < length; ++i) {
    if (enables[i] == TLM_BYTE_ENABLED) target[i] = payload.get_data_ptr()[i];
  }
  return true;
}

}  // namespace ibscope::sim
