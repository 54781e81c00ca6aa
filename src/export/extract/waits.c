#include "export/extract/waits.h"

#include "analysis/records/record_list.h"
#include "base/sort.h"

struct wait_edge {
	uint64_t time_ns;
	uint32_t row; /* the wait's */
	bool out, written;
};

static int earlier_first(const void *left, const void *right)
{
	return COMPARE(((const struct wait_edge *)left)->time_ns,
		       ((const struct wait_edge *)right)->time_ns);
}

static bool reaches_into_range(const struct view *view, uint32_t row)
{
	const struct samples *samples = &view->profile->samples;
	const struct task *task = profile_row_task(view->profile, row);
	struct origin origin = { .time_ns = view->range.from_ns,
				 .pid = task->pid,
				 .tid = task->tid,
				 .cpu = samples->cpu[row] };

	return samples->time_ns[row] < origin.time_ns &&
	       samples->time_ns[row] + samples->period[row] > origin.time_ns &&
	       view_keeps_origin(view, view->profile->sources, &origin, samples->position[row]);
}

void kept_waits_init(struct kept_waits *waits, const struct extract_scope *scope)
{
	const struct view *view = scope->view;
	const struct profile *profile = view->profile;
	const struct samples *samples = &profile->samples;

	*waits =
		(struct kept_waits){ scope, profile,
				     .edges = g_array_new(false, false, sizeof(struct wait_edge)) };
	for (uint32_t row = profile->recorded_rows; !scope->whole && row < samples->count; row++) {
		if (!profile->events[samples->event[row]].waiting ||
		    profile->events[samples->event[row]].is_estimate)
			continue;

		uint32_t source =
			profile_find_row(profile, profile->sources, samples->position[row]);
		const struct wait_edge edges[] = { { samples->time_ns[row], row, .out = true },
						   { samples->time_ns[row] + samples->period[row],
						     row, .out = false } };

		waits->derived = true;
		if (scope_has_sample(scope, source))
			g_array_append_vals(waits->edges, edges, G_N_ELEMENTS(edges));
		else if (!view->selection->event)
			waits->cut_off += reaches_into_range(view, row);
	}
	waits->synthesized = !recording_has_switch_records(profile_recording(profile));
	g_array_sort(waits->edges, earlier_first);
	waits->times_ns = big_new(uint64_t, waits->edges->len);
	for (guint i = 0; i < waits->edges->len; i++)
		waits->times_ns[i] = g_array_index(waits->edges, struct wait_edge, i).time_ns;
}

void kept_waits_fini(struct kept_waits *waits)
{
	g_clear_pointer(&waits->edges, g_array_unref);
	g_free(waits->times_ns);
}

/* Start with `*at` at 0. NULL after the last edge of that time. */
static struct wait_edge *next_edge_at(const struct kept_waits *waits, uint64_t time_ns, size_t *at)
{
	if (!time_ns)
		return NULL;
	if (!*at)
		*at = count_at_most(waits->times_ns, waits->edges->len, time_ns - 1);
	return *at < waits->edges->len && waits->times_ns[*at] == time_ns
		       ? &g_array_index(waits->edges, struct wait_edge, (*at)++)
		       : NULL;
}

bool kept_waits_have_switch(const struct kept_waits *waits, const struct origin *origin, bool out)
{
	size_t at = 0;

	for (const struct wait_edge *edge; (edge = next_edge_at(waits, origin->time_ns, &at));)
		if (edge->out == out &&
		    profile_row_task(waits->profile, edge->row)->tid == origin->tid)
			return true;
	return false;
}

static void write_switch(const struct profile *profile, struct writer *writer,
			 const struct wait_edge *edge)
{
	/* The next row is the first part of this wait. */
	bool preempted =
		profile->events[profile->samples.event[edge->row + 1]].state == WAIT_PREEMPTED;
	struct sample sample;

	profile_row_sample(profile, edge->row, &sample);

	/* A thread leaves after its sample is taken. */
	struct record_body body = { .type = PERF_RECORD_SWITCH, .origin = sample.origin };

	body.origin.time_ns = edge->time_ns + edge->out;
	if (edge->out)
		body.misc = PERF_RECORD_MISC_SWITCH_OUT |
			    (preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0);
	if (!writer_add_record(writer, &body))
		g_assert_not_reached(); /* it has no part that could be too long */
}

/*
 * Writes a sample without its stack. If its process is not kept, the pid and tid are removed too.
 */
static void write_stripped(const struct extract_scope *scope, struct writer *writer, uint32_t row)
{
	enum {
		COMMON_PID_OFFSET = 4
	};
	struct sample sample;

	if (!profile_row_sample(scope->profile, row, &sample))
		return;

	g_autofree uint8_t *raw = g_memdup2(sample.raw.data, sample.raw.size);
	struct record_body body = {
		.type = PERF_RECORD_SAMPLE,
		.sample = { .origin = sample.origin,
			    .period = sample.period,
			    .read = sample.read,
			    .raw = { raw, sample.raw.size } },
	};

	if (sample.origin.tid && !scope_find_process(scope, sample.origin.pid,
						     profile_row_moment(scope->profile, row))) {
		body.sample.origin.pid = body.sample.origin.tid = RECORD_UNKNOWN;
		if (sample.raw.size >= COMMON_PID_OFFSET + sizeof(uint32_t))
			memset(raw + COMMON_PID_OFFSET, 0, sizeof(uint32_t));
	}
	body.origin = body.sample.origin;
	if (!writer_add_record(writer, &body))
		g_assert_not_reached(); /* it is no longer than it was */
}

void kept_waits_write_switches(struct kept_waits *waits, struct writer *writer, uint32_t row)
{
	size_t at = 0;

	if (row != NO_ID && waits->scope->stripped[row])
		write_stripped(waits->scope, writer, row);
	if (!waits->synthesized || row == NO_ID)
		return;
	for (struct wait_edge *edge;
	     (edge = next_edge_at(waits, waits->profile->samples.time_ns[row], &at));) {
		if (!edge->written)
			write_switch(waits->profile, writer, edge);
		edge->written = true;
	}
}
