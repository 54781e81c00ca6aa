/* The memory of a CPython 3.12 with one thread, as a file whose offsets are its addresses. */
#pragma once

#include "format/cursor.h"

/* Of the thread's frames: inner() on line 22, called by outer() on line 11, both in shop.py. */
enum {
	FAKE_VERSION = 0x3f0,
	FAKE_CFRAME = 0x700,
	FAKE_OUTER_CFRAME = 0x710,
	FAKE_INNER_FRAME = 0x800,
	FAKE_OUTER_FRAME = 0x880,
	FAKE_INNER_CODE = 0x900,
	FAKE_SP = 0xe00,

	FAKE_PREVIOUS = 8, /* in both kinds of frame */
};

void fake_python_seed(GString *out);
void fake_python_put(GString *memory, size_t address, uint64_t word);

/* Its stack in words, as "inner:22 outer:11 ^256", with heights; NULL for an unknown version. The
 * caller frees it. */
char *fake_python_stack(struct bytes memory);

/* The same for each of a process's stops, at which its memory is `stopped`, and then `resumed`. */
GPtrArray *fake_python_stops(const GString *const *stopped, const GString *const *resumed,
			     size_t count);

size_t fake_python_run(const char *directory, struct bytes input);
