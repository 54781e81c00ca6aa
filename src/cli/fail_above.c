#include "cli/fail_above.h"

#include "cli/inputs.h"

/* So that rounding does not fail a growth of exactly the limit. */
#define TOLERANCE 1e-9

/* Takes `figures` over. */
static bool check_total(const char *what, struct total_change total, char *figures, double allowed,
			GError **error)
{
	g_autofree char *text = figures;

	if (total.least_growth > allowed + TOLERANCE)
		return error_set(error, ERROR_GROWTH,
				 "%s grew by more than %g%%, at least by %.1f%%: %s", what,
				 100 * allowed, 100 * total.least_growth, text);
	if (total.change.now > total.change.base * (1 + allowed + TOLERANCE))
		notice("%s is more than %g%% higher, but within noise of that limit; record more "
		       "runs: %s",
		       what, 100 * allowed, text);
	return true;
}

bool fail_above_check(const struct comparison *comparison, double allowed, bool of_everything,
		      GError **error)
{
	if (!comparison->overall_by)
		return error_set(
			error, ERROR_USAGE,
			"--fail-above needs comparable totals; give --by cost or --by rate");
	if (!comparison->noise_is_known)
		notice("the noise is unknown, so --fail-above judges the totals as they are");
	if (!check_total("the cost", comparison->overall, comparison_totals(comparison), allowed,
			 error))
		return false;
	return !of_everything || !comparison->of_commands || !comparison->has_elapsed ||
	       check_total("the elapsed time", comparison->elapsed, comparison_elapsed(comparison),
			   allowed, error);
}
