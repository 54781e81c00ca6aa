/* The events to record, from the user's words and from what the kernel allows. */
#pragma once

#include "live/kernel/sizes.h"
#include "live/kernel/tracefs.h"
#include "live/sampler.h"

struct event_list {
	/* struct attr, with a name and the id that the file gives it: its index plus one. */
	GArray *attrs;
	GArray *opened; /* shallow copies of those, once they are fitted; one more may follow */
	guint first_of_waits; /* those from here on serve --waits; the first of them samples
				 switches */
	uint32_t clock;       /* the one that stands for all CPU time; NO_ID if none does */
	struct sampling_load load;
	struct tracefs *tracefs; /* NULL without tracepoints */
	int trial_event;         /* a descriptor; or 0 */
};

/* Tells the sampler what is left out. Call event_list_fini in either case. */
MUST_CHECK bool event_list_init(struct event_list *list, struct sampler *sampler, unsigned cpus,
				GError **error);
void event_list_fini(struct event_list *list);

/* For a sampler that opens the events of --waits in another way. Tells it what is left out. */
bool can_record_wakeups(struct sampler *sampler);

/* Sizes the stack copies for the rings, and describes the result to the sampler. */
void event_list_fit(struct event_list *list, struct sampler *sampler, size_t ring_size);

/* After that. The first event can then be turned off without a gap in the side records. */
void event_list_open_side_records_apart(struct event_list *list);

static inline struct attr *event_list_at(const struct event_list *list, size_t index)
{
	return &g_array_index(list->attrs, struct attr, index);
}
