#include "usb/dfu.h"

#include "usb/descriptors.h"

enum { DETACH, DOWNLOAD, UPLOAD, GET_STATUS, CLEAR_STATUS, GET_STATE, ABORT };

enum state { IDLE = 2, DOWNLOAD_SYNC, DOWNLOAD_BUSY, DOWNLOAD_IDLE, MANIFEST_SYNC, ERROR = 10 };

enum status {
  OK = 0,
  ERROR_TARGET = 1,
  ERROR_FILE = 2,
  ERROR_WRITE = 3,
  ERROR_VERIFY = 7,
  ERROR_ADDRESS = 8,
  ERROR_NOT_DONE = 9,
  ERROR_STALLED = 15
};

/* The first block has the signature. If work takes longer, the next request simply waits. */
#define FIRST_BLOCK_MS 250
#define BLOCK_MS 2
/* dfu-util -R resets the bus after its detach, and fails unless it finds the device again. */
#define DETACH_TICKS SOC_TICK_HZ

static enum state state = IDLE;
static enum status status;
static uint32_t offset;
/* Not the service's buffer, since other requests may come before the block is written. */
static uint32_t block[IBSCOPE_MOST_COMMAND_BYTES / 4];
static uint32_t block_bytes;
static bool has_downloaded; /* A firmware or a BusEngine, since the board started */
static bool is_detaching;
static uint32_t detach_tick;

static bool become_idle(void) {
  state = IDLE;
  status = OK;
  return usb_acknowledge();
}

static bool has_image_to_start(const struct service* service) {
  return has_downloaded && state == IDLE && service->update.state.pending != 0;
}

/* A reset is how DFU starts what was downloaded. Each one also starts the wait anew, so that the
 * host has all of it to enumerate. */
void dfu_reset(const struct service* service) {
  is_detaching = is_detaching || has_image_to_start(service);
  detach_tick = REGISTER(SYSTEM, TICKS);
  state = IDLE;
  status = OK;
}

bool dfu_detach_is_due(void) {
  return is_detaching && REGISTER(SYSTEM, TICKS) - detach_tick >= DETACH_TICKS;
}

static enum status status_of(enum ibscope_outcome outcome) {
  switch (outcome) {
    case IBSCOPE_OUTCOME_OTHER_BOARD:
      return ERROR_TARGET;
    case IBSCOPE_OUTCOME_FLASH_FAILED:
      return ERROR_WRITE;
    case IBSCOPE_OUTCOME_ALTERED:
      return ERROR_VERIFY;
    case IBSCOPE_OUTCOME_TOO_LONG:
      return ERROR_ADDRESS;
    case IBSCOPE_OUTCOME_CUT_OFF:
      return ERROR_NOT_DONE;
    default:
      return ERROR_FILE;
  }
}

static bool note(struct service* service, enum ibscope_outcome outcome) {
  service->outcome = outcome;
  if (outcome == IBSCOPE_OUTCOME_OK) return true;
  state = ERROR;
  status = status_of(outcome);
  return false;
}

static bool finish_download(struct service* service) {
  struct updater* const update = &service->update;
  if (!update_has_whole_image(update)) return note(service, IBSCOPE_OUTCOME_CUT_OFF);
  state = MANIFEST_SYNC;
  if (!note(service, update_commit(update, 1u << update->header.kind))) return false;
  has_downloaded = has_downloaded || update->header.kind != IBSCOPE_IMAGE_KEY;
  return usb_acknowledge();
}

static bool download(struct service* service, const struct usb_setup* setup) {
  /* The restart would cut it off. */
  if (is_detaching) return false;
  if (setup->length == 0) return state == DOWNLOAD_IDLE && finish_download(service);
  if ((state != IDLE && state != DOWNLOAD_IDLE) || setup->length > sizeof block ||
      !usb_receive(setup, block)) {
    return false;
  }
  if (state == IDLE) offset = 0;
  block_bytes = setup->length;
  state = DOWNLOAD_SYNC;
  return usb_acknowledge();
}

static bool get_status(struct service* service, const struct usb_setup* setup) {
  const bool has_work = state == DOWNLOAD_SYNC && block_bytes != 0;
  if (state == DOWNLOAD_SYNC && !has_work) state = DOWNLOAD_IDLE;
  if (state == MANIFEST_SYNC) state = IDLE;
  const uint8_t wait_ms = !has_work ? 0 : offset == 0 ? FIRST_BLOCK_MS : BLOCK_MS;
  const uint8_t reply[] = {
      (uint8_t)status, wait_ms, 0, 0, (uint8_t)(has_work ? DOWNLOAD_BUSY : state), 0};
  if (!usb_reply(setup, reply, sizeof reply)) return false;
  if (has_work) {
    note(service, update_receive(&service->update, offset, (const uint8_t*)block, block_bytes,
                                 button_is_held()));
    offset += block_bytes;
    block_bytes = 0;
  }
  return true;
}

static bool serve(struct service* service, const struct usb_setup* setup) {
  const uint8_t state_byte = (uint8_t)state;
  if ((setup->request_type & USB_TO_HOST) != 0) {
    return setup->request == GET_STATUS
               ? get_status(service, setup)
               : setup->request == GET_STATE && usb_reply(setup, &state_byte, 1);
  }
  if (setup->request == DOWNLOAD) return download(service, setup);
  if (setup->length != 0) return false;
  switch (setup->request) {
    case CLEAR_STATUS:
      return state == ERROR && become_idle();
    case ABORT:
      return (state == IDLE || state == DOWNLOAD_IDLE) && become_idle();
    case DETACH:
      /* The table of DFU 1.1 stalls it in all of DFU mode. We depart from that only right after a
       * download, where users of `dfu-util --detach` mean it as a reset. */
      if (!has_image_to_start(service)) return false;
      dfu_reset(service);
      return usb_acknowledge();
    default:
      return false;
  }
}

bool dfu_request(struct service* service, const struct usb_setup* setup) {
  if ((setup->request_type & USB_RECIPIENT_MASK) != USB_INTERFACE || setup->index != DFU_INTERFACE)
    return false;
  if (serve(service, setup)) return true;
  if (state != ERROR) status = ERROR_STALLED;
  state = ERROR;
  return false;
}
