/* The two small profiles that give a thread dump its stacks. */
#pragma once

#include "live/observer/look.h"
#include "live/recorder.h"

/* Has a row of off-cpu for each look (struct look) that found its thread asleep. */
MUST_CHECK struct profile *profile_of_sleepers(const GArray *pids, const GArray *looks,
					       const GString *functions,
					       const struct load_options *load, GError **error);

/* A short recording. Its parts are freed in the right order. */
struct short_recording {
	struct recorder *recorder;
	struct live *live;
	struct profile *profile;
};

/* Records these processes ("7,8") just long enough for so many threads to get a sample. */
MUST_CHECK bool short_recording_take(struct short_recording *recording, const char *pids,
				     unsigned running_count, const struct load_options *load,
				     GError **error);
void short_recording_fini(struct short_recording *recording);
