/*
 * The records of a view as a sorted list with random access. It holds only their rows or positions;
 * see analysis/records/inspector.h for their contents.
 */
#pragma once

#include "analysis/view.h"
#include "base/pattern.h"
#include "import/records.h"

struct record_query {
	const uint32_t *types; /* none: all of them */
	size_t type_count;
	bool file_order; /* otherwise by time, where a record without one follows its neighbour */

	/* If not NULL, only the SAMPLE records behind these rows of the profile. */
	const uint32_t *rows;
	size_t row_count;
};

struct record_list {
	const struct profile *profile;
	const struct source *source;
	size_t count;
	uint32_t *entries; /* a recorded row, or `recorded_rows` plus an index into the next two */
	GArray *positions; /* uint64_t, rising */
	GArray *times_ns;  /* theirs, or else the previous record's */
};

/*
 * The list needs neither the view nor the query afterwards. Fails where the chosen rows have no
 * records, or are of several files.
 */
MUST_CHECK struct record_list *record_list_new(const struct view *view,
					       const struct record_query *query, GError **error);

/* Whether the thread, CPU and time filters accept a source's record that is not a sample. */
bool view_keeps_origin(const struct view *view, const struct source *source,
		       const struct origin *origin, uint64_t position);
void record_list_free(struct record_list *list);
DEFINE_OWNED(record_list);

struct record record_list_get(const struct record_list *list, size_t index);

/* The record's row, where the list happens to know it; else NO_ID. */
static inline uint32_t record_list_row(const struct record_list *list, size_t index)
{
	return list->entries[index] < list->profile->recorded_rows ? list->entries[index] : NO_ID;
}

/* The first record at or after a time or position, or else the last. 0 for an empty list. */
size_t record_list_find_time(const struct record_list *list, uint64_t time_ns);
size_t record_list_find_position(const struct record_list *list, uint64_t position);

/*
 * Looks at up to `limit` records from index `*at` on, wrapping around, for one whose type or
 * summary (see inspector.h) matches. Leaves `*at` on the match, or where a further call would go
 * on. `progress` may be NULL.
 */
bool record_list_search(const struct record_list *list, struct pattern *pattern, bool backward,
			size_t limit, struct progress *progress, size_t *at);

/* Appends the types in a list such as "mmap2,SAMPLE,68" as uint32_t. Fails with ERROR_USAGE. */
MUST_CHECK bool record_types_parse(const char *names, GArray *types, GError **error);
