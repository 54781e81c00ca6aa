/* Has the runtimes of a recording name their code, and afterwards removes what they wrote for us.
 */
#pragma once

#include "format/record.h"
#include "live/child.h"
#include "live/recorder.h"

/* It forks, so no other thread may run yet. */
struct runtimes *runtimes_new(const struct recorder_options *options);
void runtimes_free(struct runtimes *runtimes);

/* child_new, with the switches that the command can be given. */
MUST_CHECK struct child *runtimes_start_command(struct runtimes *runtimes,
						struct child_options options, GError **error);

/* Takes the recording's MMAP2 records, and ignores others. */
void runtimes_watch(struct runtimes *runtimes, const struct record_body *body);

/* Whether code that has already run got names since the last call. The last call asks for them. */
bool runtimes_have_new_names(struct runtimes *runtimes, bool is_last);

/* The enum run_flag that they give the run. */
uint32_t runtimes_run_flags(const struct runtimes *runtimes);

/* Removes the maps. Returns a line on what took effect, or NULL. The caller frees it. */
char *runtimes_finish(struct runtimes *runtimes);
