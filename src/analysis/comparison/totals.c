#include "analysis/comparison/totals.h"

#include "analysis/comparison/change.h"
#include "analysis/comparison/noise.h"
#include "analysis/comparison/sides.h"

struct total_change totals_compare(const struct comparison *comparison)
{
	struct observed observed[SIDE_COUNT];

	for (size_t i = 0; i < SIDE_COUNT; i++) {
		const struct side *side = &comparison->sides[i];
		g_autofree double *periods = g_new(double, side->slice_count);

		for (uint32_t slice = 0; slice < side->slice_count; slice++)
			periods[slice] = side->slices[slice].period;
		observed[i] = observe(side, side->total, periods);
	}
	return (struct total_change){ change_test(comparison, observed),
				      change_least_growth(comparison, observed) };
}

/* A side whose only cost is the elapsed time. That is not sampled, so it has no sampling noise. */
static void side_init_elapsed(struct side *side, const struct side *runs, double units)
{
	*side = (struct side){
		.counts_samples = true,
		.run_count = runs->run_count,
		.slice_count = runs->run_count > 1 ? runs->run_count : 0,
		.slices = g_new0(struct slice, runs->run_count),
	};
	for (uint32_t run = 0; run < runs->run_count; run++) {
		side->slices[run].period = (double)runs->elapsed_ns[run];
		side->total.period += runs->elapsed_ns[run];
	}
	side_measure(side, MEASURE_COST, units);
}

static bool are_same_runs(const struct side *now, const struct side *base)
{
	return now->view->profile == base->view->profile && now->run_count == base->run_count &&
	       memcmp(now->elapsed_ns, base->elapsed_ns, now->run_count * sizeof(uint64_t)) == 0;
}

bool totals_compare_elapsed(const struct comparison *comparison, struct total_change *change)
{
	const struct side *now = &comparison->sides[NEW_SIDE],
			  *base = &comparison->sides[BASE_SIDE];
	struct comparison times = { .by = MEASURE_COST };

	if (!now->elapsed_ns || !base->elapsed_ns || are_same_runs(now, base))
		return false;
	for (size_t i = 0; i < SIDE_COUNT; i++)
		side_init_elapsed(&times.sides[i], &comparison->sides[i],
				  comparison->choice.units[i]);
	noise_group_costs(times.sides);
	noise_estimate(times.sides);
	change_prepare_test(&times);
	*change = totals_compare(&times);
	for (size_t i = 0; i < SIDE_COUNT; i++)
		side_fini(&times.sides[i]);
	return true;
}
