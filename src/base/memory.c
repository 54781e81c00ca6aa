#include "base/memory.h"

#include "base/parallel.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	HUGE_PAGE_SIZE = 2 << 20,
	LARGEST_IN_HEAP = 32 << 20, /* the most that glibc allows */
	FIRST_HEAP_SIZE = 96 << 20,
	THREAD_STACK_SIZE = 8 << 20,  /* the usual default; ulimit -s is ignored */
	SPACE_PER_THREAD = 512 << 20, /* mostly left free for the recording */
};

static atomic_bool prefers_small_pages;
static uintptr_t first_heap;

/* Includes the allocator's header, so that the mapping stays in one piece for mremap. */
static void *advise_huge(void *array, size_t bytes)
{
	if (bytes >= HUGE_PAGE_SIZE && !prefers_small_pages) {
		size_t lead = (uintptr_t)array % (size_t)getpagesize();

		madvise((char *)array - lead, lead + bytes, MADV_HUGEPAGE);
	}
	return array;
}

/* RLIM_INFINITY is above any other limit. */
static rlim_t address_space_limit(void)
{
	struct rlimit all, data;

	return getrlimit(RLIMIT_AS, &all) == 0 && getrlimit(RLIMIT_DATA, &data) == 0
		       ? MIN(all.rlim_cur, data.rlim_cur)
		       : RLIM_INFINITY;
}

unsigned memory_affordable_threads(unsigned wanted)
{
	return (unsigned)MIN(wanted, address_space_limit() / SPACE_PER_THREAD + 1);
}

/* An address space limit also counts untouched memory, and each malloc arena reserves 64 MiB. */
static void limit_reservations(void)
{
	pthread_attr_t attributes;

	mallopt(M_ARENA_MAX, 1);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
	pthread_setattr_default_np(&attributes);
	pthread_attr_destroy(&attributes);
}

void memory_prepare_heap(void)
{
	if (address_space_limit() != RLIM_INFINITY) {
		limit_reservations();
		return;
	}
	if (!mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP))
		return;
	mallopt(M_TRIM_THRESHOLD, 2 * FIRST_HEAP_SIZE);
	mallopt(M_TOP_PAD, FIRST_HEAP_SIZE);
	void *start = advise_huge(g_malloc(HUGE_PAGE_SIZE / 4), FIRST_HEAP_SIZE);

	first_heap = (uintptr_t)start - (uintptr_t)start % (size_t)getpagesize();
	g_free(start);
	mallopt(M_TOP_PAD, HUGE_PAGE_SIZE);
}

void memory_prefer_small_pages(void)
{
	prefers_small_pages = true;
	if (first_heap)
		madvise((void *)first_heap, FIRST_HEAP_SIZE, MADV_NOHUGEPAGE);
}

void memory_populate(void *start, size_t size)
{
	size_t lead = (uintptr_t)start % (size_t)getpagesize();

	madvise((char *)start - lead, lead + size, MADV_POPULATE_WRITE);
}

void *big_alloc(size_t count, size_t size)
{
	return advise_huge(g_malloc0_n(MAX(count, 1), size), count * size);
}

static void clear_bytes(void *array, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	memset((char *)array + begin, 0, end - begin);
}

void *big_alloc_parallel(size_t count, size_t size, unsigned jobs)
{
	void *array = big_realloc(NULL, count, size);

	parallel_ranges(jobs, count * size, HUGE_PAGE_SIZE, clear_bytes, array);
	return array;
}

void *big_realloc(void *array, size_t count, size_t size)
{
	return advise_huge(g_realloc_n(array, MAX(count, 1), size), count * size);
}
