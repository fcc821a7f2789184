#ifndef IBSCOPE_FST_READER_H
#define IBSCOPE_FST_READER_H

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Writes an FST file as the text of a VCD, and gives 0 if it could. It frees nothing, and
 * on a damaged file it may exit, crash or loop, so call it only in a process of its own. */
int ibscope_fst_to_vcd(const char* path, FILE* text);

#ifdef __cplusplus
}
#endif

#endif
