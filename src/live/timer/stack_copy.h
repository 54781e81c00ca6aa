/* Reads a stopped thread's stack up to its top, which may be far. */
#pragma once

#include "live/timer/tracees.h"

enum {
	/* Of a stack whose top is not known, such as a coroutine's. A record can hold that much. */
	USUAL_STACK_COPY = 64512,
};

/* How much to read from the stack pointer on; 0 if that lies in no known mapping. */
size_t stack_copy_size(const struct tracee *tracee, const struct thread_registers *registers);

/* Replaces the contents of `copy`. It reads more if frame pointers lead further. */
void stack_copy_take(const struct tracee *tracee, const struct thread_registers *registers,
		     size_t size, GString *copy);
