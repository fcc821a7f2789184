/* SPDX-License-Identifier: MIT */
/* What driver and firmware agree on about a card's mailbox. Its words are little-endian. */
#ifndef IBSCOPE_MAILBOX_H
#define IBSCOPE_MAILBOX_H

/* Byte offsets. */
#define IBSCOPE_MAILBOX_COMMAND		0
#define IBSCOPE_MAILBOX_ARGUMENT	4
#define IBSCOPE_MAILBOX_LENGTH		8	/* given or wanted; then, answered */
#define IBSCOPE_MAILBOX_OUTCOME		12
#define IBSCOPE_MAILBOX_DATA		16

#define IBSCOPE_MOST_COMMAND_BYTES	1024

/* Commands from this one on give data, and the others take it. */
#define IBSCOPE_FIRST_QUERY		0x80u

/* The two commands that the driver must know. */
#define IBSCOPE_MAILBOX_RESTART		0x05
#define IBSCOPE_MAILBOX_STATUS		0x80

#endif
