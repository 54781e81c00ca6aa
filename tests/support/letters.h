/*
 * Profiles that need no binaries: each letter is a missing file of its own, and so one function.
 * A stack is written root first, as in "abc", and K is the kernel.
 */
#pragma once

#include "analysis/view.h"
#include "support/builder.h"
#include "support/test.h"

#define LETTER_KERNEL 0xffffffff81000000

static inline uint64_t letter_address(char letter)
{
	return (letter == 'K' ? LETTER_KERNEL : (uint64_t)(letter - 'a' + 1) << 16) + 0x10;
}

/* Starts a process that has a to z mapped. */
void letters_exec(struct builder *builder, uint64_t time_ns, uint32_t pid, const char *name);
void letters_map_kernel(struct builder *builder);
void letters_sample(struct builder *builder, uint64_t time_ns, uint32_t pid, uint32_t tid,
		    uint64_t period, const char *stack);

struct profile *letters_load(struct builder *builder, unsigned jobs);

/* `words` as for selection_add_words; the view must be valid. */
struct view *letters_view(struct profile *profile, const char *words);

/* The folded stacks, sorted and on one line: "sh:ab=3 sh:ac=1". The caller frees them. */
char *letters_folded(struct profile *profile, const char *words);

#define assert_folded(profile, words, expected) \
	do { \
		g_autofree char *folded = letters_folded(profile, words); \
		assert_string_equal(folded, expected); \
	} while (0)
