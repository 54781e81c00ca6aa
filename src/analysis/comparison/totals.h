/* The changes of the wholes: the selection's cost, and the time that the runs took. */
#pragma once

#include "analysis/comparison.h"

/* In the comparison's current measure. */
struct total_change totals_compare(const struct comparison *comparison);

/* False if a side does not know its elapsed time, or if both sides are the same runs. */
bool totals_compare_elapsed(const struct comparison *comparison, struct total_change *change);
