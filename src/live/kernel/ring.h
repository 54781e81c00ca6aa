/* One ring buffer into which the kernel writes records. */
#pragma once

#include "format/record.h"

struct ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size; /* a power of two */
	int fd;      /* of the event that owns it */
	int cpu;     /* -1 for one thread's */
};

/* 0, or the errno. It takes the descriptor over in either case. */
int ring_open(struct ring *ring, int fd, size_t size, int cpu);
void ring_close(struct ring *ring);

/* The records that a ring had when the reading began. */
struct ring_reader {
	const struct ring *ring;
	uint64_t tail, head;
	uint8_t *scratch; /* UINT16_MAX bytes, for a record that wraps around */
};

struct ring_reader ring_read(const struct ring *ring, uint8_t *scratch);

/* The oldest record, valid until ring_drop. After one that is malformed, none is left. */
bool ring_peek(struct ring_reader *reader, struct record *record);

/* Gives its room back to the kernel. */
void ring_drop(struct ring_reader *reader, size_t size);
