/*
 * The events whose rows are only made on demand: a branch stack has up to 32 rows for each sample,
 * which most users never look at.
 */
#include "import/perf/derived/derive.h"

#include "import/perf/stacks/walker.h"

/* What a branch counts for in an event; 0 where it gets no row. */
typedef uint64_t branch_period_fn(struct branch branch);

/* Steps through the branches of an event's samples, among some of the recorded rows. */
struct branch_reader {
	const struct profile *profile;
	uint32_t event;
	uint32_t next_row, end_row;

	uint32_t row;
	struct sample sample;
	size_t next_branch;
	struct branch branch;
};

static bool is_origin_row(const struct profile *profile, uint32_t event, uint32_t row)
{
	return event_has_member(&profile->events[profile->events[event].origin],
				profile->samples.event[row]);
}

static bool make_latency_rows(struct profile *profile, uint32_t event, GError **error)
{
	struct sample sample;

	if (!profile_require_records(profile, error))
		return false;
	samples_reserve(&profile->samples,
			profile->events[profile->events[event].origin].total.samples);
	for (uint32_t row = 0; row < profile->recorded_rows; row++) {
		if (!is_origin_row(profile, event, row) ||
		    !profile_row_sample(profile, row, &sample))
			continue;

		const struct attr *attr =
			&profile_row_records(profile, row)->recording->attrs[sample.origin.attr];
		uint64_t latency = attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT
					   ? (uint32_t)sample.weight
					   : sample.weight;

		samples_derive_row(&profile->samples, row, event,
				   MAX(latency, 1)); /* stores have none */
	}
	return true;
}

static bool read_next_sample(struct branch_reader *reader)
{
	while (reader->next_row < reader->end_row) {
		reader->row = reader->next_row++;
		reader->next_branch = 0;
		if (is_origin_row(reader->profile, reader->event, reader->row) &&
		    profile_row_sample(reader->profile, reader->row, &reader->sample))
			return true;
	}
	return false;
}

static bool read_next_branch(struct branch_reader *reader)
{
	do {
		while (reader->next_branch < reader->sample.branches.count / 3) {
			reader->branch = sample_branch(&reader->sample, reader->next_branch++);

			/* The hardware's buffer can have unused slots. */
			if (reader->branch.from || reader->branch.to)
				return true;
		}
	} while (read_next_sample(reader));
	return false;
}

static struct branch_reader read_branches(const struct profile *profile, uint32_t event,
					  const struct source *source)
{
	return (struct branch_reader){ .profile = profile,
				       .event = event,
				       .next_row = source->first_row,
				       .end_row = source->first_row + source->row_count };
}

static uint64_t one_for_each(struct branch branch G_GNUC_UNUSED)
{
	return 1;
}

/* Makes room for the rows of a source's branches, and says for how many. */
static size_t reserve_rows(struct profile *profile, uint32_t event, const struct source *source,
			   branch_period_fn *period_of)
{
	size_t count = 0;

	for (struct branch_reader reader = read_branches(profile, event, source);
	     profile->samples.count + count < NO_ID && read_next_branch(&reader);)
		count += period_of(reader.branch) != 0;
	samples_reserve(&profile->samples, count);
	return count;
}

static void add_source_branches(struct profile *profile, uint32_t event,
				const struct source *source)
{
	struct perf_file *file = perf_file_of(source);
	struct samples *samples = &profile->samples;
	uint32_t first_row = samples->count;
	size_t count = reserve_rows(profile, event, source, one_for_each);
	SCOPED(walker) walker = { 0 };

	walker_init(&walker, file->walk_context, file->import->locations);
	locator_begin_batch(&walker.locator, perf_run_links(file->run));
	sequences_open(profile->stacks, count, 1);

	struct sequence_adder *adder = sequences_adder(profile->stacks, 0);

	for (struct branch_reader reader = read_branches(profile, event, source);
	     samples->count - first_row < count && read_next_branch(&reader);) {
		walker.locations = sequence_begin(adder, 2);
		walker_walk_branch(
			&walker, reader.branch, profile->threads[samples->thread[reader.row]].space,
			model_moment(source->records->model, reader.sample.origin.time_ns,
				     samples->position[reader.row]));
		sequence_end(adder, 2,
			     &samples->stack[samples_derive_row(samples, reader.row, event, 1)]);
	}
	sequence_flush(adder);
	sequences_close(profile->stacks);
}

static bool make_all_branches(struct profile *profile, uint32_t event, GError **error)
{
	struct perf_import *import = NULL;

	if (!profile_require_records(profile, error))
		return false;
	for (uint32_t i = 0; i < profile->source_count; i++) {
		if (profile->sources[i].records) {
			import = perf_file_of(&profile->sources[i])->import;
			add_source_branches(profile, event, &profile->sources[i]);
		}
	}
	sequences_forget_index(profile->stacks);
	perf_import_commit_locations(import);
	profile_name_locations(profile, profile->names->inlines, NULL);
	return true;
}

/* Copies the rows of all branches, which are in the reader's order and have their stacks. */
static bool weigh_branches(struct profile *profile, uint32_t event, branch_period_fn *period_of,
			   GError **error)
{
	struct samples *samples = &profile->samples;
	uint32_t all = profile->events[event].detail_of, row = profile->recorded_rows;

	/* Our caller counts all new rows, so these must not be counted by profile_require_event. */
	if (profile->events[all].pending ? !make_all_branches(profile, all, error)
					 : !profile_require_records(profile, error))
		return false;
	profile->events[all].pending = NULL;
	while (row < samples->count && samples->event[row] != all)
		row++;
	for (uint32_t i = 0; i < profile->source_count; i++) {
		const struct source *source = &profile->sources[i];
		size_t room = source->records ? reserve_rows(profile, event, source, period_of) : 0;

		for (struct branch_reader reader = read_branches(profile, event, source);
		     source->records && read_next_branch(&reader); row++) {
			if (room && period_of(reader.branch)) {
				samples_derive_row(samples, row, event, period_of(reader.branch));
				room--;
			}
		}
	}
	return true;
}

static uint64_t one_if_mispredicted(struct branch branch)
{
	return branch.mispredicted;
}

static uint64_t cycles_of(struct branch branch)
{
	return branch.cycles;
}

static bool make_mispredictions(struct profile *profile, uint32_t event, GError **error)
{
	return weigh_branches(profile, event, one_if_mispredicted, error);
}

static bool make_branch_cycles(struct profile *profile, uint32_t event, GError **error)
{
	return weigh_branches(profile, event, cycles_of, error);
}

static const struct pending_kind {
	const char *name;
	event_rows_fn *make_rows;
	unsigned needs; /* traits */
	bool of_branches;
	bool is_detail; /* of the last one before it that is none */
} kinds[] = {
	{ "branch-stack", make_all_branches, EVENT_HAS_BRANCHES, true, false },
	{ "branch-stack:mispredicted", make_mispredictions, EVENT_HAS_BRANCHES, true, true },
	{ "branch-stack:cycles", make_branch_cycles, EVENT_HAS_BRANCHES, true, true },
	{ "mem-latency", make_latency_rows, EVENT_HAS_DATA_SOURCE | EVENT_HAS_LATENCY, false,
	  false },
};

/* The first event of a kind gets the plain name. Later ones add the name of their origin. */
static void add_kinds(struct profile *profile, uint32_t origin, bool *name_is_taken)
{
	uint32_t main = NO_ID;

	for (size_t i = 0; profile->events[origin].total.samples && i < G_N_ELEMENTS(kinds); i++) {
		if ((profile->events[origin].traits & kinds[i].needs) != kinds[i].needs)
			continue;

		g_autofree char *name = g_strconcat(kinds[i].name, name_is_taken[i] ? "/" : NULL,
						    profile->events[origin].name, NULL);
		uint32_t id = profile_add_derived_event(profile, name, origin);

		name_is_taken[i] = true;
		main = kinds[i].is_detail ? main : id;
		profile->events[id].pending = kinds[i].make_rows;
		profile->events[id].of_branches = kinds[i].of_branches;
		profile->events[id].detail_of = kinds[i].is_detail ? main : NO_ID;
	}
}

void derive_pending(const struct perf_import *import G_GNUC_UNUSED, struct profile *profile)
{
	bool name_is_taken[G_N_ELEMENTS(kinds)] = { false };
	uint32_t first = profile->default_event, count = profile->event_count;

	if (first == NO_ID)
		return;

	/*
	 * Of the events that perf inject makes from SPE, only this has every load and store once.
	 */
	uint32_t memory = profile_find_event(profile, "memory");

	add_kinds(profile, first = memory != NO_ID ? memory : first, name_is_taken);
	for (uint32_t id = count; id-- > profile->recorded_event_count;)
		if (id != first && profile->events[id].is_union &&
		    profile->events[id].unit != UNIT_NANOSECONDS)
			add_kinds(profile, id, name_is_taken);
	for (uint32_t id = 0; id < profile->recorded_event_count; id++)
		if (id != first)
			add_kinds(profile, id, name_is_taken);
}
