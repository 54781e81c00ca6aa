#include "live/python/memory.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

void target_memory_begin(struct target_memory *memory, int file)
{
	memory->file = file;
	memory->failed = false;
	memset(memory->block_ends, 0, sizeof memory->block_ends);
}

/* NULL if it cannot be read. */
static const uint8_t *find_block(struct target_memory *memory, uint64_t start)
{
	size_t slot = start / MEMORY_BLOCK_SIZE % MEMORY_BLOCK_COUNT;

	if (memory->failed || start > INT64_MAX - MEMORY_BLOCK_SIZE)
		return NULL;
	if (memory->block_ends[slot] == start + MEMORY_BLOCK_SIZE)
		return memory->blocks[slot];

	bool was_read = pread(memory->file, memory->blocks[slot], MEMORY_BLOCK_SIZE,
			      (off_t)start) == MEMORY_BLOCK_SIZE;

	memory->block_ends[slot] = was_read ? start + MEMORY_BLOCK_SIZE : 0;
	return was_read ? memory->blocks[slot] : NULL;
}

void target_read(struct target_memory *memory, uint64_t address, void *to, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		size_t within = (address + done) % MEMORY_BLOCK_SIZE;
		const uint8_t *block = find_block(memory, address + done - within);

		if (!block) {
			memory->failed = true;
			memset(to, 0, size);
			return;
		}
		part = MIN(size - done, MEMORY_BLOCK_SIZE - within);
		memcpy((uint8_t *)to + done, block + within, part);
	}
}

uint64_t target_u64(struct target_memory *memory, uint64_t address)
{
	uint64_t value;

	target_read(memory, address, &value, sizeof value);
	return value;
}

uint32_t target_u32(struct target_memory *memory, uint64_t address)
{
	uint32_t value;

	target_read(memory, address, &value, sizeof value);
	return value;
}

uint8_t target_u8(struct target_memory *memory, uint64_t address)
{
	uint8_t value;

	target_read(memory, address, &value, sizeof value);
	return value;
}
