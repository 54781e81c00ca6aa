#include "profile/spans.h"

#include "base/sort.h"
#include "profile/builder.h"

/* The sorted time slices of one run. Running threads are those started minus those ended. */
struct parallelism {
	uint64_t *starts, *ends;
	size_t count;
};

static void spans_free(void *pointer)
{
	struct spans *spans = pointer;

	for (uint32_t run = 0; run < spans->run_count; run++) {
		g_free(spans->parallelism[run].starts);
		g_free(spans->parallelism[run].ends);
	}
	g_free(spans->parallelism);
	g_free(spans->links);
	g_free(spans->slices);
	g_free(spans->ranks);
	g_ptr_array_unref(spans->deadlocks);
	g_array_unref(spans->throttled);
	g_ptr_array_unref(spans->labels);
	g_hash_table_unref(spans->label_ids);
	g_free(spans);
}

struct spans *profile_spans(struct profile *profile)
{
	if (!profile->spans) {
		profile->spans = g_new0(struct spans, 1);
		profile->spans->labels = g_ptr_array_new();
		profile->spans->deadlocks = g_ptr_array_new();
		profile->spans->throttled =
			g_array_new(false, false, sizeof(struct throttled_cgroup));
		profile->spans->label_ids = g_hash_table_new(g_str_hash, g_str_equal);
		g_ptr_array_add(profile->spans->labels, (char *)UNRECORDED_LABEL);
		profile_keep(profile, profile->spans, spans_free);
	}
	return profile->spans;
}

uint32_t spans_intern(struct profile *profile, const char *label)
{
	struct spans *spans = profile_spans(profile);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(spans->label_ids, label));

	if (!id) {
		char *copy = (char *)profile_intern(profile, label);

		id = spans->labels->len;
		g_ptr_array_add(spans->labels, copy);
		g_hash_table_insert(spans->label_ids, copy, GUINT_TO_POINTER(id));
	}
	return id;
}

void spans_reserve(struct profile *profile, size_t rows)
{
	struct spans *spans = profile_spans(profile);

	samples_reserve(&profile->samples, rows);
	spans->link_capacity = profile->samples.capacity - profile->recorded_rows;
	big_renew(spans->links, spans->link_capacity);
}

uint32_t spans_add_row(struct profile *profile, uint32_t event, uint64_t time_ns, uint64_t period,
		       struct row_link link)
{
	struct samples *samples = &profile->samples;

	if (G_UNLIKELY(samples->count - profile->recorded_rows >=
		       profile_spans(profile)->link_capacity))
		spans_reserve(profile, 1);

	uint32_t row = samples_derive_row(samples, link.opener, event, period);

	samples->time_ns[row] = time_ns;
	profile->spans->links[row - profile->recorded_rows] = link;
	return row;
}

void spans_reserve_slices(struct profile *profile, size_t count)
{
	struct spans *spans = profile_spans(profile);

	if (spans->slice_count + count > spans->slice_capacity)
		big_renew(spans->slices, spans->slice_capacity = 2 * spans->slice_count + count);
}

void spans_add_slice(struct profile *profile, struct time_slice slice)
{
	spans_reserve_slices(profile, 1);
	profile->spans->slices[profile->spans->slice_count++] = slice;
}

const char *profile_row_label(const struct profile *profile, uint32_t row, enum event_trait kind)
{
	const struct event *event = &profile->events[profile->samples.event[row]];

	for (size_t i = 0; kind && i < LABELS_PER_ROW; i++)
		if (event->labels[i] == kind)
			return profile->spans->labels
				->pdata[profile_row_link(profile, row)->labels[i]];
	return NULL;
}

uint32_t profile_row_waker(const struct profile *profile, uint32_t row)
{
	const char *label = profile_row_label(profile, row, EVENT_HAS_WAKER);
	uint32_t closer = label ? profile_row_link(profile, row)->closer : NO_ID;

	return closer != NO_ID && label[0] == '[' &&
			       strcmp(label,
				      profile->threads[profile->samples.thread[closer]].name) != 0
		       ? NO_ID
		       : closer;
}

static void sort_times(uint64_t **times, size_t count)
{
	g_autofree uint64_t *unsorted = *times;
	g_autofree uint32_t *order = sort_order(unsorted, count);

	*times = big_new(uint64_t, count);
	for (size_t i = 0; i < count; i++)
		(*times)[i] = unsorted[order[i]];
}

static void index_slices(const struct profile *profile, struct spans *spans)
{
	const struct time_slice *end = spans->slices + spans->slice_count;

	for (uint32_t i = 0; i < profile->source_count; i++)
		spans->run_count = MAX(spans->run_count, profile->sources[i].run + 1);
	spans->parallelism = g_new0(struct parallelism, spans->run_count);

	/* A run's slices lie together, and all name one of its sources. */
	for (const struct time_slice *first = spans->slices; first < end;) {
		struct parallelism *run = &spans->parallelism[profile->sources[first->source].run];

		while (first + run->count < end && first[run->count].source == first->source)
			run->count++;
		run->starts = big_new(uint64_t, run->count);
		run->ends = big_new(uint64_t, run->count);
		for (size_t i = 0; i < run->count; i++) {
			run->starts[i] = first[i].from_ns;
			run->ends[i] = first[i].to_ns;
		}
		sort_times(&run->starts, run->count);
		sort_times(&run->ends, run->count);
		first += run->count;
	}
}

uint32_t profile_row_parallelism(struct profile *profile, uint32_t row)
{
	struct spans *spans = profile->spans;
	const struct source *source = profile_row_source(profile, row);

	if (!spans || !spans->slice_count || !profile->samples.time_ns[row])
		return NO_ID;
	if (!spans->parallelism)
		index_slices(profile, spans);

	const struct parallelism *run = &spans->parallelism[source->run];
	uint64_t time_ns = profile->samples.time_ns[row] - (uint64_t)source->clock.offset_ns;

	return run->count ? (uint32_t)(count_at_most(run->starts, run->count, time_ns) -
				       count_at_most(run->ends, run->count, time_ns))
			  : NO_ID;
}
