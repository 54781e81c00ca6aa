/* Exports into memory, and a recording of a real program for those that need names and lines. */
#pragma once

#include "export/formats.h"
#include "support/letters.h"

/* `words` select as on the command line. Without an array for notices, there must be none. */
GString *exported(const char *format, struct profile *profile, const char *words,
		  struct export_request request);

/* Loads a perf.data or a quipper message, which must be undamaged. */
struct profile *load_exported(const GString *file);

/* A file of any format; NULL if it is refused. */
struct profile *try_load_bytes(const char *bytes, size_t size, GError **error);
void assert_load_refused(const char *bytes, size_t size, const char *cause);

/* `exported` and then `load_exported`, for an extract. */
struct profile *extracted(struct profile *profile, const char *words,
			  struct export_request request);

#define assert_exported(format, profile, words, expected) \
	do { \
		g_autoptr(GString) text = \
			exported(format, profile, words, (struct export_request){ 0 }); \
		assert_string_equal(text->str, expected); \
	} while (0)

/*
 * Builds `program` in the sandbox, and loads one sample of it, of period 9, with registers and a
 * stack copy. It lies on line 2 of program.c, in `inner`, which line 3 inlines into `outer`.
 */
struct profile *inlining_profile(void);

/* Makes an event record the frame pointer, stack pointer and pc of x86-64, and a stack copy. */
void copy_stacks(struct builder *builder);
struct sample stack_copy_sample(const struct builder *builder, uint32_t pid, struct words registers,
				struct words stack);
