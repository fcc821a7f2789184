#include "transports/transports.h"

#include <string.h>

#include "usb/dfu.h"
#include "usb/standard.h"

/* Long enough for a USB host to see that the device has gone. */
#define DETACHED_TICKS 3

static bool vendor_request(struct service* service, const struct usb_setup* setup) {
  struct request* const request = &service->request;
  const bool is_query = setup->request >= IBSCOPE_FIRST_QUERY;
  if (setup->length > sizeof request->data ||
      setup->request_type != (USB_VENDOR | USB_DEVICE | (is_query ? USB_TO_HOST : 0))) {
    return false;
  }
  request->command = setup->request;
  request->argument = (uint32_t)setup->index << 16 | setup->value;
  request->length = setup->length;
  if (!is_query && !usb_receive(setup, request->data.words)) return false;
  if (service_execute(service, true) != IBSCOPE_OUTCOME_OK) return false;
  return is_query ? usb_reply(setup, request->data.bytes, request->length) : usb_acknowledge();
}

static bool usb_request(struct service* service, const struct usb_setup* setup) {
  switch (setup->request_type & USB_TYPE_MASK) {
    case USB_STANDARD:
      return usb_standard_request(service, setup);
    case USB_CLASS:
      return usb_is_configured() && dfu_request(service, setup);
    case USB_VENDOR:
      return usb_is_configured() && vendor_request(service, setup);
    default:
      return false;
  }
}

static void poll_usb(struct service* service) {
  const uint32_t events = REGISTER(USB, EVENTS);
  REGISTER(USB, ATTACH) = 1;
  REGISTER(USB, EVENTS) = events;
  if ((events & SOC_USB_EVENTS_BUS_RESET_MASK) != 0) {
    usb_standard_reset();
    dfu_reset(service);
  }
  if ((events & SOC_USB_EVENTS_SETUP_MASK) == 0) return;

  uint32_t words[2];
  for (int i = 0; i < 2; ++i) words[i] = (&REGISTER(USB, SETUP))[i];
  struct usb_setup setup;
  memcpy(&setup, words, sizeof setup);
  if (!usb_request(service, &setup)) REGISTER(USB, CONTROL) = (uint32_t)SOC_USB_CONTROL_STALL_MASK;
}

static void poll_mailbox(struct service* service) {
  volatile uint32_t* const mailbox = WORDS_AT(SOC_MAILBOX_BASE);
  volatile uint32_t* const data = &mailbox[IBSCOPE_MAILBOX_DATA / 4];
  struct request* const request = &service->request;
  if (!pin_is_high(SOC_SYSTEM_PINS_DOORBELL_MASK)) return;

  request->command = mailbox[IBSCOPE_MAILBOX_COMMAND / 4];
  request->argument = mailbox[IBSCOPE_MAILBOX_ARGUMENT / 4];
  request->length = mailbox[IBSCOPE_MAILBOX_LENGTH / 4];
  for (uint32_t i = 0; i < sizeof request->data / 4; ++i) request->data.words[i] = data[i];

  service_host_is_there(service);
  const enum ibscope_outcome outcome = service_execute(service, false);
  if (outcome != IBSCOPE_OUTCOME_OK || request->command < IBSCOPE_FIRST_QUERY) request->length = 0;
  for (uint32_t i = 0; 4 * i < request->length; ++i) data[i] = request->data.words[i];
  mailbox[IBSCOPE_MAILBOX_LENGTH / 4] = request->length;
  mailbox[IBSCOPE_MAILBOX_OUTCOME / 4] = outcome;
  system_command(SOC_SYSTEM_COMMAND_ANSWER_MASK);
}

static void restart(void) {
  const uint32_t start = REGISTER(SYSTEM, TICKS);
  REGISTER(USB, ATTACH) = 0;
  while (REGISTER(SYSTEM, TICKS) - start < DETACHED_TICKS) sleep_until_event();
  system_command(SOC_SYSTEM_COMMAND_RESTART_MASK);
}

void poll_transports(struct service* service) {
  poll_usb(service);
  poll_mailbox(service);
  if (service->restart_wanted || dfu_detach_is_due()) restart();
}
