/* How the device describes itself to a USB host. */
#ifndef FIRMWARE_USB_DESCRIPTORS_H
#define FIRMWARE_USB_DESCRIPTORS_H

#include "usb/control.h"

enum { CAPTURE_INTERFACE, DFU_INTERFACE, INTERFACES };

bool usb_get_descriptor(const struct usb_setup* setup, bool in_recovery);

#endif
