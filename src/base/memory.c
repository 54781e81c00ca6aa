#include "base/memory.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	HUGE_PAGE_SIZE = 2 << 20,
	LARGEST_IN_HEAP = 32 << 20, /* the most that glibc allows */
	FIRST_HEAP_SIZE = 96 << 20,
};

/* Advising whole pages, the allocator's header included, keeps the mapping in one piece for mremap.
 */
static void *advise_huge(void *array, size_t bytes)
{
	if (bytes >= HUGE_PAGE_SIZE) {
		size_t lead = (uintptr_t)array % (size_t)getpagesize();

		madvise((char *)array - lead, lead + bytes, MADV_HUGEPAGE);
	}
	return array;
}

static bool is_unlimited(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

void memory_prepare_heap(void)
{
	/* Under a limit, even memory that is never touched is precious. */
	if (!is_unlimited(RLIMIT_DATA) || !is_unlimited(RLIMIT_AS) ||
	    !mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP))
		return;
	/* A thread's own arena would have small pages, so a few threads do better sharing one. */
	mallopt(M_ARENA_MAX, (int)g_get_num_processors() / 4 + 1);
	mallopt(M_TRIM_THRESHOLD, 2 * FIRST_HEAP_SIZE);
	mallopt(M_TOP_PAD, FIRST_HEAP_SIZE);
	g_free(advise_huge(g_malloc(HUGE_PAGE_SIZE / 4), FIRST_HEAP_SIZE));
	mallopt(M_TOP_PAD, HUGE_PAGE_SIZE);
}

void *big_alloc(size_t count, size_t size)
{
	return advise_huge(g_malloc0_n(MAX(count, 1), size), count * size);
}

void *big_realloc(void *array, size_t count, size_t size)
{
	return advise_huge(g_realloc_n(array, MAX(count, 1), size), count * size);
}
