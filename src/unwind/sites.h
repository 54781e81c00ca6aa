/*
 * What is known about each place in the code that a walk has passed. Places are (object, offset),
 * so processes share them, and each is worked out once, failures included.
 */
#pragma once

#include "base/index.h"
#include "unwind/row.h"
#include "unwind/seen_calls.h"

enum {
	RECENT_SITE_BITS = 16
};

struct recent_site {
	uint64_t offset;
	uint32_t object;
	uint32_t row_id; /* plus one; 0: free */
};

/* Each machine has its own, since 32-bit and 64-bit tasks share one vDSO object. */
struct sites {
	const struct machine *machine;
	const struct model *model;
	struct symbolizer *symbolizer;
	struct index index;       /* struct site */
	GArray *row_ids;          /* uint32_t, by site */
	GHashTable *call_targets; /* GArray, by the bytes of the segments that needed them */
	struct index rows;        /* struct cfi_row */

	/* A cache for the index: it takes one read from memory instead of three. */
	struct recent_site recent[1 << RECENT_SITE_BITS];
};

struct sites *sites_new(const struct machine *machine, const struct model *model,
			struct symbolizer *symbolizer);
void sites_free(struct sites *sites);

uint32_t sites_find_row_id(struct sites *sites, struct site site);

static inline struct recent_site *sites_recent_slot(struct sites *sites, struct site site)
{
	uint64_t hash = (site.offset + (site.object << 32)) * UINT64_C(0x9e3779b97f4a7c15);

	return &sites->recent[hash >> (64 - RECENT_SITE_BITS)];
}

/* The row lasts until the next call. */
static inline const struct cfi_row *sites_find_row(struct sites *sites, struct site site)
{
	struct recent_site *recent = sites_recent_slot(sites, site);

	if (G_UNLIKELY(recent->offset != site.offset || recent->object != site.object ||
		       !recent->row_id))
		*recent = (struct recent_site){ site.offset, site.object,
						sites_find_row_id(sites, site) + 1 };
	return index_key(&sites->rows, recent->row_id - 1);
}

/* Whether the instruction that ends with the site's byte may be a call. True without the code. */
bool sites_may_be_call(struct sites *sites, struct site site);

/* Whether it is for certain a call to the function that holds `callee`. */
bool sites_call_into(struct sites *sites, struct site site, struct site callee);
