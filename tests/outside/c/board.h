/* What the test program asks of the computer or the microcontroller that it runs on. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

void board_write(const char *text);

/* How many instructions have been run, or 0 where that cannot be told. */
uint64_t board_instructions(void);

/* Marks the free stack, and tells how many bytes of it have been used since; 0 where that cannot be told. */
void board_mark_stack(void);
uint32_t board_stack_used(void);

#endif
