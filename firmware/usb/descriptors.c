#include "usb/descriptors.h"

#include <ibscope/hw.h>

enum { DEVICE = 1, CONFIGURATION, STRING, INTERFACE, ENDPOINT, QUALIFIER, OTHER_SPEED };
enum { DFU_FUNCTIONAL = 0x21 };
enum { LANGUAGES, MAKER, PRODUCT, SERIAL, CAPTURE_NAME, DFU_NAME };

#define TWO(value) (uint8_t)(value), (uint8_t)((value) >> 8)
#define USB_2_0 TWO(0x0200)
#define SELF_POWERED 0xC0
#define BULK 2
#define DFU_MODE 0xFE, 1, 2
#define DOWNLOADS_TOLERANT_DETACHES 0x0D
/* fwupd takes 0 for no version at all, and then offers no update. */
#define LOWEST_RELEASE 1

/* clang-format off */
static bool reply_device(const struct usb_setup* setup, uint32_t version) {
  const uint16_t release = version == 0 ? LOWEST_RELEASE : ibscope_bcd_version(version);
  const uint8_t device[] = {
      18, DEVICE, USB_2_0, 0, 0, 0, SOC_CONTROL_PACKET_BYTES,
      TWO(IBSCOPE_USB_VENDOR), TWO(IBSCOPE_USB_PRODUCT), TWO(release), MAKER, PRODUCT, SERIAL, 1};
  return usb_reply(setup, device, sizeof device);
}

/* The two speeds differ only in the size of a bulk packet. */
static const uint8_t qualifier[] = {10, QUALIFIER, USB_2_0, 0, 0, 0, SOC_CONTROL_PACKET_BYTES, 1, 0};

static bool reply_configuration(const struct usb_setup* setup, uint8_t type, bool for_full_speed) {
  const uint16_t bulk_bytes =
      for_full_speed ? SOC_FULL_SPEED_BULK_PACKET_BYTES : SOC_BULK_PACKET_BYTES;
  const uint8_t configuration[] = {
      9, type, TWO(9 + 9 + 7 + 9 + 9), INTERFACES, 1, 0, SELF_POWERED, 1,
      9, INTERFACE, CAPTURE_INTERFACE, 0, 1, 0xFF, 0, 0, CAPTURE_NAME,
      7, ENDPOINT, USB_TO_HOST | 1, BULK, TWO(bulk_bytes), 0,
      9, INTERFACE, DFU_INTERFACE, 0, 0, DFU_MODE, DFU_NAME,
      9, DFU_FUNCTIONAL, DOWNLOADS_TOLERANT_DETACHES, TWO(1000), TWO(IBSCOPE_MOST_COMMAND_BYTES),
      TWO(0x0110)};
  return usb_reply(setup, configuration, sizeof configuration);
}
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

bool usb_get_descriptor(const struct service* service, const struct usb_setup* setup) {
  const bool at_full_speed = REGISTER(USB, FULL_SPEED) != 0;
  if (setup->value >> 8 == STRING) return reply_string(setup, service->capture == NULL);
  if (setup->index != 0) return false;
  switch (setup->value) {
    case DEVICE << 8:
      return reply_device(setup, service->version);
    case QUALIFIER << 8:
      return usb_reply(setup, qualifier, sizeof qualifier);
    case CONFIGURATION << 8:
      return reply_configuration(setup, CONFIGURATION, at_full_speed);
    case OTHER_SPEED << 8:
      return reply_configuration(setup, OTHER_SPEED, !at_full_speed);
    default:
      return false;
  }
}
