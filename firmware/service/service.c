#include "service/service.h"

#include <string.h>

/* An image that a host can reach can be replaced, so it is safe to keep. */
void service_host_is_there(struct service* service) {
  if (service->update.state.on_trial && update_confirm(&service->update))
    system_command(SOC_SYSTEM_COMMAND_END_TRIAL_MASK);
}

static void give_status(struct service* service, struct request* request) {
  struct ibscope_controller_status status = {.outcome = service->outcome,
                                             .in_recovery = service->in_recovery,
                                             .board = service->update.board,
                                             .serial = REGISTER(SYSTEM, SERIAL),
                                             .board_ram_mib = REGISTER(SYSTEM, BOARD_RAM_MIB),
                                             .restart_cause = REGISTER(SYSTEM, RESTART_CAUSE),
                                             .failed_tests = service->failed_tests,
                                             .button_is_held = button_is_held()};
  strncpy(status.program, service->program, sizeof status.program - 1);
  update_describe(&service->update, &status);
  if (request->length > sizeof status) request->length = sizeof status;
  memcpy(request->data.bytes, &status, request->length);
}

static enum ibscope_outcome check_image(const struct updater* update,
                                        const struct request* request) {
  struct ibscope_image_header header;
  if (request->length != sizeof header) return IBSCOPE_OUTCOME_BAD_REQUEST;
  memcpy(&header, request->data.bytes, sizeof header);
  return update_check_header(update, &header, button_is_held());
}

static enum ibscope_outcome execute(struct service* service, bool over_usb) {
  struct request* const request = &service->request;
  struct updater* const update = &service->update;
  if (request->length > sizeof request->data) return IBSCOPE_OUTCOME_BAD_REQUEST;
  switch (request->command) {
    case IBSCOPE_COMMAND_CHECK_IMAGE:
      return check_image(update, request);
    case IBSCOPE_COMMAND_IMAGE_DATA:
      return update_receive(update, request->argument, request->data.bytes, request->length,
                            button_is_held());
    case IBSCOPE_COMMAND_COMMIT:
      return update_commit(update, request->argument);
    case IBSCOPE_COMMAND_ROLL_BACK:
      return update_roll_back(update, request->argument != 0);
    case IBSCOPE_COMMAND_DROP_WAITING:
      return update_drop_waiting(update, request->argument != 0);
    case IBSCOPE_COMMAND_RESTART:
      service->restart_wanted = true;
      return IBSCOPE_OUTCOME_OK;
    case IBSCOPE_COMMAND_STATUS:
      give_status(service, request);
      return IBSCOPE_OUTCOME_OK;
    default:
      /* On a card, the engine's registers aim DMA at the host's memory. They are the driver's. */
      return over_usb && service->capture != NULL ? service->capture(request)
                                                  : IBSCOPE_OUTCOME_BAD_REQUEST;
  }
}

enum ibscope_outcome service_execute(struct service* service, bool over_usb) {
  const enum ibscope_outcome outcome = execute(service, over_usb);
  if (service->request.command != IBSCOPE_COMMAND_STATUS) service->outcome = outcome;
  return outcome;
}
