/* For the linker script, and for the test of how much of it is used. */
#ifndef FIRMWARE_STACK_H
#define FIRMWARE_STACK_H

/* It ends where the RAM does. */
#define STACK_BYTES (8 << 10)

#endif
