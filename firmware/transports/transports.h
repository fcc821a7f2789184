/* The two ways by which a host reaches the service: USB, and the mailbox of a PCI card.
 *
 * The firmware has these layers. Each includes and calls only those below it.
 *
 *   boot/, application/   the two programs
 *   transports/           takes requests from the hardware, and hands each to its handler
 *   usb/                  standard and dfu; below them descriptors; below that control
 *   service/              the commands, whichever way they came
 *   board/                the registers and the flash
 *   update/               the rules of updates, free of hardware
 */
#ifndef FIRMWARE_TRANSPORTS_TRANSPORTS_H
#define FIRMWARE_TRANSPORTS_TRANSPORTS_H

#include "service/service.h"

/* Serves what is waiting, and does not wait for more. Restarts the board if a host asked for it. */
void poll_transports(struct service* service);

#endif
