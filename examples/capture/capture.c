/* Records a window around a trigger: capture /dev/ibscope0 'nak then ack' out.pcapng */
#include <ibscope/ibscope.h>
#include <stdio.h>
#include <stdlib.h>

static int check(int result) {
  if (result >= 0) return result;
  fprintf(stderr, "%s\n", ibscope_last_error());
  exit(-result);
}

int main(int argc, char** argv) {
  ibscope_settings settings = IBSCOPE_DEFAULT_SETTINGS;
  ibscope_device* device;
  ibscope_trace* trace;
  const ibscope_record* record;
  int result;
  if (argc != 4) return fputs("usage: capture DEVICE TRIGGER OUT.pcapng\n", stderr), 2;

  settings.trigger = argv[2];
  check(ibscope_open(argv[1], &device));
  check(ibscope_configure(device, &settings));
  check(ibscope_trace_create(argv[3], &trace));
  check(ibscope_arm(device));
  while ((result = ibscope_read(device, &record)) >= 0 && result != IBSCOPE_END) {
    if (record == NULL) continue;
    if (record->trigger) printf("triggered on %u bytes\n", record->length);
    check(ibscope_trace_write(trace, record));
  }
  /* A device that fails has first given all that it could, and that is worth keeping. */
  check(ibscope_trace_commit(trace));
  check(result);
  ibscope_trace_close(trace);
  ibscope_close(device);
  return 0;
}
