#include "usb/descriptors.h"

#include <ibscope/hw.h>

enum { DEVICE = 1, CONFIGURATION, STRING, INTERFACE, ENDPOINT, QUALIFIER, DFU_FUNCTIONAL = 0x21 };
enum { LANGUAGES, MAKER, PRODUCT, SERIAL, CAPTURE_NAME, DFU_NAME };

#define TWO(value) (0xFF & (value)), ((value) >> 8)
#define USB_2_0 TWO(0x0200)
#define SELF_POWERED 0xC0
#define BULK 2
#define DFU_MODE 0xFE, 1, 2
#define DOWNLOADS_TOLERANT_DETACHES 0x0D

/* clang-format off */
static const uint8_t device[] = {
    18, DEVICE, USB_2_0, 0, 0, 0, SOC_CONTROL_PACKET_BYTES,
    TWO(IBSCOPE_USB_VENDOR), TWO(IBSCOPE_USB_PRODUCT), TWO(0x0100), MAKER, PRODUCT, SERIAL, 1};

/* It has no configuration for full speed. */
static const uint8_t qualifier[] = {10, QUALIFIER, USB_2_0, 0, 0, 0, SOC_CONTROL_PACKET_BYTES, 0, 0};

static const uint8_t configuration[] = {
    9, CONFIGURATION, TWO(9 + 9 + 7 + 9 + 9), INTERFACES, 1, 0, SELF_POWERED, 1,
    9, INTERFACE, CAPTURE_INTERFACE, 0, 1, 0xFF, 0, 0, CAPTURE_NAME,
    7, ENDPOINT, USB_TO_HOST | 1, BULK, TWO(SOC_BULK_PACKET_BYTES), 0,
    9, INTERFACE, DFU_INTERFACE, 0, 0, DFU_MODE, DFU_NAME,
    9, DFU_FUNCTIONAL, DOWNLOADS_TOLERANT_DETACHES, TWO(1000), TWO(IBSCOPE_MOST_COMMAND_BYTES),
    TWO(0x0110)};
/* clang-format on */

static bool reply_text(const struct usb_setup* setup, const char* text) {
  uint16_t units[32];
  uint32_t count = 1;
  while (*text != '\0') units[count++] = (uint8_t)*text++;
  units[0] = (uint16_t)(STRING << 8 | 2 * count);
  return usb_reply(setup, units, 2 * count);
}

static bool reply_string(const struct usb_setup* setup, bool in_recovery) {
  static const uint8_t us_english[] = {4, STRING, TWO(0x0409)};
  char serial[9] = {0};
  switch (setup->value & 0xFF) {
    case LANGUAGES:
      return usb_reply(setup, us_english, sizeof us_english);
    case MAKER:
      return reply_text(setup, "ibscope");
    case PRODUCT:
      return reply_text(setup,
                        in_recovery ? "InfiniBand analyzer (recovery)" : "InfiniBand analyzer");
    case SERIAL:
      for (int i = 0; i < 8; ++i)
        serial[i] = "0123456789abcdef"[REGISTER(SYSTEM, SERIAL) >> (28 - 4 * i) & 0xF];
      return reply_text(setup, serial);
    case CAPTURE_NAME:
      return reply_text(setup, "Capture");
    case DFU_NAME:
      return reply_text(setup, "Firmware, BusEngine or key");
    default:
      return false;
  }
}

bool usb_get_descriptor(const struct usb_setup* setup, bool in_recovery) {
  if (setup->value >> 8 == STRING) return reply_string(setup, in_recovery);
  if (setup->index != 0) return false;
  switch (setup->value) {
    case DEVICE << 8:
      return usb_reply(setup, device, sizeof device);
    case QUALIFIER << 8:
      return usb_reply(setup, qualifier, sizeof qualifier);
    case CONFIGURATION << 8:
      return usb_reply(setup, configuration, sizeof configuration);
    default:
      return false;
  }
}
