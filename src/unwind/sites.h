/*
 * What is known about each place in the code that a walk has passed. Places are (object, offset),
 * so processes share them, and each is worked out once, failures included.
 */
#pragma once

#include "base/index.h"
#include "unwind/row.h"

struct site {
	uint64_t offset;
	uint32_t object;
	uint32_t word_size; /* a 32-bit task's vDSO is the same object as a 64-bit one's */
};

struct sites {
	const struct model *model;
	struct symbolizer *symbolizer;
	struct index index; /* struct site */
	GArray *row_ids;    /* uint32_t, by site */
	struct index rows;  /* struct row */
};

void sites_init(struct sites *sites, const struct model *model, struct symbolizer *symbolizer);
void sites_fini(struct sites *sites);

/* The row lasts until the next call. */
const struct row *sites_find_row(struct sites *sites, const struct machine *machine,
				 struct site site);

/*
 * Whether the instruction that ends with the site's byte may be a call; so it may if the code is
 * not at hand.
 */
bool sites_may_be_call(struct sites *sites, const struct machine *machine, struct site site);

/* Whether it is for certain a call to the function that holds `callee`. */
bool sites_call_into(struct sites *sites, const struct machine *machine, struct site site,
		     struct site callee);
