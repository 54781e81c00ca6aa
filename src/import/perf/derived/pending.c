/*
 * The events whose rows are only made on demand: a branch stack has up to 32 rows for each sample,
 * which most users never look at.
 */
#include "import/perf/derived/derive.h"

#include "base/parallel.h"
#include "import/perf/stacks/walker.h"

enum {
	SAMPLES_PER_JOB = 2048
};

/* The events of branches, whose ids follow each other. They are made together. */
enum branch_measure {
	EACH_BRANCH,
	MISPREDICTIONS,
	BRANCH_CYCLES,
	MEASURE_COUNT,
};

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

/* 0 where the branch gets no row. */
static uint64_t period_of(struct branch branch, enum branch_measure measure)
{
	return measure == EACH_BRANCH      ? 1
	       : measure == MISPREDICTIONS ? branch.mispredicted
					   : branch.cycles;
}

/* Makes the rows of one source, in pieces of its recorded rows. */
struct branch_job {
	struct profile *profile;
	uint32_t event; /* that of EACH_BRANCH */
	const struct source *source;
	struct walker *walkers; /* by worker */
	struct branch_piece {
		size_t first_row[MEASURE_COUNT], row_count[MEASURE_COUNT];
	} * pieces;
};

static struct branch_reader read_branches(const struct branch_job *job, size_t begin, size_t end)
{
	return (struct branch_reader){ .profile = job->profile,
				       .event = job->event,
				       .next_row = job->source->first_row + (uint32_t)begin,
				       .end_row = job->source->first_row + (uint32_t)end };
}

static void count_branches(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct branch_job *job = context;
	struct branch_piece piece = { 0 };

	for (struct branch_reader reader = read_branches(job, begin, end);
	     read_next_branch(&reader);)
		for (enum branch_measure measure = 0; measure < MEASURE_COUNT; measure++)
			piece.row_count[measure] += period_of(reader.branch, measure) != 0;
	job->pieces[begin / SAMPLES_PER_JOB] = piece;
}

static void walk_branch(const struct branch_job *job, const struct branch_reader *reader,
			size_t row, unsigned worker)
{
	const struct profile *profile = job->profile;
	struct sequence_adder *adder = sequences_adder(profile->stacks, worker);
	struct walker *walker = &job->walkers[worker];

	walker->locations = sequence_begin(adder, 2);
	walker_walk_branch(walker, reader->branch,
			   profile->threads[profile->samples.thread[row]].space,
			   model_moment(job->source->records->model, reader->sample.origin.time_ns,
					profile->samples.position[row]));
	sequence_end(adder, 2, &profile->samples.stack[row]);
}

/* The other measures copy the rows of EACH_BRANCH, which have their stacks by then. */
static void fill_measure(const struct branch_job *job, struct branch_reader reader,
			 const struct branch_piece *piece, enum branch_measure measure,
			 unsigned worker)
{
	struct samples *samples = &job->profile->samples;
	size_t row = piece->first_row[measure], end_row = row + piece->row_count[measure];
	uint32_t any_row = reader.next_row;

	for (size_t i = 0;
	     i < piece->row_count[EACH_BRANCH] && row < end_row && read_next_branch(&reader); i++) {
		uint64_t period = period_of(reader.branch, measure);

		if (measure == EACH_BRANCH) {
			samples_derive_at(samples, row, reader.row, job->event, period);
			walk_branch(job, &reader, row++, worker);
		} else if (period) {
			samples_derive_at(samples, row++, piece->first_row[EACH_BRANCH] + i,
					  job->event + measure, period);
		}
	}
	sequence_flush(sequences_adder(job->profile->stacks, worker));

	/* Another process can rewrite the mapped file between two passes. */
	for (; row < end_row; row++)
		samples_derive_at(samples, row, any_row, job->event + measure, 0);
}

static void fill_branches(void *context, size_t begin, size_t end, unsigned worker)
{
	const struct branch_job *job = context;

	for (enum branch_measure measure = 0; measure < MEASURE_COUNT; measure++)
		fill_measure(job, read_branches(job, begin, end),
			     &job->pieces[begin / SAMPLES_PER_JOB], measure, worker);
}

static void fill_with_stacks(struct branch_job job, size_t branch_count)
{
	struct perf_file *file = perf_file_of(job.source);
	unsigned jobs = job.profile->options.jobs;
	g_autofree struct walker *walkers = job.walkers = g_new0(struct walker, jobs);

	for (unsigned i = 0; i < jobs; i++) {
		walker_init(&walkers[i], file->walk_context, file->import->locations);
		locator_begin_batch(&walkers[i].locator, perf_run_links(file->run));
	}
	sequences_open(job.profile->stacks, branch_count, jobs);
	parallel_ranges(jobs, job.source->row_count, SAMPLES_PER_JOB, fill_branches, &job);
	sequences_close(job.profile->stacks);
	for (unsigned i = 0; i < jobs; i++)
		walker_fini(&walkers[i]);
}

static bool add_source_branches(struct branch_job job, GError **error)
{
	struct samples *samples = &job.profile->samples;
	size_t piece_count = job.source->row_count / SAMPLES_PER_JOB + 1, end_row = samples->count;
	g_autofree struct branch_piece *pieces = job.pieces =
		g_new0(struct branch_piece, piece_count);

	parallel_ranges(job.profile->options.jobs, job.source->row_count, SAMPLES_PER_JOB,
			count_branches, &job);
	for (enum branch_measure measure = 0; measure < MEASURE_COUNT; measure++) {
		for (struct branch_piece *piece = pieces; piece < pieces + piece_count; piece++) {
			piece->first_row[measure] = end_row;
			end_row += piece->row_count[measure];
		}
	}
	if (end_row >= NO_ID)
		return error_set(error, ERROR_IO, "%s: more than 4,000,000,000 branches",
				 job.source->path);
	samples_reserve(samples, end_row - samples->count);
	fill_with_stacks(job, pieces->first_row[EACH_BRANCH + 1] - samples->count);
	samples->count = (uint32_t)end_row;
	return true;
}

static bool make_branch_rows(struct profile *profile, uint32_t wanted, GError **error)
{
	uint32_t whole = profile->events[wanted].detail_of;
	struct branch_job job = { .profile = profile, .event = whole == NO_ID ? wanted : whole };
	const struct source *source = profile->sources;
	uint32_t first_row = profile->samples.count;
	bool added = profile_require_records(profile, error);

	for (job.source = source; added && job.source < source + profile->source_count;
	     job.source++)
		added = !job.source->records || add_source_branches(job, error);
	if (!added)
		profile->samples.count = first_row;
	for (enum branch_measure measure = 0; added && measure < MEASURE_COUNT; measure++)
		profile->events[job.event + measure].pending = NULL;

	while (!source->records)
		source++;
	sequences_forget_index(profile->stacks);
	perf_import_commit_locations(perf_file_of(source)->import);
	profile_name_locations(profile, profile->names->inlines, NULL);
	return added;
}

static const struct pending_kind {
	const char *name;
	event_rows_fn *make_rows;
	unsigned needs; /* traits */
	bool of_branches;
	bool is_detail; /* of the last one before it that is none */
} kinds[] = {
	{ "branch-stack", make_branch_rows, EVENT_HAS_BRANCHES, true, false },
	{ "branch-stack:mispredicted", make_branch_rows, EVENT_HAS_BRANCHES, true, true },
	{ "branch-stack:cycles", make_branch_rows, EVENT_HAS_BRANCHES, true, true },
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
