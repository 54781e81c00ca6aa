#include "base/memory.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
	HUGE_PAGE_SIZE = 2 << 20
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

void *big_alloc(size_t count, size_t size)
{
	return advise_huge(g_malloc0_n(MAX(count, 1), size), count * size);
}

void *big_realloc(void *array, size_t count, size_t size)
{
	return advise_huge(g_realloc_n(array, MAX(count, 1), size), count * size);
}
