/* diff --fail-above. */
#pragma once

#include "analysis/comparison.h"

/*
 * Fails with ERROR_GROWTH if the total surely grew by more than the fraction `allowed`. If the user
 * chose no event or filter (`of_everything`), the same goes for the elapsed time of commands.
 */
MUST_CHECK bool fail_above_check(const struct comparison *comparison, double allowed,
				 bool of_everything, GError **error);
