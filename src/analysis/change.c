#include "analysis/change.h"

#include <math.h>

/* Standard errors. A table tests many rows at once, so the usual two would flag some by chance. */
#define NOISE_LIMIT 3.0

/* The test for two proportions, with the numbers of samples as the sizes. */
struct change change_between(struct cost base, struct cost base_total, struct cost now,
			     struct cost now_total)
{
	double base_share = cost_share(base, base_total), now_share = cost_share(now, now_total);
	double base_size = (double)base_total.samples, now_size = (double)now_total.samples;
	struct change change = { now_share - base_share, (double)now.period - (double)base.period,
				 false };

	if (base_size > 0 && now_size > 0) {
		double pooled =
			(base_share * base_size + now_share * now_size) / (base_size + now_size);
		double variance = pooled * (1 - pooled) * (1 / base_size + 1 / now_size);

		/* That alone would make much of a single sample in a selection that is small. */
		variance = fmax(variance, base_share * (1 - base_share) / base_size +
						  now_share * (1 - now_share) / now_size);
		change.significant =
			variance > 0 && fabs(change.share) > NOISE_LIMIT * sqrt(variance);
	} else {
		/* Against nothing at all, a count's standard error is its root. */
		change.significant =
			(double)(base.samples + now.samples) > NOISE_LIMIT * NOISE_LIMIT;
	}
	return change;
}
