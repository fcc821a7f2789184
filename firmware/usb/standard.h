/* The standard requests, of chapter 9 of USB 2.0. */
#ifndef FIRMWARE_USB_STANDARD_H
#define FIRMWARE_USB_STANDARD_H

#include "service/service.h"
#include "usb/control.h"

bool usb_standard_request(struct service* service, const struct usb_setup* setup);
void usb_standard_reset(void);
bool usb_is_configured(void);

#endif
