#include <stdint.h>
#include <string.h>

#include "ibscope/hw.h"

unsigned kind_as_c_sees_it(const void* header) {
  uint64_t words[2];
  memcpy(words, header, sizeof words);
  return (unsigned)((words[IBSCOPE_RECORD_HEADER_KIND_WORD] & IBSCOPE_RECORD_HEADER_KIND_MASK) >>
                    IBSCOPE_RECORD_HEADER_KIND_SHIFT);
}
