/* The boot loader, in ROM. It starts a pair of images that is whole, or else recovery mode. */
#include "board/rom_services.h"
#include "transports/transports.h"

__attribute__((section(".services"), used)) static const struct rom_services services = {
    crypto_hash_sha256, crypto_hash_sha256_init, crypto_hash_sha256_update,
    crypto_hash_sha256_final, crypto_sign_ed25519_verify_detached};

static struct service recovery = {.program = "boot loader 1"};

static void run_application(const struct updater* update) {
  const struct payload payload = update_payload(update, IBSCOPE_IMAGE_FIRMWARE);
  void* const ram = (void*)WORDS_AT(SOC_RAM_BASE);
  if (payload.bytes > IBSCOPE_MOST_FIRMWARE_BYTES) return;
  spi_flash.read(NULL, payload.address, ram, payload.bytes);
  if (update->state.on_trial) system_command(SOC_SYSTEM_COMMAND_START_TRIAL_MASK);
  kick_watchdog();
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  ((void (*)(void))(uintptr_t)ram)();
}

int main(void) {
  struct updater* const update = &recovery.update;
  update_open(update, spi_flash, REGISTER(SYSTEM, BOARD));
  update_end_failed_trial(update, REGISTER(SYSTEM, RESTART_CAUSE));

  /* The way out of confirmed firmware that turns out to be broken. */
  const bool asked_for =
      button_is_held() && REGISTER(SYSTEM, RESTART_CAUSE) == SOC_RESTART_CAUSE_POWER;
  if (!asked_for && update_choose_images(update)) {
    run_application(update);
    /* It has used our RAM, and is not meant to come back. */
    system_command(SOC_SYSTEM_COMMAND_RESTART_MASK);
  }

  REGISTER(SYSTEM, LEDS) = (uint32_t)SOC_LEDS_FAULT_MASK;
  recovery.in_recovery = asked_for ? IBSCOPE_RECOVERY_BUTTON : IBSCOPE_RECOVERY_NO_PAIR;
  update_find_damage(update);
  for (;;) {
    poll_transports(&recovery);
    sleep_until_event();
  }
}
