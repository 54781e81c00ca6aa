/* This machine's registers, by perf's numbers. Where none is listed, stacks are not copied. */
#pragma once

#include <stdint.h>

#if defined(__x86_64__)
#define UNWIND_REGISTERS UINT64_C(0xff0fff)
#define STACK_REGISTER_INDEX 7
#define PC_REGISTER_INDEX 8
#elif defined(__i386__)
#define UNWIND_REGISTERS UINT64_C(0xffff)
#define STACK_REGISTER_INDEX 7
#define PC_REGISTER_INDEX 8
#elif defined(__arm__)
#define UNWIND_REGISTERS UINT64_C(0xffff)
#define STACK_REGISTER_INDEX 13
#define PC_REGISTER_INDEX 15
#elif defined(__aarch64__)
#define UNWIND_REGISTERS ((UINT64_C(1) << 33) - 1)
#define STACK_REGISTER_INDEX 31
#define PC_REGISTER_INDEX 32
#elif defined(__riscv) && __riscv_xlen == 64
#define UNWIND_REGISTERS ((UINT64_C(1) << 32) - 1)
#define STACK_REGISTER_INDEX 2
#define PC_REGISTER_INDEX 0
#else
#define UNWIND_REGISTERS UINT64_C(0)
#define STACK_REGISTER_INDEX 0
#define PC_REGISTER_INDEX 0
#endif

/* Frame pointers skip the caller of a leaf that keeps its return address in this one. */
#if defined(__aarch64__)
#define LINK_REGISTER (UINT64_C(1) << 30)
#else
#define LINK_REGISTER UINT64_C(0)
#endif
