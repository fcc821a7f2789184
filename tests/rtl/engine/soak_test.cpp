// One board after another is armed again and again, with random triggers, stalls, bit errors and
// restarts. IBSCOPE_SECONDS makes it go on for so long.
#include <fmt/core.h>
#include <sys/resource.h>

#include <chrono>
#include <cstdlib>

#include "ibscope/error.hpp"
#include "ibscope/units.hpp"
#include "rtl/rig.hpp"
#include "support/random_trigger.hpp"

namespace ibscope::testing {
namespace {

struct SoakTotals {
  std::uint64_t runs = 0;
  std::uint64_t restarts = 0;
  std::uint64_t recorded = 0;
  std::uint64_t dropped = 0;
  std::uint64_t lost = 0;
  std::uint64_t errors = 0;
};

device::Settings soak_settings(Random& random, const Packets& packets) {
  while (true) {
    device::Settings settings{
        .buffer_bytes = random.between(4096, 1 << 17),
        .position = random.fraction(),
        .trigger = trigger::Program::parse(random_trigger(random, packets, 100))};
    if (random.chance(0.4)) settings.mode = device::usual_mode(settings);
    try {
      trigger::compile(device::program_of(settings), {});
      return settings;
    } catch (const InputError&) {
      continue;
    }
  }
}

void check_accounts(const Rig& rig, const Capture& capture, std::size_t sent, bool was_cut_short) {
  const device::Status& status = capture.status;
  std::uint64_t seen = 0;
  for (const auto& way : status.directions) seen += way.data_packets + way.link_packets;
  ASSERT_EQ(status.recorded + status.dropped + status.lost, seen);
  // A bit error may split a packet or hide its start.
  if (status.stop_reason == hw::StopReason::kExternal && rig.link.bit_error_rate == 0) {
    // Packets of the run before may still be in the cable.
    constexpr std::size_t kMostInTheCable = 8;
    ASSERT_GE(seen, sent);
    ASSERT_LE(seen, sent + (was_cut_short ? kMostInTheCable : 0));
  }
  if (device::Window(rig.settings).overwrites) {
    ASSERT_LE(capture.packets().size(), status.recorded);
  } else {
    ASSERT_EQ(capture.packets().size(), status.recorded);
    ASSERT_EQ(capture.lost(), status.lost);
  }
}

void soak_one_board(std::uint64_t seed, SoakTotals& totals) {
  constexpr int kRunsOnABoard = 8;
  Random random(seed);
  Rig rig(seed);
  rig.link = {.speed = {random.pick(kRates)},
              .timing = random.chance(0.5) ? sim::Timing::kFlood : sim::Timing::kPacked,
              .bit_error_rate = random.chance(0.5) ? 0 : 1e-4 * random.fraction()};
  rig.board.bus.stall_share = 0.95 * random.fraction();
  rig.board.bus.stall_ns = random.pick(std::array<std::uint64_t, 3>{0, 1000, 30'000});
  const Packets packets = generate_all(varied_traffic(seed, random.between(500, 2500)));
  rig.open(packets);
  for (int run = 0; run < kRunsOnABoard; ++run) {
    rig.settings = soak_settings(random, packets);
    rig.device->configure(rig.settings);
    rig.device->arm();
    const bool is_cut_short = random.chance(0.4);
    if (is_cut_short) {
      rig.bench->run_cycles(random.between(1, 5000));
      random.chance(0.7) ? rig.device->arm() : rig.device->stop();
      ++totals.restarts;
    }
    const Capture capture = drain(*rig.device);
    ASSERT_NO_FATAL_FAILURE(check_accounts(rig, capture, packets.size(), is_cut_short))
        << "run " << run;
    ++totals.runs;
    totals.recorded += capture.status.recorded;
    totals.dropped += capture.status.dropped;
    totals.lost += capture.status.lost;
    totals.errors += capture.status.directions[0].errors + capture.status.directions[1].errors;
  }
}

long peak_kib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

TEST(Soak, EveryPacketIsAccountedFor) {
  using Clock = std::chrono::steady_clock;
  const char* const asked = std::getenv("IBSCOPE_SECONDS");
  const std::chrono::seconds length(asked != nullptr ? parse_number(asked) : 0);
  const auto start = Clock::now();
  const std::vector<std::uint64_t> first = seeds(6);
  SoakTotals totals;
  long early_kib = 0;
  for (std::uint64_t board = 0; board < first.size() || Clock::now() < start + length; ++board) {
    SCOPED_TRACE(repeat_hint(first.front() + board));
    ASSERT_NO_FATAL_FAILURE(soak_one_board(first.front() + board, totals));
    if (Clock::now() < start + length / 10) early_kib = peak_kib();
  }
  fmt::print("{} runs, {} cut short; packets: {} recorded, {} dropped, {} in gaps; {} errors\n",
             totals.runs, totals.restarts, totals.recorded, totals.dropped, totals.lost,
             totals.errors);
  if (asked == nullptr) return;
  fmt::print("Peak memory: {} KiB after a tenth, {} KiB at the end\n", early_kib, peak_kib());
  EXPECT_LE(peak_kib(), early_kib + early_kib / 5);
}

}  // namespace
}  // namespace ibscope::testing
