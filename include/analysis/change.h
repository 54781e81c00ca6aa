/* How a cost differs between a base and a new selection, and whether sampling could explain it. */
#pragma once

#include "profile/profile.h"

struct change {
	double share;     /* new share minus base share, from -1 to 1 */
	double period;    /* new period minus base period */
	bool significant; /* the shares differ by more than sampling noise */
};

struct change change_between(struct cost base, struct cost base_total, struct cost now,
			     struct cost now_total);
