// The driver's way to a card's controller. Only tools/vm --flash gives the card one.
#include <ibscope/commands.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "guest/raw_device.hpp"
#include "ibscope/update/controller.hpp"

namespace ibscope::testing {
namespace {

bool has_controller() { return std::filesystem::exists(kPciDevice + "resource1"); }

struct Call {
  explicit Call(std::uint32_t command, std::uint32_t length = 0)
      : fields{.size = sizeof fields,
               .command = command,
               .length = length,
               .data = reinterpret_cast<std::uintptr_t>(data.data())} {}
  int on(const RawDevice& raw) { return raw.call(IBSCOPE_IOC_MAILBOX, &fields); }

  std::vector<std::uint8_t> data = std::vector<std::uint8_t>(2 * IBSCOPE_MOST_COMMAND_BYTES);
  ibscope_ioc_mailbox fields;
};

TEST(NoMailbox, IsAnError) {
  if (has_controller()) GTEST_SKIP() << "the card has a controller";
  EXPECT_EQ(Call(IBSCOPE_COMMAND_STATUS).on(RawDevice()), ENXIO);
}

class Mailbox : public ::testing::Test {
  void SetUp() override {
    if (!has_controller()) GTEST_SKIP() << "the card has no controller";
  }
};

TEST_F(Mailbox, OnlyItsStatusIsForEveryone) {
  const RawDevice raw;
  const pid_t child = fork();
  if (child == 0) {
    constexpr uid_t kNobody = 65534;
    _exit(setuid(kNobody) == 0 && Call(IBSCOPE_COMMAND_STATUS, 16).on(raw) == 0 &&
                  Call(IBSCOPE_COMMAND_RESTART).on(raw) == EPERM &&
                  Call(IBSCOPE_COMMAND_IMAGE_DATA, 256).on(raw) == EPERM
              ? 0
              : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(Call(IBSCOPE_COMMAND_RESTART).on(RawDevice(O_RDONLY)), EBADF);
}

TEST_F(Mailbox, BadArgumentsAreErrorsAndTheRegistersAreOutOfReach) {
  const RawDevice raw;
  EXPECT_EQ(Call(IBSCOPE_COMMAND_STATUS, IBSCOPE_MOST_COMMAND_BYTES + 1).on(raw), EINVAL);
  for (const std::uint32_t command : {IBSCOPE_COMMAND_STATUS, IBSCOPE_COMMAND_CHECK_IMAGE}) {
    Call call(command, 256);
    call.fields.data = 8;
    EXPECT_EQ(call.on(raw), EFAULT);
  }
  for (const std::uint32_t command :
       {IBSCOPE_COMMAND_WRITE_REGISTERS, IBSCOPE_COMMAND_READ_REGISTERS}) {
    Call call(command, 8);
    EXPECT_EQ(call.on(raw), 0);
    EXPECT_EQ(call.fields.outcome, IBSCOPE_OUTCOME_BAD_REQUEST);
  }
  card("fault all-ones");
  EXPECT_EQ(Call(IBSCOPE_COMMAND_STATUS).on(raw), ENODEV);
  card("fault none");
}

TEST_F(Mailbox, ARestartWaitsForTheOwnerAndNoCaptureStartsUntilItIsOver) {
  connect_endless_traffic();
  RawDevice updater;
  {
    RawDevice owner;
    owner.begin();
    EXPECT_EQ(Call(IBSCOPE_COMMAND_RESTART).on(updater), EBUSY);
    EXPECT_EQ(Call(IBSCOPE_COMMAND_STATUS).on(updater), 0);
    EXPECT_EQ(owner.wait(), 0);
  }
  EXPECT_EQ(Call(IBSCOPE_COMMAND_RESTART).on(updater), 0);
  EXPECT_EQ(updater.configure(), ENOMEDIUM);
  EXPECT_EQ(Call(IBSCOPE_COMMAND_STATUS).on(updater), 0);
  updater.begin();
}

TEST_F(Mailbox, TheFirstCommandOwnsTheCardUntilItsFileIsClosed) {
  RawDevice other;
  {
    const RawDevice updater;
    EXPECT_EQ(Call(IBSCOPE_COMMAND_STATUS).on(other), 0);
    EXPECT_EQ(read_number(kSysfs + "in_use"), 0U);
    EXPECT_EQ(Call(IBSCOPE_COMMAND_CHECK_IMAGE).on(updater), 0);
    EXPECT_EQ(read_number(kSysfs + "in_use"), 1U);
    EXPECT_EQ(Call(IBSCOPE_COMMAND_IMAGE_DATA).on(other), EBUSY);
    EXPECT_EQ(Call(IBSCOPE_COMMAND_RESTART).on(other), EBUSY);
    EXPECT_EQ(other.configure(), EBUSY);
    EXPECT_EQ(Call(IBSCOPE_COMMAND_STATUS).on(RawDevice()), 0);
    EXPECT_EQ(Call(IBSCOPE_COMMAND_IMAGE_DATA).on(other), EBUSY) << "another's close frees nothing";
    EXPECT_EQ(Call(IBSCOPE_COMMAND_CHECK_IMAGE).on(updater), 0);
  }
  EXPECT_EQ(Call(IBSCOPE_COMMAND_CHECK_IMAGE).on(other), 0);
}

bool main_thread_awaits_status() {
  const auto call = asleep_in(getpid(), SYS_ioctl);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel shows the ioctl's pointer as a number.
  return call && reinterpret_cast<ibscope_ioc_mailbox*>(*call)->command == IBSCOPE_COMMAND_STATUS;
}

// The controller stays at its last command until the driver has given up waiting, which shows when
// the library asks for the status instead.
ibscope_outcome check_of_zeros(update::Controller& controller) {
  const std::jthread mend([] {
    EXPECT_TRUE(eventually(main_thread_awaits_status));
    card("fault none");
  });
  return controller.send(IBSCOPE_COMMAND_CHECK_IMAGE, 0, bytes_of(ibscope_image_header{}));
}

TEST_F(Mailbox, TheLibraryGetsTheOutcomeOfASlowCommand) {
  const auto controller = update::open_card_controller(kNode);
  ASSERT_EQ(controller->send(IBSCOPE_COMMAND_DROP_WAITING, 1, {}), IBSCOPE_OUTCOME_OK);
  card("fault late-answer");
  EXPECT_EQ(check_of_zeros(*controller), IBSCOPE_OUTCOME_NOT_AN_IMAGE);
}

TEST_F(Mailbox, TheLibraryDoesNotTakeAnAbandonedCommandsOutcomeForItsOwn) {
  const auto controller = update::open_card_controller(kNode);
  card("fault late-answer");
  const pid_t child = fork();
  if (child == 0) _exit(Call(IBSCOPE_COMMAND_DROP_WAITING).on(RawDevice()));
  EXPECT_TRUE(eventually([child] { return asleep_in(child, SYS_ioctl).has_value(); }));
  kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WTERMSIG(status), SIGKILL);
  EXPECT_EQ(check_of_zeros(*controller), IBSCOPE_OUTCOME_NOT_AN_IMAGE);
}

TEST_F(Mailbox, IsGoneAfterAnUnbindAndBackAfterABind) {
  const RawDevice raw;
  ASSERT_EQ(write_text(kPciDriver + "unbind", kSlot), 0);
  EXPECT_EQ(Call(IBSCOPE_COMMAND_STATUS).on(raw), ENODEV);
  ASSERT_EQ(write_text(kPciDriver + "bind", kSlot), 0);
  EXPECT_EQ(Call(IBSCOPE_COMMAND_STATUS).on(RawDevice()), 0);
}

}  // namespace
}  // namespace ibscope::testing
