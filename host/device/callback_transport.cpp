#include <fmt/core.h>

#include <utility>

#include "ibscope/device/callbacks.hpp"
#include "ibscope/device/registers.hpp"
#include "ibscope/error.hpp"
#include "ibscope/mapping.hpp"
#include "ibscope/units.hpp"

namespace ibscope::device {
namespace {

using hw::kPageBytes;

constexpr std::uint64_t kDescriptorWords = hw::kPagesPerDescriptor + 1;
constexpr std::uint64_t kDescriptorBytes = kDescriptorWords * sizeof(std::uint64_t);

// The memory starts with the ring, and its descriptors follow.
//
// On a board that memory is uncached, and some CPUs then allow only aligned accesses. So it is
// touched only in whole words, and the records are read from a copy.
class CallbackTransport final : public Transport {
 public:
  explicit CallbackTransport(Callbacks callbacks) : call_(std::move(callbacks)) {
    if (!call_.read || !call_.write || !call_.wait)
      throw InputError("the callbacks read, write and wait are all needed");
    if (call_.memory_address % kPageBytes != 0 ||
        reinterpret_cast<std::uintptr_t>(call_.memory.data()) % sizeof(std::uint64_t) != 0)
      throw InputError("the memory must start on a page of the bus, and on a word of the host");
  }

  std::uint32_t read(std::uint32_t address) override { return call_.read(address); }
  void write(std::uint32_t address, std::uint32_t value) override { call_.write(address, value); }
  void wait() override { call_.wait(); }
  [[nodiscard]] std::chrono::microseconds poll_interval() const override {
    return call_.poll_interval;
  }
  std::optional<std::uint64_t> interrupts() override {
    return call_.interrupts ? call_.interrupts() : std::nullopt;
  }

  [[nodiscard]] std::uint64_t most_ring_bytes() const override {
    const std::uint64_t pages = call_.memory.size() / kPageBytes;
    return (pages -
            divide_up<std::uint64_t>(descriptors_for(pages) * kDescriptorBytes, kPageBytes)) *
           kPageBytes;
  }

  Ring allocate_ring(std::uint64_t bytes, std::uint32_t segments) override {
    const std::uint64_t pages = bytes / kPageBytes;
    const std::uint64_t stride = descriptors_for(pages) * kDescriptorBytes;
    const std::uint64_t table = bytes * segments;
    if (table + stride * segments > call_.memory.size()) {
      throw InputError(
          fmt::format("the buffer, its slack and its page table take {}, and the memory has {}",
                      format_size(table + stride * segments), format_size(call_.memory.size())));
    }
    for (std::uint64_t segment = 0; segment < segments; ++segment) {
      for (std::uint64_t page = 0; page < pages; ++page) {
        const std::uint64_t descriptor =
            table + segment * stride + page / hw::kPagesPerDescriptor * kDescriptorBytes;
        const hw::PageEntry entry{
            .last = page + 1 == pages,
            .page = call_.memory_address / kPageBytes + segment * pages + page};
        words_at(descriptor)[page % hw::kPagesPerDescriptor] = entry.pack();
        words_at(descriptor)[hw::kPagesPerDescriptor] =
            call_.memory_address + descriptor + kDescriptorBytes;
      }
    }
    copy_ = Mapping::zeros(table);
    return {copy_.bytes(), call_.memory_address + table, static_cast<std::uint32_t>(stride)};
  }

  void upload(std::uint64_t offset, std::uint64_t bytes) override {
    for (const std::uint64_t end = offset + bytes; offset < end; offset += sizeof(std::uint64_t))
      store_little<std::uint64_t>(&copy_.bytes()[offset], *words_at(offset));
  }

  // A probe starts some cycles after the command, on the clock of its bus. A bench that starts its
  // traffic when arm() returns must not be earlier.
  std::int64_t epoch_ns() override {
    const std::int64_t now_ns = call_.now_ns ? call_.now_ns() : 0;
    let_time_move(1);
    return now_ns;
  }

  // A probe's time crosses from the bus's clock behind its frames, in a queue of eight. After more
  // steps than that, the frames of the last cycles have arrived too.
  void catch_up() override { let_time_move(12); }

 private:
  // It gives up if the bus's clock stands still.
  void let_time_move(int steps) {
    constexpr int kMostLooks = 2000;
    const Block recorder(*this, hw::recorder::kType);
    auto last_ns = recorder.read(hw::recorder::kTimeNs);
    for (int looks = 0; looks < kMostLooks && steps != 0; ++looks) {
      const auto now_ns = recorder.read(hw::recorder::kTimeNs);
      steps -= std::exchange(last_ns, now_ns) != now_ns ? 1 : 0;
    }
  }

  static std::uint64_t descriptors_for(std::uint64_t pages) {
    return divide_up<std::uint64_t>(pages, hw::kPagesPerDescriptor);
  }

  [[nodiscard]] volatile std::uint64_t* words_at(std::uint64_t offset) const {
    return reinterpret_cast<volatile std::uint64_t*>(&call_.memory[offset]);
  }

  Callbacks call_;
  Mapping copy_;
};

}  // namespace

std::unique_ptr<Device> open_engine(Callbacks callbacks, std::string name) {
  return open_engine(std::make_shared<CallbackTransport>(std::move(callbacks)), std::move(name));
}

}  // namespace ibscope::device
