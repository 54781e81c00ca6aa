/*
 * Reads the memory of a process whose thread stands still. A stack's objects lie close together,
 * so it keeps whole blocks until the next stack. Like a cursor's, its failure is sticky.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	MEMORY_BLOCK_SIZE = 1024,
	MEMORY_BLOCK_COUNT = 127,
};

struct target_memory {
	int file; /* its /proc/PID/mem */
	bool failed;
	uint64_t block_ends[MEMORY_BLOCK_COUNT]; /* 0 for none */
	uint8_t blocks[MEMORY_BLOCK_COUNT][MEMORY_BLOCK_SIZE];
};

/* Forgets the blocks and the failure. */
void target_memory_begin(struct target_memory *memory, int file);

/* After a failure these give zeros. */
void target_read(struct target_memory *memory, uint64_t address, void *to, size_t size);
uint64_t target_u64(struct target_memory *memory, uint64_t address);
uint32_t target_u32(struct target_memory *memory, uint64_t address);
uint8_t target_u8(struct target_memory *memory, uint64_t address);
