/* The events that --span and --weight ask for. Each is made once, and then stays in the profile. */
#pragma once

#include "analysis/selection.h"
#include "profile/profile.h"

/* Replaces `*event` if the selection has such a filter. */
MUST_CHECK bool custom_event_require(struct profile *profile, const struct selection *selection,
				     uint32_t *event, GError **error);

/* The same for a constant profile; NO_ID if it is yet to be made. */
uint32_t custom_event_find(const struct profile *profile, const struct selection *selection,
			   uint32_t event);
