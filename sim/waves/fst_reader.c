/* GTKWave's FST library, compiled from the copy that Verilator's package has. */
#include "fst_reader.h"

#include <stdlib.h>
#include <unistd.h>

/* It calls exit() on some kinds of damage, which in a forked process would run the parent's exit
 * handlers. */
#define exit _exit

/* Otherwise it writes to the descriptor behind `text`, which need not have one. */
#define FST_WRITEX_DISABLE
#define FST_CONFIG_INCLUDE "fst_config.h"
#include <gtkwave/fastlz.c>
#include <gtkwave/fstapi.c>
#include <gtkwave/lz4.c>

int ibscope_fst_to_vcd(const char* path, FILE* text) {
  void* const reader = fstReaderOpen(path);
  if (text == NULL || reader == NULL || !fstReaderProcessHier(reader, text)) return 1;
  fstReaderSetFacProcessMaskAll(reader);
  return !fstReaderIterBlocks(reader, NULL, NULL, text) || fflush(text) != 0 || ferror(text);
}
