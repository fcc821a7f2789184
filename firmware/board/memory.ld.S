/* The linker script, once the preprocessor has put in the memory map. */
#include <ibscope/soc.h>

#include "stack.h"

/* Data and stack lie above the application, so that the boot loader can load it. */
#define APPLICATION_BYTES (48 << 10)

ENTRY(_start)

MEMORY {
#ifdef BOOT_LOADER
  code : ORIGIN = SOC_ROM_BASE, LENGTH = SOC_ROM_BYTES
#else
  code : ORIGIN = SOC_RAM_BASE, LENGTH = APPLICATION_BYTES
#endif
  data : ORIGIN = SOC_RAM_BASE + APPLICATION_BYTES,
         LENGTH = SOC_RAM_BYTES - APPLICATION_BYTES - STACK_BYTES
}

SECTIONS {
  .text : {
    KEEP(*(.entry)) KEEP(*(.services .label)) *(.text*) *(.rodata* .srodata*) . = ALIGN(4);
  } > code
  .data : { data_start = .; *(.data* .sdata*) . = ALIGN(4); data_end = .; } > data AT > code
  .bss : { bss_start = .; *(.bss* .sbss* COMMON) bss_end = .; } > data
  data_image = LOADADDR(.data);
  stack_top = SOC_RAM_BASE + SOC_RAM_BYTES;
}
