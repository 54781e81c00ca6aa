/* What the derivations of events share. Each works a run at a time, on rows that are complete. */
#pragma once

#include "import/perf/state.h"
#include "profile/spans.h"

/* What a run recorded. Nothing is known about a thread outside of that. */
struct coverage {
	bool all_cpus, all_tasks;
	uint32_t cpu_count; /* 0 if the run does not say */
	uint64_t end_ns;    /* the same */

	/* Where records were lost; sorted and apart. */
	GArray *gap_starts, *gap_ends; /* uint64_t */
};

void coverage_init(struct coverage *coverage, const struct profile *profile,
		   const struct perf_run *run);
void coverage_fini(struct coverage *coverage);

/* The start of the first gap that ends after `from_ns`; UINT64_MAX if there is none. */
uint64_t coverage_seen_until(const struct coverage *coverage, uint64_t from_ns);

/* Whether it is that tracepoint, whatever terms and modifiers follow the name. */
static inline bool attr_is_tracepoint(const struct attr *attr, const char *name)
{
	return attr->type == PERF_TYPE_TRACEPOINT && g_str_has_prefix(attr->name, name) &&
	       strchr(":/", attr->name[strlen(name)]);
}

static inline bool attr_samples_every_event(const struct attr *attr)
{
	return !attr_has_flag(attr, ATTR_FREQ) && attr->sample_period == 1;
}

/* With -F the kernel samples every event until they come too fast, and then raises the period. */
static inline bool attr_may_sample_every_event(const struct attr *attr)
{
	return attr_has_flag(attr, ATTR_FREQ) ? attr->sample_type & PERF_SAMPLE_PERIOD
					      : attr->sample_period == 1;
}

/* Adds a derived event whose rows are waits or spans. Pass 0 for a label that it does not have. */
uint32_t events_add_lasting(struct profile *profile, const char *name, uint32_t origin,
			    enum event_trait first_label, enum event_trait second_label);

typedef void derivation_fn(const struct perf_import *import, struct profile *profile);

/* Each adds nothing, and takes no time, where the recordings lack what it needs. */
derivation_fn derive_waits, derive_elapsed, derive_spans, derive_pending;
