#include "analysis/timeline.h"

#include "analysis/view_state.h"
#include "base/parallel.h"

enum {
	FUNCTIONS_PER_PASS = 64, /* the bits of a mask */
	ROWS_PER_JOB = 1 << 16,
	ROWS_PER_BATCH = 256,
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
struct ruler {
	uint64_t *starts;
	uint64_t length;
	double buckets_per_ns;
	uint32_t buckets;
};

static struct ruler ruler_new(struct time_axis axis)
{
	struct ruler ruler = { g_new(uint64_t, axis.buckets + 1),
			       axis.buckets ? axis_length(axis) : 0, 0, axis.buckets };

	for (uint32_t bucket = 0; bucket <= axis.buckets; bucket++)
		ruler.starts[bucket] = time_axis_start(axis, bucket);
	ruler.buckets_per_ns = ruler.length ? axis.buckets / (double)ruler.length : 0;
	return ruler;
}

static void ruler_fini(struct ruler *ruler)
{
	g_free(ruler->starts);
}

static inline uint32_t ruler_bucket(const struct ruler *ruler, uint64_t time_ns)
{
	uint64_t elapsed = time_ns - ruler->starts[0];

	if (elapsed >= ruler->length)
		return NO_ID;

	/* Rounding can put the estimate one off. */
	uint32_t bucket =
		MIN((uint32_t)((double)elapsed * ruler->buckets_per_ns), ruler->buckets - 1);

	return bucket - (time_ns < ruler->starts[bucket]) + (time_ns >= ruler->starts[bucket + 1]);
}

uint32_t time_axis_bucket(struct time_axis axis, uint64_t time_ns)
{
	SCOPED(ruler) ruler = ruler_new(axis);

	return ruler_bucket(&ruler, time_ns);
}

static void add_interval(const struct ruler *ruler, uint64_t *lane, uint64_t from_ns,
			 uint64_t to_ns)
{
	from_ns = MAX(from_ns, ruler->starts[0]);
	for (uint32_t bucket = ruler_bucket(ruler, from_ns);
	     bucket < ruler->buckets && from_ns < to_ns; bucket++) {
		uint64_t end_ns = MIN(to_ns, ruler->starts[bucket + 1]);

		lane[bucket] += end_ns - from_ns;
		from_ns = end_ns;
	}
}

static inline void add_row(const struct ruler *ruler, uint64_t *lane, const struct view *view,
			   uint32_t row, uint32_t bucket)
{
	const struct profile *profile = view->profile;

	if (G_UNLIKELY(row >= profile->recorded_rows &&
		       profile->events[profile->samples.event[row]].waiting)) {
		struct time_range gap = view->state->sieve.gap;
		uint64_t start_ns = profile->samples.time_ns[row];
		uint64_t from_ns = MAX(start_ns, view->range.from_ns);
		uint64_t to_ns = MIN(start_ns + profile->samples.period[row], view->range.to_ns);

		add_interval(ruler, lane, from_ns, MIN(to_ns, gap.from_ns));
		add_interval(ruler, lane, MAX(from_ns, gap.to_ns), to_ns);
	} else if (bucket != NO_ID) {
		lane[bucket] += profile->samples.period[row];
	}
}

/* By sampled thread: the index of its task in `tasks`, or NO_ID. */
static uint32_t *lanes_of_threads(const struct profile *profile, const uint32_t *tasks,
				  size_t count)
{
	g_autofree uint32_t *lane_plus_one = big_new(uint32_t, profile->task_count);
	uint32_t *lanes = big_new(uint32_t, profile->thread_count);

	for (size_t i = 0; i < count; i++)
		lane_plus_one[tasks[i]] = (uint32_t)i + 1;
	for (uint32_t thread = 0; thread < profile->thread_count; thread++)
		lanes[thread] = lane_plus_one[profile->threads[thread].task] - 1;
	return lanes;
}

/* One pass over a view's rows, on all threads, each of which fills lanes of its own. */
struct sweep {
	const struct view *view;
	struct ruler ruler;
	size_t lane_count;
	uint64_t *lanes;

	const uint32_t *lane_of_thread;
	const uint32_t *path_of_stack;
	const uint64_t *lanes_of_path; /* a mask */
};

static uint64_t *worker_lanes(const struct sweep *sweep, unsigned worker)
{
	return sweep->lanes + worker * sweep->lane_count * sweep->ruler.buckets;
}

static void run_sweep(struct sweep *sweep, parallel_range_fn *visit, uint64_t *result)
{
	unsigned jobs = sweep->view->profile->options.jobs;
	size_t size = sweep->lane_count * sweep->ruler.buckets;
	sweep->lanes = big_new(uint64_t, jobs * size);
	parallel_ranges(jobs, sweep->view->row_count, ROWS_PER_JOB, visit, sweep);
	for (unsigned worker = 0; worker < jobs; worker++)
		for (size_t i = 0; i < size; i++)
			result[i] += worker_lanes(sweep, worker)[i];
	g_free(sweep->lanes);
}

static void sweep_tasks(void *context, size_t begin, size_t end, unsigned worker)
{
	const struct sweep *sweep = context;
	const struct samples *samples = &sweep->view->profile->samples;
	const struct ruler ruler = sweep->ruler;
	uint64_t *lanes = worker_lanes(sweep, worker);

	/* The last lane takes the other tasks for now. */
	for (size_t i = begin; i < end; i++) {
		uint32_t row = sweep->view->rows[i];
		size_t lane =
			MIN(sweep->lane_of_thread[samples->thread[row]], sweep->lane_count - 1);

		add_row(&ruler, lanes + lane * ruler.buckets, sweep->view, row,
			ruler_bucket(&ruler, samples->time_ns[row]));
	}
}

uint64_t *timeline_tasks(const struct view *view, struct time_axis axis, const uint32_t *tasks,
			 size_t count)
{
	SCOPED(ruler) ruler = ruler_new(axis);
	g_autofree uint32_t *lane_of_thread = lanes_of_threads(view->profile, tasks, count);
	uint64_t *lanes = big_new(uint64_t, (count + 1) * axis.buckets),
		 *all = lanes + count * axis.buckets;

	run_sweep(&(struct sweep){ view, ruler, count + 1, .lane_of_thread = lane_of_thread },
		  sweep_tasks, lanes);
	for (size_t i = 0; i < count * axis.buckets; i++)
		all[i % axis.buckets] += lanes[i];
	return lanes;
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

	SCOPED(ruler) ruler = ruler_new(axis);
	g_autofree uint32_t *lane_of_thread = lanes_of_threads(profile, tasks, count);
	uint64_t *lanes = big_new(uint64_t, count * axis.buckets);

	for (uint32_t row = profile->recorded_rows; row < samples->count; row++) {
		size_t lane = lane_of_thread[samples->thread[row]];

		if (lane != NO_ID && profile->events[samples->event[row]].waiting)
			add_interval(&ruler, lanes + lane * axis.buckets, samples->time_ns[row],
				     samples->time_ns[row] + samples->period[row]);
	}
	return lanes;
}

struct marking {
	const struct paths *paths;
	const uint64_t *lanes_of_function;
	uint64_t *lanes_of_path;
};

static void mark_paths(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct marking *marking = context;

	for (size_t id = begin; id < end; id++) {
		if (!marking->paths->costs[id].samples)
			continue;

		const struct sequence *path =
			sequences_get(marking->paths->sequences, (uint32_t)id);
		uint64_t lanes = 0;

		for (uint32_t i = 0; i < path->length; i++)
			lanes |= marking->lanes_of_function[path->items[i]];
		marking->lanes_of_path[id] = lanes;
	}
}

/*
 * Walking each row's mask bit by bit would mispredict a branch per row. Instead there is a lane for
 * each value of each of the mask's bytes, and those are added up into the functions' lanes at the
 * end.
 */
static void sweep_functions(void *context, size_t begin, size_t end, unsigned worker)
{
	const struct sweep *sweep = context;
	const struct profile *profile = sweep->view->profile;
	const struct samples samples = profile->samples;
	const struct ruler ruler = sweep->ruler;
	uint64_t *lanes = worker_lanes(sweep, worker), masks[ROWS_PER_BATCH];
	size_t buckets = ruler.buckets, lane_count = sweep->lane_count;

	for (; begin < end; begin += ROWS_PER_BATCH) {
		const uint32_t *rows = sweep->view->rows + begin;
		size_t count = MIN(end - begin, ROWS_PER_BATCH);

		/* In a loop of their own, so that their cache misses overlap. */
		for (size_t i = 0; i < count; i++)
			masks[i] =
				sweep->lanes_of_path[sweep->path_of_stack[samples.stack[rows[i]]]];
		for (size_t i = 0; i < count; i++) {
			uint32_t bucket = ruler_bucket(&ruler, samples.time_ns[rows[i]]);
			uint64_t period = samples.period[rows[i]], mask = masks[i];

			if (rows[i] < profile->recorded_rows && bucket != NO_ID)
				for (size_t first = 0; first < lane_count;
				     first += BYTE_VALUES, mask >>= 8)
					lanes[(first + mask % BYTE_VALUES) * buckets + bucket] +=
						period;
			else
				for (size_t first = 0; first < lane_count;
				     first += BYTE_VALUES, mask >>= 8)
					add_row(&ruler,
						lanes + (first + mask % BYTE_VALUES) * buckets,
						sweep->view, rows[i], bucket);
		}
	}
}

static void gather_bytes(const uint64_t *byte_lanes, size_t buckets, uint64_t *lanes, size_t count)
{
	for (size_t lane = 0; lane < count; lane++)
		for (size_t value = 0; value < BYTE_VALUES; value++)
			for (size_t bucket = 0; (value >> lane % 8 & 1) && bucket < buckets;
			     bucket++)
				lanes[lane * buckets + bucket] +=
					byte_lanes[(lane / 8 * BYTE_VALUES + value) * buckets +
						   bucket];
}

uint64_t *timeline_functions(struct view *view, struct time_axis axis,
			     const struct function *const *functions, size_t count)
{
	const struct names *names = view->profile->names;
	const struct paths *paths = view_paths(view);
	SCOPED(ruler) ruler = ruler_new(axis);
	g_autofree uint64_t *lanes_of_path = big_new(uint64_t, paths->sequences->count);
	uint64_t *lanes = big_new(uint64_t, count * axis.buckets);

	for (size_t first = 0; first < count; first += FUNCTIONS_PER_PASS) {
		g_autofree uint64_t *lanes_of_function = big_new(uint64_t, names->function_count);
		size_t lane_count = MIN(count - first, FUNCTIONS_PER_PASS);
		size_t byte_lane_count = (lane_count + 7) / 8 * BYTE_VALUES;
		g_autofree uint64_t *byte_lanes = big_new(uint64_t, byte_lane_count * axis.buckets);

		for (size_t lane = 0; lane < lane_count; lane++) {
			const struct function *function = functions[first + lane];

			if (function && names_own(names, function))
				lanes_of_function[function->shown_as] |= (uint64_t)1 << lane;
		}
		parallel_ranges(view->profile->options.jobs, paths->sequences->count,
				STACKS_PER_JOB, mark_paths,
				&(struct marking){ paths, lanes_of_function, lanes_of_path });
		run_sweep(&(struct sweep){ view, ruler, byte_lane_count,
					   .path_of_stack = paths->of_stack,
					   .lanes_of_path = lanes_of_path },
			  sweep_functions, byte_lanes);
		gather_bytes(byte_lanes, axis.buckets, lanes + first * axis.buckets, lane_count);
	}
	return lanes;
}

uint64_t *timeline_losses(const struct profile *profile, struct time_axis axis)
{
	const GArray *losses = profile->model->losses;
	SCOPED(ruler) ruler = ruler_new(axis);
	uint64_t *lane = big_new(uint64_t, axis.buckets);

	for (guint i = 0; i < losses->len; i++) {
		uint32_t bucket =
			ruler_bucket(&ruler, g_array_index(losses, struct loss, i).time_ns);

		if (bucket != NO_ID)
			lane[bucket]++;
	}
	return lane;
}
