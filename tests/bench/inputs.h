/*
 * What the benchmark runs on: recordings of real programs, and generated shapes that break naive
 * designs. They are made in the current directory and kept there for the next run.
 */
#pragma once

#include "support/builder.h"

struct shape_maker;

struct input {
	const char *name;
	const char *symbol;  /* one to annotate; NULL if none is known */
	const char *program; /* of a recording: what must be installed, besides perf */

	/* The rest is for shapes. */
	void (*generate)(struct shape_maker *maker, uint32_t size);
	const char *unit;
	uint32_t size; /* at scale 1 */
	bool compressed;
	bool transient; /* it comes with a file outside the directory, so it is not kept */
};

/* NULL past the last. */
const struct input *recording_at(size_t index);
const struct input *shape_at(size_t index);

struct supplier {
	char *script; /* the path of prepare.sh */
	double scale;
};

/* Has the script make a file, and says whether it is there. */
bool supplier_prepare(const struct supplier *supplier, const char *file);

/* Both give a path that the caller frees, or NULL if this machine cannot make the input. */
char *recording_make(const struct supplier *supplier, const struct input *input);
char *shape_make(const struct supplier *supplier, const struct input *input, uint32_t size);

/* Removes what a transient shape has left. */
void shape_discard(const struct input *input, const char *path, uint32_t size);
