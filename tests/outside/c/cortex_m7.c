/* QEMU's mps2-an500, a Cortex-M7 with a double-precision unit. It has no C library, and prints by semihosting. */
#include "board.h"

#define CPACR (*(volatile uint32_t *)0xE000ED88)
/* The board's first timer, which counts down at 25 MHz. */
#define TIMER_CONTROL (*(volatile uint32_t *)0x40000000)
#define TIMER_VALUE (*(volatile uint32_t *)0x40000004)
#define TIMER_RELOAD (*(volatile uint32_t *)0x40000008)
/* With `-icount shift=0`, each instruction takes a nanosecond. */
#define INSTRUCTIONS_PER_TICK 40
#define PAINT 0xa5a5a5a5u

enum { SYS_WRITE0 = 0x04, SYS_EXIT = 0x18, APPLICATION_EXIT = 0x20026, RUN_TIME_ERROR = 0x20023 };

extern uint32_t stack_bottom[];
int main(void);
void abort(void);
void reset(void);

static void semihost(uint32_t operation, uintptr_t argument) {
    __asm__ volatile("mov r0, %0\n mov r1, %1\n bkpt 0xab" : : "r"(operation), "r"(argument) : "r0", "r1", "memory");
}

void abort(void) {
    for (;;) semihost(SYS_EXIT, RUN_TIME_ERROR);
}

/* The emulator loads every section where it belongs, and its memory starts out zero. */
void reset(void) {
    CPACR |= 0xfu << 20;
    __asm__ volatile("dsb\n isb");
    TIMER_RELOAD = TIMER_VALUE = UINT32_MAX;
    TIMER_CONTROL = 1;
    semihost(SYS_EXIT, main() == 0 ? APPLICATION_EXIT : RUN_TIME_ERROR);
}

/* The stack's top, which the linker script writes, comes before these. */
__attribute__((section(".vectors"), used)) static void (*const VECTORS[])(void) = {reset, abort, abort};

void board_write(const char *text) { semihost(SYS_WRITE0, (uintptr_t)text); }

uint64_t board_instructions(void) { return (uint64_t)(UINT32_MAX - TIMER_VALUE) * INSTRUCTIONS_PER_TICK; }

static uintptr_t marked;

void board_mark_stack(void) {
    __asm__ volatile("mov %0, sp" : "=r"(marked));
    for (volatile uint32_t *word = stack_bottom; (uintptr_t)word < marked; word++) *word = PAINT;
}

uint32_t board_stack_used(void) {
    const uint32_t *word = stack_bottom;
    while (*word == PAINT) word++;
    return marked - (uintptr_t)word;
}
