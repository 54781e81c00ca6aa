#include "live/kernel/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

int ring_open(struct ring *ring, int fd, size_t size, int cpu)
{
	size_t page = (size_t)getpagesize();
	uint8_t *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	int failure = errno;

	if (memory == MAP_FAILED) {
		close(fd);
		return failure;
	}
	*ring = (struct ring){
		.control = (void *)memory, .data = memory + page, .size = size, .fd = fd, .cpu = cpu
	};
	return 0;
}

void ring_close(struct ring *ring)
{
	munmap(ring->control, (size_t)getpagesize() + ring->size);
	close(ring->fd);
}

struct ring_reader ring_read(const struct ring *ring, uint8_t *scratch)
{
	return (struct ring_reader){
		.ring = ring,
		.tail = ring->control->data_tail,
		.head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE),
		.scratch = scratch,
	};
}

/* Stack copies lie far apart. The next is likely as large, with what counts at both its ends. */
static inline __attribute__((always_inline)) void prefetch_next(const struct ring *ring,
								size_t offset, size_t size)
{
	const size_t cache_line = 64, wanted = 1536;

	for (size_t at = 0; size > 2 * wanted && at < wanted; at += cache_line)
		__builtin_prefetch(ring->data + ((offset + size + at) & (ring->size - 1)));
	__builtin_prefetch(ring->data + ((offset + 2 * size - 1) & (ring->size - 1)));
}

/* Records are aligned to eight bytes, so a header never wraps. */
bool ring_peek(struct ring_reader *reader, struct record *record)
{
	const struct ring *ring = reader->ring;
	size_t offset = reader->tail & (ring->size - 1), to_end = ring->size - offset;
	uint64_t left = reader->head - reader->tail;
	struct perf_event_header header = { 0 };

	if (!left)
		return false;
	memcpy(&header, ring->data + offset, MIN(sizeof header, to_end));
	if (header.size < sizeof header || header.size % sizeof header ||
	    header.size > MIN(left, ring->size)) {
		ring_drop(reader, left);
		return false;
	}
	if (left > header.size)
		prefetch_next(ring, offset, header.size);
	*record = (struct record){ .bytes = ring->data + offset,
				   .size = header.size,
				   .type = header.type,
				   .misc = header.misc };
	if (header.size > to_end) {
		memcpy(mempcpy(reader->scratch, record->bytes, to_end), ring->data,
		       header.size - to_end);
		record->bytes = reader->scratch;
	}
	return true;
}

void ring_drop(struct ring_reader *reader, size_t size)
{
	reader->tail += size;
	__atomic_store_n(&reader->ring->control->data_tail, reader->tail, __ATOMIC_RELEASE);
}
