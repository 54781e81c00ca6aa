/*
 * Where each thread's stack ends, as unwinding has shown. The kernel copies on beyond that, through
 * thread-local storage and whatever follows, and a sampler can leave that part in the ring. Any
 * thread may use it.
 */
#pragma once

#include "unwind/unwinder.h"

#include <stdatomic.h>

enum {
	STACK_TOP_SLOTS = 4096
};

/* Start with a zeroed one. */
struct stack_tops {
	_Atomic uint64_t slots[STACK_TOP_SLOTS];
};

/* A thread whose stack once goes on beyond its known top keeps its whole copies from then on. */
void stack_tops_learn(struct stack_tops *tops, uint32_t tid, struct unwind_reach reach);

/* For a thread that is new, or runs another program. */
void stack_tops_forget(struct stack_tops *tops, uint32_t tid);

/* How many bytes from `sp` on an unwinder can need; UINT64_MAX if that is not known. */
uint64_t stack_tops_needed(const struct stack_tops *tops, uint32_t tid, uint64_t sp);
