/*
 * The rows of some events are made only for a selection that uses them. That changes the profile,
 * so it is a step of its own, before any view or query engine exists.
 */
#pragma once

#include "analysis/selection.h"
#include "profile/profile.h"

/* False also where making them would fail. */
bool profile_has_needed_events(const struct profile *profile, const struct selection *selection);
MUST_CHECK bool profile_add_needed_events(struct profile *profile,
					  const struct selection *selection, GError **error);
