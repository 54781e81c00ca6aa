#include "format/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	GROWTH = 6 << 20, /* more than a batch of a compressed file */
	SMALL_PIECE = 1 << 20,
	MOST_IN_HEAP = 16 << 20, /* of the pieces that are kept, and the bytes after them */
	SHARE_OF_MEMORY = 4,     /* two spools can be alive, and the profile needs the rest */
};

static uint64_t read_limit(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autofree char *text = NULL;
	uint64_t limit =
		g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoull(text, NULL, 10) : 0;

	return limit ? limit : UINT64_MAX;
}

/* The lowest limit on our control group and those above it, in either version of them. */
static uint64_t cgroup_limit(void)
{
	uint64_t limit = read_limit("/sys/fs/cgroup/memory", "memory.limit_in_bytes");
	g_autofree char *groups = NULL;
	char *ours = g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL)
			     ? strstr(groups, "0::/")
			     : NULL;

	for (char *end = ours ? strchr(ours, '\n') : NULL; end; end = strrchr(ours, '/')) {
		*end = '\0';

		g_autofree char *directory = g_strconcat("/sys/fs/cgroup", ours + 3, NULL);
		uint64_t here = read_limit(directory, "memory.max");

		limit = MIN(limit, here);
	}
	return limit;
}

static size_t memory_budget(void)
{
	static const int resources[] = { RLIMIT_DATA, RLIMIT_AS };
	uint64_t installed = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
	uint64_t allowed = cgroup_limit();
	struct rlimit limit;

	allowed = MIN(allowed, MIN(installed, SIZE_MAX));
	for (size_t i = 0; i < G_N_ELEMENTS(resources); i++)
		if (getrlimit(resources[i], &limit) == 0)
			allowed = MIN(allowed, limit.rlim_cur);
	return (size_t)(allowed / SHARE_OF_MEMORY / GROWTH * GROWTH);
}

/* The heap reuses the memory of pieces that were dropped, so the kernel need not clear new pages.
 */
static bool grow_in_heap(struct spool *spool, size_t capacity)
{
	if (spool->mapped || spool->spent + capacity > MOST_IN_HEAP)
		return false;
	spool->data = g_realloc(spool->data, capacity);
	return true;
}

static void release_memory(struct spool *spool)
{
	if (spool->mapped)
		munmap(spool->data, spool->mapped);
	else
		g_free(spool->data);
}

/* Addresses for the whole budget are set aside at once, so that huge pages never have to move. */
static bool grow_in_memory(struct spool *spool, size_t capacity)
{
	if (spool->mapped)
		return capacity <= spool->mapped &&
		       mprotect(spool->data, capacity, PROT_READ | PROT_WRITE) == 0;

	size_t allowed = memory_budget();
	struct spool grown = { .mapped = (allowed - MIN(allowed, spool->spent)) / GROWTH * GROWTH };

	grown.data = mmap(NULL, grown.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (grown.data == MAP_FAILED)
		return false;
	madvise(grown.data, grown.mapped, MADV_HUGEPAGE);
	if (!grow_in_memory(&grown, capacity)) {
		release_memory(&grown);
		return false;
	}
	if (spool->size)
		memcpy(grown.data, spool->data, spool->size);
	release_memory(spool);
	spool->data = grown.data;
	spool->mapped = grown.mapped;
	return true;
}

/* Not /tmp by default, which often is memory itself. */
static const char *temporary_directory(void)
{
	const char *directory = g_getenv("TMPDIR");

	return directory && *directory ? directory : "/var/tmp";
}

static int open_unlinked(void)
{
	g_autofree char *name = g_build_filename(temporary_directory(), "perfdive.XXXXXX", NULL);
	int fd = g_mkstemp_full(name, O_RDWR | O_CLOEXEC, 0600);

	if (fd >= 0)
		unlink(name);
	return fd;
}

/* Allocating the blocks first turns a full disk into an error instead of a signal. */
static void *map_blocks(int fd, size_t size)
{
	errno = posix_fallocate(fd, 0, (off_t)size);
	return errno ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

static bool grow_in_file(struct spool *spool, size_t capacity, GError **error)
{
	int fd = spool->in_file ? spool->fd : open_unlinked();
	void *data = fd < 0 ? MAP_FAILED : map_blocks(fd, capacity);

	if (data == MAP_FAILED) {
		error_set(error, ERROR_IO, "no room for a temporary file in %s (see TMPDIR): %s",
			  temporary_directory(), g_strerror(errno));
		if (fd >= 0 && !spool->in_file)
			close(fd);
		return false;
	}
	if (!spool->in_file && spool->size)
		memcpy(data, spool->data, spool->size);
	release_memory(spool);
	*spool = (struct spool){
		data,    spool->size, .mapped = capacity, .spent = spool->spent, .in_file = true,
		.fd = fd
	};
	return true;
}

bool spool_reserve(struct spool *spool, size_t size, GError **error)
{
	if (size <= spool->capacity - spool->size)
		return true;

	size_t capacity = (spool->size + spool->size / 8 + size + GROWTH) / GROWTH * GROWTH;

	if (!grow_in_heap(spool, capacity) &&
	    (spool->in_file || !grow_in_memory(spool, capacity)) &&
	    !grow_in_file(spool, capacity, error))
		return false;
	spool->capacity = capacity;
	return true;
}

bool spool_append(struct spool *spool, struct bytes bytes, GError **error)
{
	if (!bytes.size)
		return true;
	if (!spool_reserve(spool, bytes.size, error))
		return false;
	memcpy(spool->data + spool->size, bytes.data, bytes.size);
	spool->size += bytes.size;
	return true;
}

void spool_fini(struct spool *spool)
{
	release_memory(spool);
	if (spool->in_file && spool->fd >= 0)
		close(spool->fd);
	*spool = (struct spool){ 0 };
}

static void free_taken(void *spool)
{
	spool_fini(spool);
	g_free(spool);
}

GBytes *spool_take(struct spool *spool)
{
	if (spool->mapped > spool->capacity) {
		munmap(spool->data + spool->capacity, spool->mapped - spool->capacity);
		spool->mapped = spool->capacity;
	}

	if (spool->in_file)
		close(spool->fd);
	spool->fd = -1;

	struct spool *taken = g_memdup2(spool, sizeof *spool);

	*spool = (struct spool){ 0 };
	return g_bytes_new_with_free_func(taken->data, taken->size, free_taken, taken);
}

GBytes *spool_detach(struct spool *spool, size_t size, GError **error)
{
	size_t rest = spool->size - size, spent = spool->spent + size;

	if (size <= SMALL_PIECE) {
		GBytes *copy = g_bytes_new(spool->data, size);

		if (rest)
			memmove(spool->data, spool->data + size, rest);
		spool->size = rest;
		spool->spent = spent;
		return copy;
	}

	g_autoptr(GBytes) all = spool_take(spool);
	const uint8_t *data = g_bytes_get_data(all, NULL);

	spool->spent = spent;
	return spool_append(spool, (struct bytes){ data + size, rest }, error)
		       ? g_bytes_new_from_bytes(all, 0, size)
		       : NULL;
}
