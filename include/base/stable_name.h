/*
 * Profilers of interpreted and JIT code put more than the function into its name: a file and a
 * line, an address, or an ID. These can differ between two runs of the same program.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Offsets into a name. Each part ends before its `end`, and may be empty. */
struct name_place {
	size_t start, end; /* of the path and the line, with the punctuation around them */
	size_t path_start, path_end;
	size_t line_start, line_end; /* ":12" or ":12:3" */
};

/*
 * Knows CPython's "py::f:/a/b.py", py-spy's "f (a/b.py:12)", Austin's "/a/b.py:f:12", Node's
 * "JS:*f /a/b.js:12:3" and rbspy's "f - /a/b.rb:12".
 */
bool name_find_place(const char *name, struct name_place *place);

enum {
	WHOLE_PATH = 0,
	MOST_PATH_PARTS = 8, /* that are tried before the whole path */
};

/* Where the last parts of the path start. */
size_t name_find_path_parts(const char *name, const struct name_place *place, unsigned parts);

/* Only its line tells such a function from the others of its file, so it keeps that. */
bool name_is_anonymous(const char *name, const struct name_place *place);

/*
 * The name without a line, an address or an ID, and with only the last `path_parts` of its path.
 * NULL for a name of none of these kinds. The caller frees it.
 */
char *name_stable(const char *name, unsigned path_parts);

/* Whether name_stable gives `stable`, for some number of parts. */
bool name_has_stable(const char *name, const char *stable);
