/* Prints the packets that match, from any number of devices in one event loop:
 *   watch 'bth.opcode == 17' 1000 /dev/ibscope0 usb sim:in.pcapng
 * Each device stops after so many packets. */
#include <ibscope/ibscope.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>

struct source {
  const char* name;
  ibscope_device* device;
  const ibscope_filter* filter;
  const ibscope_field* psn;
};

static int check(int result) {
  if (result >= 0) return result;
  fprintf(stderr, "%s\n", ibscope_last_error());
  exit(-result);
}

/* Gives 0 once the run is over. The limit lets the other devices have their turn. */
static int serve(const struct source* source) {
  ibscope_cursor* cursor = ibscope_device_cursor(source->device);
  for (int i = 0; i < 1000; ++i) {
    const ibscope_record* record;
    const char* psn;
    const int result = check(ibscope_read_within(source->device, 0, &record));
    if (result != IBSCOPE_OK) return result != IBSCOPE_END;
    if (!check(ibscope_matches(cursor, source->filter))) continue;
    check(ibscope_get_text(cursor, source->psn, &psn));
    printf("%s: %u bytes, PSN %s\n", source->name, record->length, psn);
  }
  return 1;
}

int main(int argc, char** argv) {
  ibscope_settings settings = IBSCOPE_DEFAULT_SETTINGS;
  struct source sources[16];
  int running = argc - 3;
  const int loop = epoll_create1(0);
  if (running < 1 || running > 16) return fputs("usage: watch FILTER COUNT DEVICE...\n", stderr), 2;

  settings.packet_limit = strtoull(argv[2], NULL, 0);
  for (int i = 0; i < running; ++i) {
    struct source* source = &sources[i];
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = source};
    source->name = argv[3 + i];
    check(ibscope_open(source->name, &source->device));
    check(ibscope_parse_filter(ibscope_device_cursor(source->device), argv[1], &source->filter));
    check(ibscope_find_field(ibscope_device_cursor(source->device), "bth.psn", &source->psn));
    check(ibscope_configure(source->device, &settings));
    check(ibscope_arm(source->device));
    epoll_ctl(loop, EPOLL_CTL_ADD, check(ibscope_get_descriptor(source->device)), &event);
  }
  while (running > 0) {
    struct epoll_event event;
    if (epoll_wait(loop, &event, 1, -1) != 1 || serve(event.data.ptr)) continue;
    /* This closes its descriptor, which takes it out of the loop. */
    ibscope_close(((struct source*)event.data.ptr)->device);
    --running;
  }
  return 0;
}
