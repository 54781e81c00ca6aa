/* What a CPU was doing when a sample was taken, going by the kernel's frames and the thread. */
#pragma once

#include "profile/profile.h"

enum context {
	CONTEXT_USER = 1,
	CONTEXT_KERNEL,
	CONTEXT_IRQ,
	CONTEXT_SOFTIRQ,
	CONTEXT_IDLE,
};

const char *context_name(enum context context);

/* Whether it is where the kernel begins to handle a hard or a soft interrupt. */
bool function_enters_interrupt(const struct function *function);

static inline bool thread_is_idle_task(const struct profile *profile, uint32_t thread)
{
	const struct task *task = &profile->tasks[profile->threads[thread].task];

	/* The tasks outside a PID namespace are further uses of its id. */
	return task->tid == 0 && task->tid_use == 0 &&
	       (profile->sources[profile->threads[thread].source].records ||
		g_str_has_prefix(task->name, "swapper"));
}

/* It caches results, so only one thread may use it. */
struct contexts *contexts_new(const struct profile *profile);
void contexts_free(struct contexts *contexts);

enum context context_of_row(struct contexts *contexts, uint32_t row);

/* Cheaper than asking for the context. */
bool row_is_idle(struct contexts *contexts, uint32_t row);
