// Preloaded into a program of libibumad. It appends the sender's LID and the bytes of each MAD that
// arrives to the file that MAD_LOG names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <infiniband/umad.h>
#include <stdio.h>
#include <stdlib.h>

enum { kMadBytes = 256 };

int umad_recv(int portid, void* umad, int* length, int timeout_ms) {
  int (*const receive)(int, void*, int*, int) = dlsym(RTLD_NEXT, "umad_recv");
  const int result = receive(portid, umad, length, timeout_ms);
  if (result < 0 || umad_status(umad) != 0) return result;
  FILE* const log = fopen(getenv("MAD_LOG"), "ab");
  fwrite(&umad_get_mad_addr(umad)->lid, 2, 1, log);
  fwrite(umad_get_mad(umad), kMadBytes, 1, log);
  fclose(log);
  return result;
}
