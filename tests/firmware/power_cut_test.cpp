// Cuts the power in every flash operation of a change, and again in every one of what follows.
#include <fmt/core.h>

#include <functional>

#include "firmware/releases.hpp"

namespace ibscope::testing {
namespace {

using sim::kTears;

// A start writes the state for a trial, and twice to confirm it. It may first have to replace a
// torn copy. Each write is two operations.
constexpr std::uint64_t kOperationsOfAStart = 8;

struct Change {
  std::optional<Payloads> before;
  Payloads after;
  // What a user does, and does again if it has not worked.
  std::function<void(NativeBoard&)> act;
  std::function<bool(const NativeBoard&)> is_done;
  // What must hold at each start, whatever has happened.
  std::function<bool(const NativeBoard&, const std::optional<Payloads>&)> holds;
};

class Sweep {
 public:
  Sweep(const NativeBoard& board, Change change) : change_(std::move(change)) {
    for (std::uint64_t at = 0; !::testing::Test::HasFailure(); ++at) {
      bool was_cut = false;
      for (const sim::Tear tear : kTears) {
        SCOPED_TRACE(fmt::format("operation {}, tear {}", at, static_cast<int>(tear)));
        NativeBoard cut(board);
        was_cut = survives_cut(cut, {at, tear, ++seed_});
        if (!was_cut) break;
        ++first_cuts_;
        cut_again(cut);
      }
      if (!was_cut) break;
    }
    fmt::print("{} operations, {} first cuts, {} second cuts; {} starts ran the old, {} the new\n",
               first_cuts_ / kTears.size(), first_cuts_, second_cuts_, old_starts_, new_starts_);
    EXPECT_GT(old_starts_, 0U);
    EXPECT_GT(new_starts_, 0U);
  }

 private:
  // A start's operations get every tear, and those of the second try one each, in turn.
  void cut_again(const NativeBoard& board) {
    for (std::uint64_t at = 0;; ++at) {
      for (std::size_t i = 0; i < (at < kOperationsOfAStart ? kTears.size() : 1); ++i) {
        NativeBoard cut(board);
        ++seed_;
        const bool was_cut = survives_cut(cut, {at, kTears[seed_ % kTears.size()], seed_});
        carry_out(cut);
        EXPECT_TRUE(cut.start() == change_.after && change_.is_done(cut)) << "second cut " << at;
        if (!was_cut) return;
        ++second_cuts_;
      }
    }
  }

  // False if the change ended before the cut came.
  bool survives_cut(NativeBoard& board, const sim::PowerCut& cut) {
    board.flash.plan(cut);
    carry_out(board);
    const bool was_cut = !board.flash.has_power();
    board.flash.restore_power();
    return was_cut;
  }

  void carry_out(NativeBoard& board) {
    start(board);
    if (!board.flash.has_power() || change_.is_done(board)) return;
    change_.act(board);
    if (board.flash.has_power()) start(board);
  }

  void start(NativeBoard& board) {
    const auto running = board.start();
    if (!board.flash.has_power()) return;
    EXPECT_TRUE(running == change_.before || running == change_.after) << "no whole pair runs";
    EXPECT_TRUE(!change_.holds || change_.holds(board, running));
    if (running) update_confirm(&board.library);
    ++(change_.is_done(board) ? new_starts_ : old_starts_);
    if (board.flash.has_power()) expect_two_copies(board);
  }

  static void expect_two_copies(const NativeBoard& board) {
    const boot_state& state = board.library.state;
    for (const std::uint32_t sector : {0, 1}) {
      const boot_state left = with_rotten_state(board, sector).library.state;
      EXPECT_TRUE(std::ranges::equal(left.key, state.key) &&
                  std::ranges::equal(left.security_counters, state.security_counters))
          << "only sector " << sector << " has the key and the counters";
    }
  }

  Change change_;
  std::uint64_t seed_ = 0;
  std::uint64_t first_cuts_ = 0;
  std::uint64_t second_cuts_ = 0;
  std::uint64_t old_starts_ = 0;
  std::uint64_t new_starts_ = 0;
};

auto has_confirmed(const Release& release) {
  return [version = release.images[0].header().facts.version](const NativeBoard& board) {
    ibscope_controller_status status{};
    update_describe(&board.library, &status);
    return std::ranges::any_of(status.slots[0], [version](const ibscope_slot& slot) {
      return slot.facts.version == version && (slot.flags & IBSCOPE_SLOT_PROVEN) != 0 &&
             (slot.flags & IBSCOPE_SLOT_ACTIVE) != 0;
    });
  };
}

// The slots that are written hold an older pair, and the new pair shuts the old one out.
TEST(PowerCut, InAnUpdateThatRaisesTheCounter) {
  const Release old(2);
  const Release next(3, 2, 7);
  const auto is_done = has_confirmed(next);
  Sweep(board_with({Release(1), old}),
        {old.payloads, next.payloads, [&](NativeBoard& board) { board.install(next.images); },
         is_done,
         [&](const NativeBoard& board, const auto&) {
           const std::uint32_t wanted = is_done(board) ? 7 : 0;
           return std::ranges::count(board.library.state.security_counters, wanted) == 2;
         }});
}

TEST(PowerCut, InARollback) {
  const Release old(1);
  const Release next(2, 2);
  Sweep(board_with({old, next}),
        {next.payloads, old.payloads, [](NativeBoard& board) { board.roll_back(); },
         has_confirmed(old)});
}

TEST(PowerCut, InAKeyRotation) {
  const Release only(1);
  const update::Image next_key = key_image(2, 1);
  Sweep(board_with({only}),
        {only.payloads, only.payloads, [&](NativeBoard& board) { board.install({next_key}); },
         [](const NativeBoard& board) { return board.is_owned_by(2); },
         [](const NativeBoard& board, const auto&) {
           return board.is_owned_by(1) || board.is_owned_by(2);
         }});
}

TEST(PowerCut, InRecoveryMode) {
  const Release first(1);
  Sweep(board_with({}),
        {std::nullopt, first.payloads, [&](NativeBoard& board) { board.install(first.images); },
         has_confirmed(first),
         [](const NativeBoard& board, const auto&) { return board.is_owned_by(1); }});
}

TEST(PowerCut, TearsLeaveWhatTheyClaim) {
  const std::vector<std::uint8_t> zeros(FLASH_PAGE_BYTES);
  std::vector<int> bits_erased;
  for (const sim::Tear tear : kTears) {
    sim::NorFlash flash;
    flash.program_page(0, zeros);
    flash.plan({0, tear});
    flash.erase_sector(0);
    flash.program_page(0, zeros);
    int& bits = bits_erased.emplace_back();
    for (std::uint32_t at = 0; at < zeros.size(); ++at) bits += std::popcount(flash.read(at));
  }
  EXPECT_EQ(bits_erased[0], 0);
  EXPECT_TRUE(bits_erased[1] % 8 == 0 && bits_erased[1] > 0 && bits_erased[1] < 2048);
  EXPECT_NEAR(bits_erased[2], 1024, 100);
  EXPECT_EQ(bits_erased[3], 2047);
  EXPECT_EQ(bits_erased[4], 2048);
}

}  // namespace
}  // namespace ibscope::testing
