/* USB DFU 1.1, downloads only. The interface is always in DFU mode, and follows the state table of
 * appendix A.2. A bus reset after a download restarts the board. */
#ifndef FIRMWARE_USB_DFU_H
#define FIRMWARE_USB_DFU_H

#include "service/service.h"
#include "usb/control.h"

bool dfu_request(struct service* service, const struct usb_setup* setup);
void dfu_reset(const struct service* service);
bool dfu_detach_is_due(void);

#endif
