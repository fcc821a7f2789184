/* How the device describes itself to a USB host. */
#ifndef FIRMWARE_USB_DESCRIPTORS_H
#define FIRMWARE_USB_DESCRIPTORS_H

#include "service/service.h"
#include "usb/control.h"

enum { CAPTURE_INTERFACE, DFU_INTERFACE, INTERFACES };

bool usb_get_descriptor(const struct service* service, const struct usb_setup* setup);

#endif
