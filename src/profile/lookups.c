#include "profile/lookups.h"

#include "base/parallel.h"
#include "base/sort.h"

enum {
	LOCATIONS_PER_THREAD = 1000,
	LOCATIONS_PER_RUN = 1 << 19, /* each takes some 80 bytes while it is looked up */
};

struct visit {
	const struct location *locations;
	const struct location_run *objects; /* all locations of each, without the offsets */
	struct progress *progress;
	location_run_fn *visit;
	void *context;
};

static void visit_object(void *context, size_t index, unsigned worker)
{
	const struct visit *visit = context;
	struct location_run run = visit->objects[index];
	uint32_t count = run.count;

	if (!progress_cancelled(visit->progress) && !parallel_cancelled()) {
		g_autofree uint64_t *offsets =
			big_realloc(NULL, MIN(count, LOCATIONS_PER_RUN), sizeof *offsets);

		run.offsets = offsets;
		run.worker = worker;
		for (; run.done < count; run.done += run.count, run.indexes += run.count) {
			run.count = MIN(count - run.done, LOCATIONS_PER_RUN);
			for (uint32_t i = 0; i < run.count; i++)
				offsets[i] = visit->locations[run.indexes[i]].offset;
			visit->visit(visit->context, &run);
		}
	}
	progress_add(visit->progress, count);
}

static int larger_first(const void *a, const void *b)
{
	return COMPARE(((const struct location_run *)b)->count,
		       ((const struct location_run *)a)->count);
}

static bool are_in_order(const struct location *locations, uint32_t count)
{
	for (uint32_t i = 1; i < count; i++)
		if (locations[i].object == locations[i - 1].object
			    ? locations[i].offset < locations[i - 1].offset
			    : locations[i].object < locations[i - 1].object)
			return false;
	return true;
}

uint32_t *locations_order(const struct location *locations, uint32_t count)
{
	uint32_t *order = big_new(uint32_t, count);

	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	if (are_in_order(locations, count))
		return order;

	g_autofree uint64_t *keys = big_new(uint64_t, count);

	for (uint32_t i = 0; i < count; i++)
		keys[i] = locations[i].offset;
	sort_ids_by_key(order, count, keys);
	for (uint32_t i = 0; i < count; i++)
		keys[i] = locations[i].object;
	sort_ids_by_key(order, count, keys);
	return order;
}

void for_each_location_run(const struct location *locations, const uint32_t *order, uint32_t count,
			   unsigned jobs, struct progress *progress, location_run_fn *visit,
			   void *context)
{
	g_autoptr(GArray) runs = g_array_new(false, false, sizeof(struct location_run));

	for (uint32_t at = 0; at < count;) {
		struct location_run run = { .object = locations[order[at]].object,
					    .indexes = order + at };

		for (; at < count && locations[order[at]].object == run.object; at++)
			run.count++;
		run.jobs = MIN(jobs, run.count / LOCATIONS_PER_THREAD + 1);
		g_array_append_val(runs, run);
	}
	g_array_sort(runs, larger_first);
	parallel_for(
		jobs, runs->len, visit_object,
		&(struct visit){ locations, (const void *)runs->data, progress, visit, context });
}
