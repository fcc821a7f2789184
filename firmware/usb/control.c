#include "usb/control.h"

#include <string.h>

#define NEW_START (SOC_USB_EVENTS_SETUP_MASK | SOC_USB_EVENTS_BUS_RESET_MASK)
/* A host that stops in the middle of a transfer must not stop the lamps and the button for good. */
#define MOST_WAITING_TICKS (5 * SOC_TICK_HZ)

static bool exchange(uint64_t control, uint64_t event) {
  const uint32_t start = REGISTER(SYSTEM, TICKS);
  REGISTER(USB, CONTROL) = (uint32_t)control;
  for (uint32_t events; ((events = REGISTER(USB, EVENTS)) & event) == 0;) {
    if ((events & NEW_START) != 0 || REGISTER(SYSTEM, TICKS) - start > MOST_WAITING_TICKS)
      return false;
    sleep_until_event();
  }
  REGISTER(USB, EVENTS) = (uint32_t)event;
  return true;
}

static bool send_packet(const uint8_t* bytes, uint32_t count) {
  for (uint32_t at = 0; at < count; at += 4) {
    uint32_t word = 0;
    memcpy(&word, bytes + at, count - at < 4 ? count - at : 4);
    WORDS_AT(SOC_ENDPOINT_BASE)[at / 4] = word;
  }
  return exchange(SOC_USB_CONTROL_SEND_MASK | count, SOC_USB_EVENTS_SENT_MASK);
}

static uint32_t next_packet_bytes(uint32_t left) {
  return left < SOC_CONTROL_PACKET_BYTES ? left : SOC_CONTROL_PACKET_BYTES;
}

bool usb_acknowledge(void) { return send_packet(NULL, 0); }

bool usb_receive(const struct usb_setup* setup, uint32_t* words) {
  for (uint32_t left = setup->length; left != 0;) {
    const uint32_t count = next_packet_bytes(left);
    if (!exchange(SOC_USB_CONTROL_TAKE_MASK, SOC_USB_EVENTS_RECEIVED_MASK) ||
        REGISTER(USB, RECEIVED_BYTES) != count) {
      return false;
    }
    for (uint32_t i = 0; 4 * i < count; ++i) *words++ = WORDS_AT(SOC_ENDPOINT_BASE)[i];
    left -= count;
  }
  return true;
}

bool usb_reply(const struct usb_setup* setup, const void* bytes, uint32_t count) {
  const uint32_t total = count < setup->length ? count : setup->length;
  if (setup->length == 0) return usb_acknowledge();
  /* The host may go to the status stage early, once it has seen enough. */
  REGISTER(USB, CONTROL) = (uint32_t)SOC_USB_CONTROL_TAKE_MASK;
  /* It ends with a short packet, or with all that was asked for. */
  for (uint32_t sent = 0, size = SOC_CONTROL_PACKET_BYTES;
       size == SOC_CONTROL_PACKET_BYTES && sent < setup->length; sent += size) {
    size = next_packet_bytes(total - sent);
    if (!send_packet((const uint8_t*)bytes + sent, size)) return false;
  }
  return exchange(0, SOC_USB_EVENTS_RECEIVED_MASK);
}
