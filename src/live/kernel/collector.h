/*
 * Takes records out of the rings and makes rounds of them. A stack copy loses its unused part, and
 * all instances of an event get one id, so that a file need not list one for each thread and CPU.
 */
#pragma once

#include "format/recording.h"
#include "live/kernel/event_set.h"

struct ring_state {
	uint32_t switching; /* the tid of its last record, if that sampled a switch */
	uint64_t full_at;   /* its head when it last had no room for a large record */
	uint64_t lost;      /* by its LOST records */
};

struct collector {
	const struct recording *header; /* has the attrs */
	const struct event_set *set;
	struct held_files *held_files; /* may be NULL */
	struct stack_tops *stack_tops;
	struct python_sampling *python;  /* may be NULL */
	struct clock_pause *clock_pause; /* may be NULL */
	struct observer *observer;       /* may be NULL */
	uint32_t clock, switch_attr;     /* either may be NO_ID */

	bool takes_samples; /* before that, only what describes the processes is kept */
	bool adds_switches; /* a switch that has no sample gets one without a stack */
	GHashTable
		*forked; /* while threads are attached, it gets the tids that FORK records name */

	GString *out;
	uint8_t *scratch;
	GArray *ring_states; /* struct ring_state */
	uint64_t newest_ns;  /* of the records so far */

	uint64_t sampled_ns;   /* by the clock's samples */
	uint64_t switch_count; /* the caller may reset these three */
	bool was_half_full;
	bool saw_change; /* any record but a sample */
};

/* Set the fields of the first paragraph before. */
void collector_init(struct collector *collector);
void collector_fini(struct collector *collector);

void collector_drain(struct collector *collector);

/* Empties the rings, and forgets all since the last round. */
void collector_discard(struct collector *collector);

/*
 * The kernel reports a loss only before the next record of that ring, and none may come. Adds LOST
 * records for what `losses` (uint64_t by ring), read before the rings were drained, has more.
 * Only a ring that was left full counts, since Linux 7.3 also calls a timer's late ticks lost.
 */
void collector_add_losses(struct collector *collector, const GArray *losses, uint64_t time_ns);

/*
 * Takes what has come meanwhile on other CPUs and is not newer than the rest, so that no later
 * record is older. Returns the round, or NULL if it is empty.
 */
GBytes *collector_end_round(struct collector *collector);
