/* The first instructions of boot loader and application. */
        .section .entry, "ax"
        .global _start
_start: j       set_up

        .text
set_up: la      sp, stack_top
        la      a0, data_start
        la      a1, data_image
        la      a2, data_end
        sub     a2, a2, a0
        call    memmove
        la      a0, bss_start
        li      a1, 0
        la      a2, bss_end
        sub     a2, a2, a0
        call    memset
        call    main
        /* An illegal instruction: the CPU halts, and the watchdog restarts it. */
        .word   0
