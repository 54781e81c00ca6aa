#pragma once

#include <stdbool.h>

#define KEEP __attribute__((noipa))
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

#if defined(__x86_64__) || defined(__i386__)
#define TRAP "int3; nop"
#elif defined(__aarch64__)
#define TRAP "brk #0"
#else
#define TRAP ".4byte 0x00100073"
#endif

/* These have no unwind rules. */
void framed(void (*next)(void));
void framed_leaf(void);
void frameless(void);

/* Only some variants have maze.c. */
__attribute__((weak)) void wander(bool only_fixed_frames);
