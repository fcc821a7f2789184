#include "usb/standard.h"

#include "usb/descriptors.h"

enum {
  GET_STATUS = 0,
  CLEAR_FEATURE = 1,
  SET_FEATURE = 3,
  SET_ADDRESS = 5,
  GET_DESCRIPTOR = 6,
  GET_CONFIGURATION = 8,
  SET_CONFIGURATION = 9,
  GET_INTERFACE = 10,
  SET_INTERFACE = 11
};
enum { ENDPOINT_HALT = 0, TEST_MODE = 2 };
/* The selector after these, Test_Force_Enable, is for the ports of a hub. */
enum { TEST_J = 1, TEST_K, TEST_SE0_NAK, TEST_PACKET };
#define BULK_ENDPOINT 0x81
#define LAST_ADDRESS 127

#define REQUEST(request_type, request) ((request_type) << 8 | (request))

static uint8_t configuration;

bool usb_is_configured(void) { return configuration != 0; }

static void restart_bulk(bool open) {
  REGISTER(USB, BULK_BYTES) = 0;
  REGISTER(USB, BULK_START) = 1;
  REGISTER(USB, BULK_OPEN) = open;
}

void usb_standard_reset(void) {
  configuration = 0;
  REGISTER(USB, DEVICE_ADDRESS) = 0;
  restart_bulk(false);
}

static bool reply_word(const struct usb_setup* setup, uint16_t value, uint32_t bytes) {
  return setup->value == 0 && setup->length == bytes && usb_reply(setup, &value, bytes);
}

/* USB 2.0, 7.1.20 and 9.4.9: only at high speed, and only after the status stage. No request ends
 * a test, so the user has to switch the board off. */
static bool start_test_mode(const struct usb_setup* setup) {
  const uint32_t selector = setup->index >> 8;
  if (REGISTER(USB, FULL_SPEED) != 0 || (setup->index & 0xFF) != 0 || selector < TEST_J ||
      selector > TEST_PACKET || !usb_acknowledge()) {
    return false;
  }
  REGISTER(USB, TEST_MODE) = selector;
  return true;
}

bool usb_standard_request(struct service* service, const struct usb_setup* setup) {
  const bool at_interface = usb_is_configured() && setup->index < INTERFACES;
  const bool at_bulk = usb_is_configured() && setup->index == BULK_ENDPOINT;
  if ((setup->request_type & USB_TO_HOST) == 0 && setup->length != 0) return false;

  switch (REQUEST(setup->request_type, setup->request)) {
    case REQUEST(USB_TO_HOST | USB_DEVICE, GET_DESCRIPTOR):
      return usb_get_descriptor(service, setup);
    case REQUEST(USB_TO_HOST | USB_DEVICE, GET_STATUS):
      return setup->index == 0 && reply_word(setup, /* Self-powered */ 1, 2);
    case REQUEST(USB_TO_HOST | USB_INTERFACE, GET_STATUS):
      return at_interface && reply_word(setup, 0, 2);
    case REQUEST(USB_TO_HOST | USB_ENDPOINT, GET_STATUS):
      return (at_bulk || (setup->index & ~USB_TO_HOST) == 0) &&
             reply_word(setup, at_bulk && REGISTER(USB, BULK_OPEN) == 0, 2);
    case REQUEST(USB_TO_HOST | USB_DEVICE, GET_CONFIGURATION):
      return setup->index == 0 && reply_word(setup, configuration, 1);
    case REQUEST(USB_TO_HOST | USB_INTERFACE, GET_INTERFACE):
      return at_interface && reply_word(setup, 0, 1);

    case REQUEST(USB_DEVICE, SET_ADDRESS):
      /* The status stage still goes to the old address. */
      if (setup->value > LAST_ADDRESS || setup->index != 0 || !usb_acknowledge()) return false;
      REGISTER(USB, DEVICE_ADDRESS) = setup->value;
      return true;
    case REQUEST(USB_DEVICE, SET_CONFIGURATION):
      if (setup->value > 1 || setup->index != 0) return false;
      configuration = (uint8_t)setup->value;
      restart_bulk(usb_is_configured());
      if (usb_is_configured()) service_host_is_there(service);
      return usb_acknowledge();
    case REQUEST(USB_DEVICE, SET_FEATURE):
      return setup->value == TEST_MODE && start_test_mode(setup);
    case REQUEST(USB_INTERFACE, SET_INTERFACE):
      if (!at_interface || setup->value != 0) return false;
      if (setup->index == CAPTURE_INTERFACE) restart_bulk(true);
      return usb_acknowledge();
    case REQUEST(USB_ENDPOINT, CLEAR_FEATURE):
    case REQUEST(USB_ENDPOINT, SET_FEATURE):
      if (!at_bulk || setup->value != ENDPOINT_HALT) return false;
      restart_bulk(setup->request == CLEAR_FEATURE);
      return usb_acknowledge();
    default:
      return false;
  }
}
