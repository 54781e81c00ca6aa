#include "analysis/timeline.h"

#include "analysis/views/row_blocks.h"
#include "analysis/views/view_state.h"
#include "base/parallel.h"

enum {
	ROWS_PER_BATCH = 256,
	ROWS_AHEAD = 96,
	BYTE_VALUES = 256,
};

static uint64_t axis_length(struct time_axis axis)
{
	return axis.range.to_ns > axis.range.from_ns ? axis.range.to_ns - axis.range.from_ns : 0;
}

uint64_t time_axis_start(struct time_axis axis, uint32_t bucket)
{
	uint64_t length = axis_length(axis), buckets = MAX(axis.buckets, 1);

	/* length * bucket / buckets, rounded up, in a way that cannot overflow */
	return axis.range.from_ns + length / buckets * bucket +
	       (length % buckets * bucket + buckets - 1) / buckets;
}

/* An axis with its bucket bounds worked out, so that placing a sample needs no division. */
struct bucket_bounds {
	uint64_t *starts;
	uint64_t length;
	double buckets_per_ns;
	uint32_t buckets;
};

static struct bucket_bounds bucket_bounds_new(struct time_axis axis)
{
	struct bucket_bounds bounds = { g_new(uint64_t, axis.buckets + 1),
					axis.buckets ? axis_length(axis) : 0, 0, axis.buckets };

	for (uint32_t bucket = 0; bucket <= axis.buckets; bucket++)
		bounds.starts[bucket] = time_axis_start(axis, bucket);
	bounds.buckets_per_ns = bounds.length ? axis.buckets / (double)bounds.length : 0;
	return bounds;
}

static void bucket_bounds_fini(struct bucket_bounds *bounds)
{
	g_free(bounds->starts);
}

static inline uint32_t find_bucket(const struct bucket_bounds *bounds, uint64_t time_ns)
{
	uint64_t elapsed = time_ns - bounds->starts[0];

	if (elapsed >= bounds->length)
		return NO_ID;

	/* Rounding can put the estimate one off. */
	uint32_t bucket =
		MIN((uint32_t)((double)elapsed * bounds->buckets_per_ns), bounds->buckets - 1);

	return bucket - (time_ns < bounds->starts[bucket]) +
	       (time_ns >= bounds->starts[bucket + 1]);
}

uint32_t time_axis_bucket(struct time_axis axis, uint64_t time_ns)
{
	SCOPED(bucket_bounds) bounds = bucket_bounds_new(axis);

	return find_bucket(&bounds, time_ns);
}

static void add_interval(const struct bucket_bounds *bounds, uint64_t *lane, uint64_t from_ns,
			 uint64_t to_ns)
{
	from_ns = MAX(from_ns, bounds->starts[0]);
	for (uint32_t bucket = find_bucket(bounds, from_ns);
	     bucket < bounds->buckets && from_ns < to_ns; bucket++) {
		uint64_t end_ns = MIN(to_ns, bounds->starts[bucket + 1]);

		lane[bucket] += end_ns - from_ns;
		from_ns = end_ns;
	}
}

static inline bool row_lasts(const struct profile *profile, uint32_t row)
{
	return profile->events[profile->samples.event[row]].lasts;
}

static void add_wait(const struct bucket_bounds *bounds, uint64_t *lane, const struct view *view,
		     uint32_t row)
{
	struct time_range rest = profile_row_range(view->profile, row), part;

	if (!view->state->clips_rows)
		add_interval(bounds, lane, rest.from_ns, rest.to_ns);
	while (view->state->clips_rows && view_next_stretch(view, row, &rest, &part))
		add_interval(bounds, lane, part.from_ns, part.to_ns);
}

/* By id: its index in `ids`, or NO_ID. */
static uint32_t *lanes_of_ids(size_t id_count, const uint32_t *ids, size_t count)
{
	uint32_t *lanes = big_new(uint32_t, id_count + 1);

	memset(lanes, 0xff, id_count * sizeof *lanes);
	for (size_t i = 0; i < count; i++)
		lanes[ids[i]] = (uint32_t)i;
	return lanes;
}

/* By sampled thread: the index of its task in `tasks`, or NO_ID. */
static uint32_t *lanes_of_threads(const struct profile *profile, const uint32_t *tasks,
				  size_t count)
{
	g_autofree uint32_t *of_task = lanes_of_ids(profile->task_count, tasks, count);
	uint32_t *lanes = big_new(uint32_t, profile->thread_count);

	for (uint32_t thread = 0; thread < profile->thread_count; thread++)
		lanes[thread] = of_task[profile->threads[thread].task];
	return lanes;
}

/* One pass over a view's rows, on all threads, each of which fills lanes of its own. */
struct row_pass {
	const struct view *view;
	struct bucket_bounds bounds;
	size_t lane_count;
	uint64_t *lanes;

	const uint32_t *lane_of_owner;
	const uint32_t *owner_of_place; /* NULL where the owners are the sampled threads */
	const uint32_t *lanes_of_stack; /* a mask */
	const struct row_block *blocks;
	struct byte_sums *byte_sums; /* by worker and bucket */
};

static uint64_t *worker_lanes(const struct row_pass *pass, unsigned worker)
{
	return pass->lanes + worker * pass->lane_count * pass->bounds.buckets;
}

static void run_pass(struct row_pass *pass, parallel_range_fn *visit, uint64_t *result)
{
	unsigned jobs = pass->view->profile->options.jobs;
	size_t size = pass->lane_count * pass->bounds.buckets;

	pass->blocks = view_row_blocks(pass->view);
	pass->lanes = big_new(uint64_t, jobs * size);
	parallel_ranges(jobs, pass->view->row_count, ROWS_PER_JOB, visit, pass);
	for (unsigned worker = 0; worker < jobs; worker++)
		for (size_t i = 0; i < size; i++)
			result[i] += worker_lanes(pass, worker)[i];
	g_free(pass->lanes);
}

/* Some of a view's rows. As a rule, they lie in one bucket and have one period. */
struct batch {
	const uint32_t *rows;
	size_t count;
	uint32_t bucket; /* NO_ID unless it has them all */
	uint64_t period; /* 0 if they differ */
};

static inline struct batch batch_at(const struct row_pass *pass, size_t begin, size_t end)
{
	struct batch batch = { .rows = pass->view->rows + begin,
			       .count = MIN(end - begin, ROWS_PER_BATCH) };
	struct row_block common = row_blocks_of(pass->blocks, batch.rows, batch.count);

	batch.bucket = find_bucket(&pass->bounds, common.first_ns);
	if (batch.bucket != find_bucket(&pass->bounds, common.last_ns))
		batch.bucket = NO_ID;
	batch.period = common.period;
	return batch;
}

/* By runs of one thread's rows, so that no sum waits for the one before. */
static void sum_even_batch(const struct row_pass *pass, struct batch batch, uint64_t *lanes)
{
	const uint32_t *thread_of = pass->view->profile->samples.thread;

	for (size_t first = 0, end = 0; first < batch.count; first = end) {
		uint32_t thread = thread_of[batch.rows[first]];

		while (end < batch.count && thread_of[batch.rows[end]] == thread)
			end++;
		lanes[MIN(pass->lane_of_owner[thread], pass->lane_count - 1) *
			      pass->bounds.buckets +
		      batch.bucket] += (end - first) * batch.period;
	}
}

static void sum_by_owner(void *context, size_t begin, size_t end, unsigned worker)
{
	const struct row_pass pass = *(const struct row_pass *)context;
	const struct profile *profile = pass.view->profile;
	const struct samples samples = profile->samples;
	uint64_t *lanes = worker_lanes(&pass, worker);

	/* The last lane gets all other tasks here; the caller then turns it into the total. */
	for (; begin < end; begin += ROWS_PER_BATCH) {
		struct batch batch = batch_at(&pass, begin, end);

		if (batch.bucket != NO_ID && batch.period && !pass.owner_of_place) {
			sum_even_batch(&pass, batch, lanes);
			continue;
		}
		for (size_t i = 0; i < batch.count; i++) {
			uint32_t row = batch.rows[i], bucket = batch.bucket;
			uint32_t owner = pass.owner_of_place ? pass.owner_of_place[begin + i]
							     : samples.thread[row];
			uint64_t *lane =
				lanes + MIN(pass.lane_of_owner[owner], pass.lane_count - 1) *
						pass.bounds.buckets;

			if (bucket == NO_ID && row_lasts(profile, row))
				add_wait(&pass.bounds, lane, pass.view, row);
			else if (bucket != NO_ID ||
				 (bucket = find_bucket(&pass.bounds, samples.time_ns[row])) !=
					 NO_ID)
				lane[bucket] += batch.period ? batch.period : samples.period[row];
		}
	}
}

static uint64_t *owner_lanes(const struct view *view, struct time_axis axis, size_t count,
			     const uint32_t *lane_of_owner, const uint32_t *owner_of_place)
{
	SCOPED(bucket_bounds) bounds = bucket_bounds_new(axis);
	uint64_t *lanes = big_new(uint64_t, (count + 1) * axis.buckets),
		 *all = lanes + count * axis.buckets;

	run_pass(&(struct row_pass){ view, bounds, count + 1, .lane_of_owner = lane_of_owner,
				     .owner_of_place = owner_of_place },
		 sum_by_owner, lanes);
	for (size_t i = 0; i < count * axis.buckets; i++)
		all[i % axis.buckets] += lanes[i];
	return lanes;
}

uint64_t *timeline_tasks(const struct view *view, struct time_axis axis, const uint32_t *tasks,
			 size_t count)
{
	g_autofree uint32_t *lanes = lanes_of_threads(view->profile, tasks, count);

	return owner_lanes(view, axis, count, lanes, NULL);
}

uint64_t *timeline_groups(const struct lane_groups *groups, struct time_axis axis,
			  const uint32_t *ids, size_t count)
{
	g_autofree uint32_t *lanes = lanes_of_ids(groups->labels->len, ids, count);

	return owner_lanes(groups->view, axis, count, lanes, groups->of_place);
}

uint64_t *timeline_waits(const struct profile *profile, struct time_axis axis,
			 const uint32_t *tasks, size_t count)
{
	const struct samples *samples = &profile->samples;
	bool known = false;

	for (uint32_t i = 0; i < profile->event_count; i++)
		known |= profile->events[i].waiting;
	if (!known)
		return NULL;

	SCOPED(bucket_bounds) bounds = bucket_bounds_new(axis);
	g_autofree uint32_t *lane_of_thread = lanes_of_threads(profile, tasks, count);
	uint64_t *lanes = big_new(uint64_t, count * axis.buckets);

	for (uint32_t row = 0; row < samples->count; row++) {
		size_t lane = lane_of_thread[samples->thread[row]];

		if (lane != NO_ID && profile->events[samples->event[row]].waiting &&
		    samples->time_ns[row])
			add_interval(&bounds, lanes + lane * axis.buckets, samples->time_ns[row],
				     samples->time_ns[row] + samples->period[row]);
	}
	return lanes;
}

/*
 * Walking each row's mask bit by bit would mispredict a branch per row. Instead there is a sum for
 * each value of each of the mask's bytes, and those are added up into the functions' lanes at the
 * end.
 */
struct byte_sums {
	uint64_t of[sizeof(uint32_t)][BYTE_VALUES];
};

static inline void add_to_bytes(struct byte_sums *sums, uint32_t mask, uint64_t period)
{
#pragma GCC unroll 4
	for (size_t byte = 0; byte < sizeof mask; byte++)
		sums->of[byte][(uint8_t)(mask >> 8 * byte)] += period;
}

static void sum_by_function(void *context, size_t begin, size_t end, unsigned worker)
{
	const struct row_pass pass = *(const struct row_pass *)context;
	const struct profile *profile = pass.view->profile;
	const struct samples samples = profile->samples;
	struct byte_sums *sums = pass.byte_sums + (size_t)worker * pass.bounds.buckets;
	uint64_t *lanes = worker_lanes(&pass, worker);

	for (; begin < end; begin += ROWS_PER_BATCH) {
		struct batch batch = batch_at(&pass, begin, end);

		for (size_t i = 0; i < batch.count; i++) {
			uint32_t row = batch.rows[i], bucket = batch.bucket;
			uint32_t lanes_of_row = pass.lanes_of_stack[samples.stack[row]];

			if (begin + i + ROWS_AHEAD < end)
				__builtin_prefetch(
					&pass.lanes_of_stack
						 [samples.stack[batch.rows[i + ROWS_AHEAD]]]);
			if (bucket == NO_ID && row_lasts(profile, row))
				for (uint32_t mask = lanes_of_row; mask; mask &= mask - 1)
					add_wait(&pass.bounds,
						 lanes + (size_t)__builtin_ctz(mask) *
								 pass.bounds.buckets,
						 pass.view, row);
			else if (bucket != NO_ID ||
				 (bucket = find_bucket(&pass.bounds, samples.time_ns[row])) !=
					 NO_ID)
				add_to_bytes(&sums[bucket], lanes_of_row,
					     batch.period ? batch.period : samples.period[row]);
		}
	}
}

/* Takes the values of a byte apart from the top bit down, which halves them each time. */
static void gather_bytes(const struct row_pass *pass, uint64_t *lanes)
{
	size_t buckets = pass->bounds.buckets;

	for (size_t i = 0; i < pass->view->profile->options.jobs * buckets; i++) {
		for (size_t lane = pass->lane_count; lane-- > 0;) {
			uint64_t *sums = pass->byte_sums[i].of[lane / 8], with_bit = 0;

			for (size_t value = 0, bit = (size_t)1 << lane % 8; value < bit; value++) {
				with_bit += sums[bit + value];
				sums[value] += sums[bit + value];
			}
			lanes[lane * buckets + i % buckets] += with_bit;
		}
	}
}

/* For each stack, a mask of the functions that it has. */
static uint32_t *mark_stacks(const struct view *view, const struct path_tree *tree,
			     const struct function *const *functions, size_t count)
{
	const struct names *names = view->profile->names;
	g_autofree uint32_t *lanes = big_new(uint32_t, names->function_count + (size_t)1);

	for (size_t lane = 0; lane < count; lane++)
		if (functions[lane] && names_own(names, functions[lane]))
			lanes[functions[lane]->shown_as] |= UINT32_C(1) << lane;
	return view_mark_stacks(view, tree, lanes);
}

uint64_t *timeline_functions(struct view *view, struct time_axis axis,
			     const struct function *const *functions, size_t count)
{
	SCOPED(bucket_bounds) bounds = bucket_bounds_new(axis);
	uint64_t *lanes = big_new(uint64_t, count * axis.buckets);
	const struct path_costs *paths = view_paths(view);

	for (size_t first = 0; paths && first < count; first += TIMELINE_FUNCTIONS_PER_PASS) {
		size_t lane_count = MIN(count - first, TIMELINE_FUNCTIONS_PER_PASS);
		g_autofree uint32_t *lanes_of_stack =
			mark_stacks(view, paths->tree, functions + first, lane_count);
		g_autofree struct byte_sums *sums = big_new(
			struct byte_sums, (size_t)view->profile->options.jobs * axis.buckets);
		struct row_pass pass = { view, bounds, lane_count, .lanes_of_stack = lanes_of_stack,
					 .byte_sums = sums };

		run_pass(&pass, sum_by_function, lanes + first * axis.buckets);
		gather_bytes(&pass, lanes + first * axis.buckets);
	}
	return lanes;
}

uint64_t *timeline_losses(const struct profile *profile, struct time_axis axis)
{
	const GArray *losses = profile->faults.loss_times;
	SCOPED(bucket_bounds) bounds = bucket_bounds_new(axis);
	uint64_t *lane = big_new(uint64_t, axis.buckets);

	for (guint i = 0; i < losses->len; i++) {
		const struct loss_time *loss = &g_array_index(losses, struct loss_time, i);
		uint32_t bucket = find_bucket(
			&bounds, source_time(&profile->sources[loss->source], loss->time_ns));

		if (bucket != NO_ID)
			lane[bucket]++;
	}
	return lane;
}
