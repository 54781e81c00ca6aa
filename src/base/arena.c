#include "base/arena.h"

#include "base/memory.h"

#include <string.h>

enum {
	SMALLEST_BLOCK = 4 << 10,
	LARGEST_BLOCK = 4 << 20,
	ALIGNMENT = sizeof(uint64_t),
};

void *arena_alloc(struct arena *arena, size_t size)
{
	size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	if (size > arena->left) {
		arena->block_size = CLAMP(2 * arena->block_size, SMALLEST_BLOCK, LARGEST_BLOCK);
		arena->left = MAX(arena->block_size, size);
		arena->next = big_realloc(NULL, arena->left, 1);
		arena->blocks = g_slist_prepend(arena->blocks, arena->next);
	}
	arena->left -= size;
	arena->next += size;
	return arena->next - size;
}

const char *arena_keep_text(struct arena *arena, const char *text)
{
	size_t size = text ? strlen(text) + 1 : 0;

	return text ? memcpy(arena_alloc(arena, size), text, size) : NULL;
}

void arena_fini(struct arena *arena)
{
	g_slist_free_full(arena->blocks, g_free);
}
