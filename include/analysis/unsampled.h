/* The rows of base/placeholders.h, which stand for what a recorder could not sample. */
#pragma once

#include "analysis/view.h"

/* The part of the view's cost that lies at one of the unknown object's named offsets. */
double view_placeholder_share(const struct view *view, uint64_t offset);

/* Leaves [not sampled] out of a comparison unless all files of both sides can have it. */
void selection_match_unsampled(struct selection *selection, const struct profile *own,
			       const struct profile *other);
