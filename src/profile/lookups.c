#include "profile/lookups.h"

#include "base/parallel.h"

enum {
	LOCATIONS_PER_THREAD = 1000
};

struct visit {
	const struct location_run *runs;
	struct progress *progress;
	location_run_fn *visit;
	void *context;
};

static void visit_run(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	const struct visit *visit = context;

	if (!progress_cancelled(visit->progress))
		visit->visit(visit->context, &visit->runs[index]);
	progress_add(visit->progress, visit->runs[index].count);
}

static int larger_first(const void *a, const void *b)
{
	return COMPARE(((const struct location_run *)b)->count,
		       ((const struct location_run *)a)->count);
}

void for_each_location_run(const struct location *locations, uint32_t count, unsigned jobs,
			   struct progress *progress, location_run_fn *visit, void *context)
{
	g_autofree uint64_t *offsets = big_new(uint64_t, count);
	g_autoptr(GArray) runs = g_array_new(false, false, sizeof(struct location_run));

	for (uint32_t at = 0; at < count;) {
		struct location_run run = { .object = locations[at].object,
					    .first = at,
					    .offsets = offsets + at };

		do
			offsets[at] = locations[at].offset;
		while (++at < count && locations[at].object == run.object &&
		       locations[at].offset > locations[at - 1].offset);
		run.count = at - run.first;
		run.jobs = MIN(jobs, run.count / LOCATIONS_PER_THREAD + 1);
		g_array_append_val(runs, run);
	}
	g_array_sort(runs, larger_first);
	parallel_for(jobs, runs->len, visit_run,
		     &(struct visit){ (const void *)runs->data, progress, visit, context });
}
