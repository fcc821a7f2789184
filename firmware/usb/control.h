/* Control transfers on endpoint 0. A request that is not answered with these is stalled. */
#ifndef FIRMWARE_USB_CONTROL_H
#define FIRMWARE_USB_CONTROL_H

#include "board/board.h"

#define USB_TO_HOST 0x80u
#define USB_TYPE_MASK 0x60u
#define USB_RECIPIENT_MASK 0x1Fu
enum { USB_STANDARD = 0x00, USB_CLASS = 0x20, USB_VENDOR = 0x40 };
enum { USB_DEVICE, USB_INTERFACE, USB_ENDPOINT };

struct usb_setup {
  uint8_t request_type;
  uint8_t request;
  uint16_t value;
  uint16_t index;
  uint16_t length;
};

/* These wait for the host. They are false if it has given up on the transfer, or overruns it. */
bool usb_receive(const struct usb_setup* setup, uint32_t* words);
bool usb_acknowledge(void);
/* It sends no more than was asked for. */
bool usb_reply(const struct usb_setup* setup, const void* bytes, uint32_t count);

#endif
