/* The private part of a profile. */
#pragma once

#include "profile/builder.h"

#include <stdatomic.h>

struct kept {
	void *data;
	GDestroyNotify destroy;
};

struct profile_state {
	/* A copy uses data of its original, so the original lives until all copies are freed. */
	struct profile *original; /* NULL unless this is a copy */
	atomic_uint users;

	atomic_uint readers; /* see profile_begin_reading */

	GStringChunk *strings;
	GArray *kept;                    /* struct kept */
	struct listed_code *listed_code; /* the original's; NULL until a source lists names */
	GHashTable *event_names;         /* to how often each was recorded */

	/* Of the source whose events are being added. */
	uint32_t joining_source;
	uint32_t earlier_event_count;
	bool *event_taken;    /* by earlier event */
	GArray *shares_event; /* by source, enum sharing */
};

enum sharing {
	SHARING_UNKNOWN, /* it has no events */
	SHARES_NO_EVENT,
	SHARES_AN_EVENT,
};

static inline void profile_assert_unread(const struct profile *profile)
{
	g_assert(profile->state->readers == 0);
}

/* Makes room for element `count` of an array that only ever grows through this. */
#define grow_array(array, count) \
	(((count) & ((count)-1)) == 0 ? big_renew(array, 2 * (size_t)(count)) : (array))

struct samples samples_copy(const struct samples *samples, uint32_t first_row);

/* Fills in the quantity, side and core. */
void event_read_name(struct profile *profile, struct event *event);

MUST_CHECK bool events_check_shared(const struct profile *profile, GError **error);
void events_add_unions(struct profile *profile);
void events_choose_default(struct profile *profile);

/* Moves every source's times onto one axis, and finds the time ranges. */
void clocks_align(struct profile *profile);

/* Names the locations that were added since the names were made. */
void names_extend(struct names *names, const struct profile *profile, struct progress *progress);

/* Shares the functions, so the original must outlive it. It cannot be extended. */
struct names *names_copy(const struct names *names);
