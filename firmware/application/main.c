#include "application/application.h"
#include "transports/transports.h"

/* A press counts once the button has been up for so long, so that its bounces do not. */
#define DEBOUNCE_TICKS 3

/* Only `update pack` reads it. The version that counts is the one that was signed. */
__attribute__((section(".label"), used)) static const struct ibscope_firmware_label label = {
    IBSCOPE_LABEL_MAGIC, IBSCOPE_VERSION_NUMBER};

static struct service service = {.program = "application", .capture = capture_command};

static void watch_button(uint32_t recorder) {
  static uint32_t last_held_tick;
  const uint32_t now = REGISTER(SYSTEM, TICKS);
  if (!button_is_held()) return;
  if (now - last_held_tick > DEBOUNCE_TICKS && recorder != 0) {
    ENGINE_REGISTER(recorder + IBSCOPE_REG_RECORDER_COMMAND) =
        (uint32_t)IBSCOPE_RECORDER_COMMAND_BUTTON_MASK;
  }
  last_held_tick = now;
}

static void show_lamps(void) {
  uint64_t lamps = service.failed_tests == 0 ? SOC_LEDS_READY_MASK : SOC_LEDS_FAULT_MASK;
  if (pin_is_high(SOC_SYSTEM_PINS_RECORDING_MASK)) lamps |= SOC_LEDS_RECORDING_MASK;
  if (pin_is_high(SOC_SYSTEM_PINS_TRIGGERED_MASK)) lamps |= SOC_LEDS_TRIGGERED_MASK;
  REGISTER(SYSTEM, LEDS) = (uint32_t)lamps;
}

/* The firmware that runs next tells the host which tests failed. */
static void give_up_trial(void) {
  update_end_failed_trial(&service.update, SOC_RESTART_CAUSE_REQUEST |
                                               service.failed_tests << IBSCOPE_TRIAL_TESTS_SHIFT);
  system_command(SOC_SYSTEM_COMMAND_RESTART_MASK);
}

int main(void) {
  update_open(&service.update, spi_flash, REGISTER(SYSTEM, BOARD));
  service.version = update_version(&service.update, IBSCOPE_IMAGE_FIRMWARE);
  service.failed_tests = start_board(&service.update);
  /* Confirmed images stay up even so, to say what is wrong and to take an update. */
  if (service.failed_tests != 0 && service.update.state.on_trial) give_up_trial();

  const uint32_t recorder = find_recorder();
  for (;;) {
    poll_transports(&service);
    watch_button(recorder);
    show_lamps();
    sleep_until_event();
  }
}
