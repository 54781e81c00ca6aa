/* Comparisons and changes as text. */
#include "analysis/comparison.h"

#include <math.h>

static const char *words_for(const struct comparison *comparison, enum measure by)
{
	static const char *const words[][2] = {
		[MEASURE_COST] = { "cost per run", "cost per unit" },
		[MEASURE_RATE] = { "cost per second", "cost per second and unit" },
		[MEASURE_SHARE] = { "share", "share" },
	};

	return words[by][comparison->choice.units[NEW_SIDE] > 0];
}

const char *comparison_measure_words(const struct comparison *comparison)
{
	return words_for(comparison, comparison->by);
}

static char *describe(struct short_text base, struct short_text now, struct change change,
		      int decimals)
{
	struct short_text margin = isfinite(change.margin)
					   ? text_printf(" ±%.*f%%", decimals, 100 * change.margin)
					   : (struct short_text){ "" };

	return g_strdup_printf("%s → %s, %+.*f%%%s", base.text, now.text, decimals,
			       100 * change.amount, margin.text);
}

static char *describe_cost(const struct comparison *comparison, enum measure by,
			   struct change change, int decimals)
{
	return describe(measure_text(by, comparison->sides[BASE_SIDE].view, change.base),
			measure_text(by, comparison->sides[NEW_SIDE].view, change.now), change,
			decimals);
}

static struct short_text plain_total(const struct side *side)
{
	return measure_text(MEASURE_COST, side->view, (double)side->view->total.period);
}

char *comparison_totals(const struct comparison *comparison)
{
	if (!comparison->overall_by)
		return g_strdup_printf("by share; in all %s → %s",
				       plain_total(&comparison->sides[BASE_SIDE]).text,
				       plain_total(&comparison->sides[NEW_SIDE]).text);

	g_autofree char *change =
		describe_cost(comparison, MEASURE_COST, comparison->overall.change, 1);

	return g_strconcat(comparison->by == MEASURE_SHARE ? "by share; " : "",
			   words_for(comparison, comparison->overall_by) + strlen("cost "), " ",
			   change, NULL);
}

char *comparison_elapsed(const struct comparison *comparison)
{
	struct change change = comparison->elapsed.change;

	if (!comparison->has_elapsed)
		return NULL;

	g_autofree char *figures = describe(amount_text(UNIT_NANOSECONDS, change.base),
					    amount_text(UNIT_NANOSECONDS, change.now), change, 1);

	return g_strconcat(comparison->choice.units[NEW_SIDE] > 0 ? "elapsed per unit "
								  : "elapsed ",
			   figures, NULL);
}

const char *change_remark(struct change change)
{
	return change.significant        ? ""
	       : isfinite(change.margin) ? ", within noise"
					 : ", noise unknown";
}

static char *describe_noise(const struct comparison *comparison)
{
	const struct side *now = &comparison->sides[NEW_SIDE],
			  *base = &comparison->sides[BASE_SIDE];

	if (comparison->has_enough_runs)
		return g_strdup_printf("Noise is the variation between runs: %u base, %u new.",
				       base->run_count, now->run_count);
	if (!comparison->noise_is_known)
		return g_strdup(
			"Noise is unknown, so nothing is flagged: the input has weights, not "
			"counts of samples. Give two or more runs a side.");
	return g_strdup_printf("With one run, noise is estimated from %s.",
			       now->slice_count && base->slice_count ? "its stretches"
								     : "sample counts");
}

/* A pprof profile does not say whether it covers a whole run. */
char *comparison_basis(const struct comparison *comparison)
{
	g_autofree char *noise = describe_noise(comparison);
	bool may_be_windows = comparison->by == MEASURE_COST && !comparison->choice.by &&
			      !comparison->of_commands && comparison->has_elapsed &&
			      comparison->elapsed.change.significant;

	return g_strconcat(
		noise,
		may_be_windows ? " If the files are windows of a service, give --by rate." : "",
		NULL);
}

char *change_describe(const struct comparison *comparison, struct change change)
{
	g_autofree char *figures = describe_cost(comparison, comparison->by, change, 2);

	return g_strconcat(figures, change_remark(change), NULL);
}
