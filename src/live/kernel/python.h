/*
 * Python's frames lie outside the stack, and are right only while their thread stands still. So the
 * timer sampler's tracer takes over each process that starts an interpreter, and the kernel's
 * samples of it are dropped meanwhile. Until the first such process the tracer sleeps.
 */
#pragma once

#include "live/kernel/events.h"

/* NULL where the options or the events leave no place for it. It forks, so no thread may run. */
struct python_sampling *python_sampling_new(struct sampler *sampler, const struct event_list *list);
void python_sampling_free(struct python_sampling *python);

/* Has it wake those who wait on this epoll descriptor. */
void python_sampling_watch(const struct python_sampling *python, int waiter);

/* For processes (pid_t) that run already. Returns once their interpreters are sampled. */
void python_sampling_attach(struct python_sampling *python, const GArray *pids);

void python_sampling_note_mapping(struct python_sampling *python, const struct mmap_record *map);

/* Takes what the tracer has sent. After the last call it has let go of all processes. */
void python_sampling_receive(struct python_sampling *python, bool is_last);

/* Whether the tracer samples in place of the clock's sample with this origin. */
bool python_sampling_replaces(const struct python_sampling *python, struct origin origin);

/* Whether it does so now. */
bool python_sampling_has_process(const struct python_sampling *python, pid_t pid);

/* Moves the received samples to `out`, which must have the mappings up to their time. */
void python_sampling_move_records(struct python_sampling *python, GString *out);

/* The CPU time of its samples; before the end, with as much as may still come for the same time. */
uint64_t python_sampling_cpu_ns(const struct python_sampling *python);
