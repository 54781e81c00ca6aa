/*
 * Each parser of ours as a function of any bytes, taken through to a report. libFuzzer drives them
 * in tests/fuzz, and a test replays the seeds and all that it ever found.
 */
#pragma once

#include "format/cursor.h"

struct fuzz_target {
	const char *name;

	/* `directory` is the target's to write in. Returns how many functions got a name. */
	size_t (*run)(const char *directory, struct bytes input);

	/* Appends an input that gives some function a name. */
	void (*seed)(GString *out);
};

/* NULL past the last, or for an unknown name. */
const struct fuzz_target *fuzz_target_at(size_t index);
const struct fuzz_target *fuzz_target_find(const char *name);
