#include "import/perf/derived/throttling.h"

#include "format/own_records.h"

/* A stretch of time in which a cgroup was throttled, once or more. */
struct throttled_time {
	struct time_range range;
	uint64_t shortest_ns, longest_ns; /* of the waits that this can have caused */
};

static void add_to_cgroup(struct profile *profile, GHashTable *places,
			  const struct cpu_limit_record *limit)
{
	GArray *cgroups = profile_spans(profile)->throttled;
	const char *path = profile_intern(profile, limit->path);

	if (!g_hash_table_contains(places, path)) {
		g_hash_table_insert(places, (char *)path, GUINT_TO_POINTER(cgroups->len));
		g_array_append_vals(cgroups, &(struct throttled_cgroup){ .path = path }, 1);
	}

	struct throttled_cgroup *cgroup =
		&g_array_index(cgroups, struct throttled_cgroup,
			       GPOINTER_TO_UINT(g_hash_table_lookup(places, path)));

	cgroup->cpus = (double)limit->quota_ns / (double)MAX(limit->period_ns, 1);
	cgroup->throttled_ns += limit->throttled_ns;
}

static void add_to_processes(struct throttling *throttling, const struct cpu_limit_record *limit)
{
	uint64_t mean_ns = limit->throttled_ns / MAX(limit->throttled_periods, 1);
	struct throttled_time time = { .range = { limit->from_ns, limit->to_ns },
				       .shortest_ns = MIN(mean_ns, limit->period_ns) / 4,
				       .longest_ns = 2 * limit->throttled_ns };

	for (size_t i = 0; i < limit->pids.count; i++) {
		void *pid = GUINT_TO_POINTER((uint32_t)words_get(limit->pids, i));
		GArray *times = g_hash_table_lookup(throttling->by_pid, pid);

		if (!times)
			g_hash_table_insert(throttling->by_pid, pid,
					    times = g_array_new(false, false, sizeof time));
		g_array_append_val(times, time);
	}
}

void throttling_init(struct throttling *throttling, struct profile *profile,
		     const struct perf_run *run)
{
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);

	throttling->by_pid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	for (guint i = 0; i < run->files->len; i++) {
		const struct recording *recording = perf_run_file(run, i)->records.recording;
		struct cpu_limit_record limit;
		struct record_body body;

		for (guint at = 0;
		     recording_next_body(recording, RECORD_EVENT_UPDATE, &at, &body);) {
			if (!cpu_limit_record_decode(&body, recording->swapped, &limit) ||
			    !limit.throttled_ns)
				continue;
			add_to_cgroup(profile, places, &limit);
			add_to_processes(throttling, &limit);
		}
	}
}

void throttling_fini(struct throttling *throttling)
{
	g_hash_table_unref(throttling->by_pid);
}

static guint count_ended_by(const GArray *times, uint64_t time_ns)
{
	guint low = 0;

	for (guint high = times->len; low < high;) {
		guint middle = low + (high - low) / 2;

		if (g_array_index(times, struct throttled_time, middle).range.to_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool throttling_explains(const struct throttling *throttling, uint32_t pid,
			 struct time_range queued)
{
	enum {
		MOST_TRIES = 16
	};
	const GArray *times =
		g_hash_table_size(throttling->by_pid)
			? g_hash_table_lookup(throttling->by_pid, GUINT_TO_POINTER(pid))
			: NULL;
	guint first = times ? count_ended_by(times, queued.from_ns) : 0;
	uint64_t length_ns = time_range_length(queued);

	for (guint i = first; times && i < MIN(times->len, first + MOST_TRIES); i++) {
		const struct throttled_time *time = &g_array_index(times, struct throttled_time, i);

		if (time->range.from_ns <= queued.to_ns && length_ns >= time->shortest_ns &&
		    length_ns <= time->longest_ns)
			return true;
	}
	return false;
}
