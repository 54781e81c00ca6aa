/*
 * Memory for many small things that end together. They lie in the order in which they were made,
 * and freeing them reads none. Zeroed, it is empty. Not thread-safe.
 */
#pragma once

#include <glib.h>

struct arena {
	GSList *blocks;
	char *next;
	size_t left, block_size;
	char padding[64]; /* those of two threads then share no cache line */
};

/* Not zeroed. It is aligned for pointers and 64-bit numbers. */
void *arena_alloc(struct arena *arena, size_t size);

/* NULL for NULL. */
const char *arena_keep_text(struct arena *arena, const char *text);
void arena_fini(struct arena *arena);
