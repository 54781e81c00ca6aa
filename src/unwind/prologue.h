/*
 * Unwind rules for code that has none, worked out from its instructions: they are followed from the
 * function's start, along its branches, to the place in question. The result is a good guess, which
 * the caller must check.
 */
#pragma once

#include "unwind/row.h"

/*
 * Fills a zeroed row for the instruction that holds byte `offset` of a function's code. False if
 * no path leads there, or the frame's size cannot be told.
 */
bool row_from_prologue(struct cfi_row *row, const struct machine *machine, struct bytes function,
		       size_t offset);

/* How far the frame pointer lies above sp. */
struct fp_height {
	int32_t bytes;
	bool known;
	bool exact; /* on the path that was followed; otherwise it is a lower bound */
};

/* At the instruction that holds byte `offset`. Zeroed if it cannot be told. */
struct fp_height prologue_fp_height(const struct machine *machine, struct bytes function,
				    size_t offset);

/* Whether a function points the frame pointer into its own frame, within its first bytes. */
bool prologue_sets_fp(const struct machine *machine, struct bytes function, size_t within);
