/* Two profiles compared by function, as diff does it. Failures abort the test. */
#pragma once

#include "analysis/query.h"
#include "support/workshop.h"

struct compared {
	struct profile *now, *base;
	struct query_engine *engine;
	struct answer answer;
	const struct table *table;
};

/* Takes the profiles over. `words` may hold `by` and `per`; `base` or `baseline` may be NULL. */
struct compared compared_of(struct profile *base, struct profile *now, const char *words,
			    const char *baseline);
void compared_fini(struct compared *compared);

const struct row_change *compared_row(const struct compared *compared, const char *name);
size_t count_flagged(const struct compared *compared);

/* Folded stacks, a run for each text. */
struct profile *load_runs(const struct workshop *workshop, const char *const *texts);
