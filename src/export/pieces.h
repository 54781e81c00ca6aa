/*
 * Long output is made in pieces on several threads and written in the order of the pieces, so the
 * result does not depend on how many threads there are.
 */
#pragma once

#include "export/formats.h"

/* Appends piece number `index` to `piece`, which is in memory and starts empty. */
typedef void piece_fn(void *context, size_t index, unsigned worker, struct output *piece);

/* Workers are numbered below this. */
static inline unsigned pieces_worker_count(const struct export_request *request)
{
	return request->view->profile->options.jobs;
}

static inline size_t pieces_count(size_t items, size_t items_per_piece)
{
	return (items + items_per_piece - 1) / items_per_piece;
}

/* Shows progress, and fails if it is cancelled. Stops early once the output has failed. */
MUST_CHECK bool pieces_write(const struct export_request *request, struct output *output,
			     size_t count, piece_fn *make, void *context, GError **error);
