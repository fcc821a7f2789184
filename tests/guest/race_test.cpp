// Every kind of call at once. It is meant for a guest with several CPUs.
#include <ibscope/mailbox.h>

#include <atomic>
#include <set>
#include <thread>

#include "guest/kernel_health.hpp"
#include "guest/raw_device.hpp"
#include "ibscope/device/kernel.hpp"

namespace ibscope::testing {
namespace {

// What the documentation allows while others reset, unbind and reconfigure.
void expect_a_known_answer(int error) {
  static const std::set kKnown{0,      EAGAIN,  EBADF,  EBUSY,     ECANCELED, ECONNRESET,
                               EINVAL, ENODATA, ENODEV, ENOMEDIUM, ENXIO};
  EXPECT_TRUE(kKnown.contains(error)) << std::strerror(error);
}

// One open file, which any thread may replace. The last one to use it closes it.
class SharedFile {
 public:
  std::shared_ptr<RawDevice> get() { return file_.load(); }
  void reopen() { file_ = std::make_shared<RawDevice>(O_RDWR | O_NONBLOCK); }

 private:
  std::atomic<std::shared_ptr<RawDevice>> file_{std::make_shared<RawDevice>(O_RDWR | O_NONBLOCK)};
};

TEST(Race, ConfigureReadMmapCloseResetAndUnbind) {
  using namespace std::chrono_literals;
  constexpr int kUnbinds = 8;
  constexpr std::uint64_t kLeastBytes = 100'000;
  connect_endless_traffic();
  std::atomic<std::uint64_t> bytes_read = 0;
  std::atomic<int> mappings = 0;
  std::atomic<int> resets = 0;
  {
    SharedFile shared;
    std::vector<std::jthread> threads;
    const auto repeat = [&threads](std::chrono::milliseconds pause, auto work) {
      threads.emplace_back([pause, work](const std::stop_token& stop) {
        for (unsigned round = 0; !stop.stop_requested(); ++round) {
          work(round);
          std::this_thread::sleep_for(pause);
        }
      });
    };
    repeat(150ms, [&](unsigned round) {
      const auto raw = shared.get();
      ibscope_ioc_config config{.size = sizeof config, .window_bytes = 64ULL << (10 + round % 2)};
      expect_a_known_answer(raw->call(IBSCOPE_IOC_CONFIGURE, &config));
      expect_a_known_answer(raw->start());
    });
    for (int reader = 0; reader < 2; ++reader) {
      repeat(2ms, [&](unsigned /*round*/) {
        std::array<char, 8192> bytes{};
        const auto raw = shared.get();
        const ssize_t size = read(raw->file.get(), bytes.data(), bytes.size());
        size < 0 ? expect_a_known_answer(errno) : static_cast<void>(bytes_read += size);
      });
    }
    repeat(10ms, [&](unsigned /*round*/) {
      const Mapping ring(hw::kSmallestRingBytes, PROT_READ, MAP_SHARED, shared.get()->file.get());
      if (!ring) return;
      const std::vector copy(ring.bytes().begin(), ring.bytes().end());
      mappings += copy.size() == hw::kSmallestRingBytes;
    });
    repeat(20ms, [&](unsigned /*round*/) {
      const RawDevice onlooker;
      ibscope_ioc_status status{sizeof status};
      ibscope_ioc_mailbox greeting{.size = sizeof greeting, .command = IBSCOPE_MAILBOX_STATUS};
      expect_a_known_answer(onlooker.call(IBSCOPE_IOC_STATUS, &status));
      expect_a_known_answer(onlooker.call(IBSCOPE_IOC_MAILBOX, &greeting));
    });
    repeat(330ms, [&](unsigned /*round*/) { shared.reopen(); });
    repeat(700ms,
           [&](unsigned /*round*/) { resets += write_text(kPciDevice + "reset", "1") == 0; });

    for (int unbinds = 0; unbinds < kUnbinds || (bytes_read < kLeastBytes && unbinds < 200);
         ++unbinds) {
      std::this_thread::sleep_for(1100ms);
      EXPECT_EQ(write_text(kPciDriver + "unbind", kSlot), 0);
      EXPECT_EQ(write_text(kPciDriver + "bind", kSlot), 0);
    }
  }
  EXPECT_GE(bytes_read, kLeastBytes);
  EXPECT_GT(mappings, 0);
  EXPECT_GT(resets, 0);

  const Packets sent = numbered(30, 200);
  connect({sent});
  const auto card = device::open_kernel_device(kNode);
  card->configure({.buffer_bytes = kWindowBytes});
  card->arm();
  expect_same(drain(*card).packets(), sent);
}

}  // namespace
}  // namespace ibscope::testing
