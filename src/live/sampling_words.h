/* The part of perf record's flags that perfdive's own samplers follow. */
#pragma once

#include "format/attr.h"
#include "live/recorder.h"

enum {
	LARGEST_COPY = 65528 /* of a stack, that perf events take */
};

struct sampling_words {
	GPtrArray *events; /* names, as given */
	uint64_t period;   /* of -c; or 0 */
	bool copies_stacks;
	uint32_t copy_size; /* 0: ours to choose */
};

/* Returns the first word that it does not know, or NULL. Call sampling_words_fini in either case.
 */
const char *sampling_words_init(struct sampling_words *words,
				const struct recorder_options *options);
void sampling_words_fini(struct sampling_words *words);

/* Sets the type, the config and what :u or :k exclude. False if it is no software event. */
bool software_event_parse(const char *name, struct attr *attr);
