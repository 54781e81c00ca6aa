#include "analysis/comparison/change.h"

#include "analysis/comparison/student.h"

#include <math.h>

#define FALSE_ALARMS 0.05 /* the chance of any false alarm among the rows of one table */

/* One run cannot show how runs differ, so this standard deviation is assumed. */
#define ASSUMED_VARIATION 0.03

/*
 * For normal noise: the sum of the squared differences between slices, without the jumps, in units
 * of the variance.
 */
#define TRIMMED_VARIANCES 31.9

enum {
	/* Of freedom; reduced because differences overlap and some are dropped. */
	TIME_SLICE_DEGREES = 16,
	BISECTIONS = 60,
};

/* Beyond this factor, growth is not told apart. */
#define MOST_GROWTH 1e18

/* One cost on one side, in the measure. */
struct estimate {
	double value;
	double variance; /* of the value, as the slices show it */
	double sample;   /* what one sample adds to the value */
};

/* Of a difference. `measured` is at least `sampling`. */
struct variances {
	double sampling, measured;
};

void spread_add(struct spread *spread, const struct side *side, uint32_t slice, double period,
		struct cost sum)
{
	double residual = period - (double)sum.period * side->slices[slice].weight;

	if (side->run_count > 1) {
		spread->squares += residual * residual;
		return;
	}

	double step = slice ? residual - spread->previous : 0, square = step * step;

	for (size_t i = 0; i < JUMPS; i++) {
		double larger = MAX(square, spread->jumps[i]);

		square = MIN(square, spread->jumps[i]);
		spread->jumps[i] = larger;
	}
	spread->squares += square;
	spread->previous = residual;
}

double spread_variance(const struct spread *spread, const struct side *side)
{
	return side->slice_count * spread->squares /
	       (side->run_count > 1 ? side->run_count - 1 : TRIMMED_VARIANCES);
}

struct observed observe(const struct side *side, struct cost sum, const double *periods)
{
	struct spread spread = { 0 };

	for (uint32_t slice = 0; slice < side->slice_count; slice++)
		spread_add(&spread, side, slice, periods[slice], sum);
	return (struct observed){ sum, spread_variance(&spread, side) };
}

static double divide(double dividend, double divisor)
{
	return divisor > 0 ? dividend / divisor : 0;
}

static unsigned count_degrees(const struct comparison *comparison)
{
	return comparison->has_enough_runs ? count_runs(comparison->sides) - 2 : TIME_SLICE_DEGREES;
}

/* Welch and Satterthwaite's, for the sum of the two sides' variation. */
static double welch_degrees(const struct comparison *comparison)
{
	double sum = 0, squares = 0;

	for (const struct side *side = comparison->sides; side < comparison->sides + SIDE_COUNT;
	     side++) {
		double part = side->noise.variation / side->run_count;

		if (side->noise.degrees == 0)
			return count_degrees(comparison);
		sum += part;
		squares += part * part / side->noise.degrees;
	}
	return fmin(divide(sum * sum, squares), count_degrees(comparison));
}

void change_prepare_test(struct comparison *comparison)
{
	const struct side *sides = comparison->sides;

	comparison->has_enough_runs = count_runs(sides) >= FEWEST_RUNS;
	comparison->noise_is_known =
		comparison->has_enough_runs ||
		(sides[NEW_SIDE].counts_samples && sides[BASE_SIDE].counts_samples);
	for (int i = 0; i < SHARE_CLASSES; i++)
		comparison->critical_values[i] =
			student_critical_value(count_degrees(comparison), ldexp(FALSE_ALARMS, -i));
	comparison->welch_degrees = welch_degrees(comparison);
	comparison->welch_critical_value =
		student_interpolated_value(comparison->welch_degrees, FALSE_ALARMS);
}

/* Weighted Bonferroni: each cost gets as much of the chance of a false alarm as it has share. */
static double critical_value(const struct comparison *comparison, const struct observed *observed)
{
	double shares = 0, sides = 0;

	for (size_t i = 0; i < SIDE_COUNT; i++) {
		shares += cost_share(observed[i].cost, comparison->sides[i].total);
		sides += comparison->sides[i].total.period > 0;
	}

	int halvings = shares > 0 ? -ilogb(shares / sides) : 0;

	return comparison->critical_values[CLAMP(halvings, 0, SHARE_CLASSES - 1)];
}

/* What one sample of this cost weighs on a side. */
static double period_of_a_sample(const struct comparison *comparison,
				 const struct observed *observed, size_t index)
{
	const struct side *side = &comparison->sides[index];
	struct cost like = observed[index].cost.samples ? observed[index].cost
			   : side->total.samples        ? side->total
							: observed[!index].cost;

	return side->counts_samples ? divide((double)like.period, (double)like.samples)
				    : side->noise.sample_period;
}

static struct estimate estimate(const struct comparison *comparison,
				const struct observed *observed, size_t index)
{
	double scale = divide(1, comparison->sides[index].divisor);

	return (struct estimate){
		.value = divide((double)observed[index].cost.period,
				comparison->sides[index].divisor),
		.variance = observed[index].variance * scale * scale,
		.sample = period_of_a_sample(comparison, observed, index) * scale,
	};
}

/* Counts are Poisson distributed, and shares are binomial. */
static double count_variance(enum measure by, double value, double sample)
{
	return value * sample * (by == MEASURE_SHARE ? 1 - value : 1);
}

/* A side with few samples or none is as uncertain as it would be had nothing changed. */
static double sampling_variance(enum measure by, struct estimate now, struct estimate base)
{
	double samples = base.sample + now.sample;
	double common = divide(now.value * base.sample + base.value * now.sample, samples);

	return fmax(count_variance(by, common, samples),
		    count_variance(by, now.value, now.sample) +
			    count_variance(by, base.value, base.sample));
}

/*
 * Pools the variances as Student's test does, but with each side weighted by what a cost of this
 * size usually varies there. The sides may then differ in noise, and so may the costs.
 */
static double pooled_variance(const struct comparison *comparison, const struct estimate *estimates)
{
	double common = (estimates[NEW_SIDE].value + estimates[BASE_SIDE].value) / 2;
	double usual_sum = 0, ratios = 0;

	for (size_t i = 0; i < SIDE_COUNT; i++) {
		const struct side *side = &comparison->sides[i];
		double usual = common * (estimates[i].sample +
					 common * side->noise.variation / side->run_count);

		usual_sum += usual;
		ratios += (side->run_count - 1) * divide(estimates[i].variance, usual);
	}
	return usual_sum * ratios / count_degrees(comparison);
}

static struct variances find_variances(const struct comparison *comparison,
				       const struct estimate *estimates)
{
	double sampling =
		sampling_variance(comparison->by, estimates[NEW_SIDE], estimates[BASE_SIDE]);
	double slices = comparison->has_enough_runs
				? pooled_variance(comparison, estimates)
				: estimates[NEW_SIDE].variance + estimates[BASE_SIDE].variance;

	return (struct variances){ sampling, fmax(sampling, slices) };
}

/*
 * Where whole runs are faster or slower, all costs vary as one, and a few runs say little about how
 * much. So the interval is never narrower than that of a single test with Welch's degrees.
 */
static double half_interval(struct variances variances, double critical, double welch_critical)
{
	return fmax(critical * sqrt(variances.measured),
		    welch_critical * sqrt(variances.measured - variances.sampling));
}

static double assumed_variance(const struct comparison *comparison, double value)
{
	double deviation =
		ASSUMED_VARIATION * value * (comparison->by == MEASURE_SHARE ? 1 - value : 1);

	return comparison->has_enough_runs ? 0 : deviation * deviation;
}

struct change change_test(const struct comparison *comparison,
			  const struct observed observed[SIDE_COUNT])
{
	struct estimate estimates[SIDE_COUNT];
	double whole = 0, assumed = 0;

	/* Changes are parts of the base's total, or where that is nothing, of the new one. */
	for (size_t i = 0; i < SIDE_COUNT; i++) {
		const struct side *side = &comparison->sides[i];

		estimates[i] = estimate(comparison, observed, i);
		assumed += assumed_variance(comparison, estimates[i].value);
		if (side->total.period)
			whole = divide((double)side->total.period, side->divisor);
	}

	struct variances variances = find_variances(comparison, estimates);

	variances.measured += assumed;

	double margin = half_interval(variances, critical_value(comparison, observed),
				      comparison->welch_critical_value);
	struct change change = {
		.base = estimates[BASE_SIDE].value,
		.now = estimates[NEW_SIDE].value,
		.amount = divide(estimates[NEW_SIDE].value - estimates[BASE_SIDE].value, whole),
		.margin = comparison->noise_is_known ? divide(margin, whole) : (double)INFINITY,
	};

	change.significant = fabs(change.amount) > change.margin;
	return change;
}

/* The largest factor by which the base could be raised, and still lie below the new side. */
double change_least_growth(const struct comparison *comparison,
			   const struct observed observed[SIDE_COUNT])
{
	struct estimate now = estimate(comparison, observed, NEW_SIDE),
			base = estimate(comparison, observed, BASE_SIDE);
	double one_sided = 2 * FALSE_ALARMS, low = 1, high = MOST_GROWTH;
	double critical = student_critical_value(count_degrees(comparison), one_sided),
	       welch_critical = student_interpolated_value(comparison->welch_degrees, one_sided);

	for (int i = 0; i < BISECTIONS; i++) {
		double factor = sqrt(low * high);
		struct estimate estimates[SIDE_COUNT] = {
			[NEW_SIDE] = now,
			[BASE_SIDE] = { .value = base.value * factor,
					.variance = base.variance * factor * factor,
					.sample = base.sample * factor },
		};
		double margin = half_interval(find_variances(comparison, estimates), critical,
					      welch_critical);

		*(now.value - estimates[BASE_SIDE].value > margin ? &low : &high) = factor;
	}
	return low - 1;
}

int change_compare(const struct change *a, const struct change *b)
{
	return a->significant != b->significant ? b->significant - a->significant
						: COMPARE(fabs(b->amount), fabs(a->amount));
}
