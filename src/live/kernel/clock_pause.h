/*
 * The clock's samples of a process that the tracer has taken over are dropped, but they cost it as
 * much as the tracer's do. The kernel cannot leave out one process, so the clock pauses while the
 * tracer has them all.
 */
#pragma once

#include "live/kernel/event_set.h"
#include "live/kernel/python.h"

/*
 * NULL unless the targets look like Python. Else it has given the side records to an event of their
 * own, which each thread then inherits too.
 */
struct clock_pause *clock_pause_new(const struct sampler_request *request, struct event_list *list);
void clock_pause_free(struct clock_pause *pause);

void clock_pause_add_process(struct clock_pause *pause, pid_t pid);

/* A process may now be unknown, so the clock runs from here on. */
void clock_pause_note_loss(struct clock_pause *pause);

/* Call it after each pass over the rings. A pause begins only at the end of a round. */
void clock_pause_update(struct clock_pause *pause, const struct python_sampling *python,
			const struct event_set *set, bool ends_round);
