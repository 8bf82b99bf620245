#include <stdio.h>

#include "board.h"

void board_write(const char *text) { fputs(text, stdout); }

uint64_t board_instructions(void) { return 0; }

void board_mark_stack(void) {}

uint32_t board_stack_used(void) { return 0; }
