/* What the batch commands start from: the recording, its view, and those to compare them with. */
#pragma once

#include "analysis/query.h"
#include "analysis/view.h"
#include "cli/cli.h"

struct inputs {
	struct profile *profile, *base_profile;
	struct query_engine *engine;
	struct answer answer;
};

/*
 * Makes perf.data the default input, and fails with advice if it is missing. Also checks the paths
 * in options.
 */
MUST_CHECK bool inputs_check(struct invocation *invocation, GError **error);

/* Loads only the profiles. Call inputs_fini also after a failure. */
MUST_CHECK bool inputs_load(struct inputs *inputs, struct invocation *invocation, GError **error);

/* Loads the profiles and runs the query. */
MUST_CHECK bool inputs_open(struct inputs *inputs, struct invocation *invocation, GError **error);

/* Frees nothing, except under a sanitizer: the exit that follows is much quicker at it. */
void inputs_fini(struct inputs *inputs);

/* One line on standard error. */
void notice(const char *format, ...) G_GNUC_PRINTF(1, 2);
void notice_all(const GPtrArray *lines);

/* For commands that show records: only what was cut off or unreadable. */
void inputs_notice_damage(const struct inputs *inputs);

/* For commands that show costs: every warning about their accuracy. */
void inputs_notice_warnings(const struct inputs *inputs);
