/* Debian 12's fwupd 2.0 finds no USB device when it is to install something, because its libusb has
 * taken the netlink address that fwupd wants. Preload this to set the option of libusb with which
 * later builds of fwupd avoid that. See docs/guide/updates.md. */
#include <libusb-1.0/libusb.h>
#include <stddef.h>

__attribute__((constructor)) static void leave_discovery_to_fwupd(void) {
  libusb_set_option(NULL, LIBUSB_OPTION_NO_DEVICE_DISCOVERY);
}
