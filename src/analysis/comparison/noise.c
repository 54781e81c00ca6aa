#include "analysis/comparison/noise.h"

#include "analysis/comparison/change.h"
#include "analysis/views/view_state.h"
#include "base/parallel.h"

#include <math.h>
#include <stdlib.h>

/* A variance counts as at most this many times the expected one, so erratic functions sway little.
 */
#define LARGEST_RATIO 6.0

#define LEAST_VARIATION 1e-10
#define MOST_VARIATION 100.0

enum {
	GROUPS = 256,
	BISECTIONS = 20,
};

/* The self costs of a side. Functions are grouped by a hash of their name, to bound the work. */
struct cost_groups {
	struct cost sums[GROUPS];
	double periods[]; /* by group, then by run */
};

struct grouping {
	const struct view *view;
	uint8_t *of_function, *of_stack;
};

/* One group. Its variance is expected to be `known`, plus `basis` times the value to be fitted. */
struct point {
	const double *periods;
	double sum, variance;
	double known, basis;
};

static void group_stacks(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct grouping *grouping = context;
	const struct view *view = grouping->view;

	for (size_t id = begin; id < end; id++) {
		view_prefetch_stack(view, id, end);
		if (view_stack_cost(view, id).samples)
			grouping->of_stack[id] =
				grouping->of_function[view_innermost_function(view, (uint32_t)id)
							      ->id];
	}
}

static void add_view(struct cost_groups *groups, const struct side *side)
{
	const struct view *view = side->view;
	const struct names *names = view->profile->names;
	g_autofree uint8_t *of_function = big_new(uint8_t, names->function_count);
	g_autofree uint8_t *of_stack = big_new(uint8_t, view->stack_count);

	for (uint32_t id = 0; id < names->function_count; id++)
		of_function[id] = (uint8_t)(g_str_hash(names->functions[id]->name) % GROUPS);
	parallel_ranges(view->profile->options.jobs, view->stack_count, STACKS_PER_JOB,
			group_stacks, &(struct grouping){ view, of_function, of_stack });
	for (uint32_t i = 0; i < view->row_count; i++) {
		size_t group = of_stack[view->profile->samples.stack[view->rows[i]]];
		struct cost cost = chosen_cost(view, view->rows[i]);

		cost_add(&groups->sums[group], cost);
		groups->periods[group * side->run_count + side->slice_of_row[i]] +=
			(double)cost.period;
	}
}

void noise_group_costs(struct side sides[SIDE_COUNT])
{
	for (struct side *side = sides; side < sides + SIDE_COUNT; side++) {
		if (side->run_count == 1 || count_runs(sides) < FEWEST_RUNS)
			continue;
		side->groups =
			g_malloc0(sizeof *side->groups + sizeof(double) * GROUPS * side->run_count);
		if (side->view) {
			add_view(side->groups, side);
			continue;
		}
		side->groups->sums[0] = side->total;
		for (uint32_t run = 0; run < side->run_count; run++)
			side->groups->periods[run] = side->slices[run].period;
	}
}

static double expected_variance(const struct point *point, double value)
{
	return point->known + point->basis * value;
}

/* The most likely value for normal noise, but for the limit on ratios. */
static double fit(const struct point *points, size_t count, double low, double high)
{
	for (int i = 0; i < BISECTIONS; i++) {
		double middle = sqrt(low * high), excess = 0;

		for (const struct point *point = points; point < points + count; point++) {
			double expected = expected_variance(point, middle);

			excess += point->basis / expected *
				  (fmin(point->variance / expected, LARGEST_RATIO) - 1);
		}
		*(excess > 0 ? &low : &high) = middle;
	}
	return low;
}

static int smaller_first(const void *left, const void *right)
{
	return COMPARE(((const struct point *)left)->sum, ((const struct point *)right)->sum);
}

/* Those that have a cost. What they know is the sampling noise, where samples are counted. */
static size_t list_points(const struct side *side, struct point *points)
{
	size_t count = 0;

	for (size_t group = 0; group < GROUPS; group++) {
		const double *periods = side->groups->periods + group * side->run_count;
		struct cost cost = side->groups->sums[group];
		double sum = (double)cost.period;

		if (cost.period)
			points[count++] = (struct point){
				.periods = periods,
				.sum = sum,
				.variance = observe(side, cost, periods).variance,
				.known = side->counts_samples && cost.samples
						 ? sum * sum / (double)cost.samples
						 : 0,
			};
	}
	qsort(points, count, sizeof *points, smaller_first);
	return count;
}

/* Small costs have little noise but that of sampling, so theirs tells what a sample weighs. */
static double fit_sample_period(struct point *points, size_t count)
{
	size_t small = count / 2;

	for (size_t i = 0; i < small; i++)
		points[i].basis = points[i].sum;

	double period = small ? fit(points, small, 1, points[small].sum) : 0;

	for (size_t i = 0; i < count; i++)
		points[i].known = points[i].sum * period;
	return period;
}

/* How much a point tells of the variation: the part of its variance that is due to that. */
static double weight_of(const struct point *point, double variation)
{
	return point->basis * variation / expected_variance(point, variation);
}

/* The weighted sum, over the runs and all pairs of points, of the products of relative deviations.
 */
static double sum_products(const struct side *side, const struct point *points, size_t count,
			   double variation)
{
	double products = 0;

	for (uint32_t run = 0; run < side->run_count; run++) {
		double sum = 0, squares = 0;

		for (const struct point *point = points; point < points + count; point++) {
			double deviation =
				point->periods[run] / point->sum - side->slices[run].weight;
			double weighted = deviation * side->run_count * weight_of(point, variation);

			sum += weighted;
			squares += weighted * weighted;
		}
		products += sum * sum - squares;
	}
	return products;
}

/* How many independent costs the points are worth. Costs that vary together count as one. */
static double count_independent(const struct side *side, const struct point *points, size_t count,
				double variation)
{
	double weights = 0, squared_weights = 0;

	for (const struct point *point = points; point < points + count; point++) {
		weights += weight_of(point, variation);
		squared_weights += pow(weight_of(point, variation), 2);
	}

	double pairs = (weights * weights - squared_weights) * (side->run_count - 1);
	double covariance = pairs > 0 ? sum_products(side, points, count, variation) / pairs : 0;
	double correlation = CLAMP(covariance / variation, 0, 1);
	double effective = weights * weights / squared_weights;

	return effective / (1 + (effective - 1) * correlation * correlation);
}

/* Where sampling noise hides it, the variation could still be as large as its standard error. */
static double standard_error(const struct side *side, const struct point *points, size_t count,
			     double variation)
{
	double information = 0;

	for (const struct point *point = points; point < points + count; point++)
		information += pow(point->basis / expected_variance(point, variation), 2);
	return sqrt(2 / (information * (side->run_count - 1)));
}

static struct run_noise estimate_side(const struct side *side)
{
	struct point points[GROUPS];
	size_t count = side->groups ? list_points(side, points) : 0;
	struct run_noise noise = { .variation = LEAST_VARIATION };

	if (!count)
		return noise;
	if (!side->counts_samples)
		noise.sample_period = fit_sample_period(points, count);

	/* A point is the sum of the runs, whose relative variance is less than that of one. */
	for (size_t i = 0; i < count; i++)
		points[i].basis = points[i].sum * points[i].sum / side->run_count;
	noise.variation = fmax(fit(points, count, LEAST_VARIATION, MOST_VARIATION),
			       standard_error(side, points, count, LEAST_VARIATION));
	noise.degrees =
		(side->run_count - 1) * count_independent(side, points, count, noise.variation);
	return noise;
}

void noise_estimate(struct side sides[SIDE_COUNT])
{
	for (size_t i = 0; i < SIDE_COUNT; i++)
		sides[i].noise = estimate_side(&sides[i]);

	/* Few runs often agree by chance, so they are never taken to be quieter than many. */
	for (size_t i = 0; i < SIDE_COUNT; i++) {
		struct run_noise *own = &sides[i].noise, other = sides[!i].noise;

		if (own->degrees == 0)
			own->sample_period = other.sample_period;
		if (own->degrees == 0 || (sides[i].run_count < sides[!i].run_count &&
					  own->variation < other.variation)) {
			own->variation = other.variation;
			own->degrees = 0;
		}
	}
}
