/*
 * Arrays that grow with the recording. They are ordinary GLib allocations, freed with g_free, that
 * ask for huge pages when large: page faults would otherwise take a third of the load.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Ids are 32-bit indexes into arrays; this one stands for none. */
#define NO_ID UINT32_MAX

/* Call it once at start. The heap then uses huge pages, and keeps freed memory for reuse. */
void memory_prepare_heap(void);

/* For a long-running process with little data, where clearing huge pages costs more than it saves.
 */
void memory_prefer_small_pages(void);

/* Returns fewer threads if ulimit leaves little address space, but at least one. */
unsigned memory_affordable_threads(unsigned wanted);

/*
 * Has the kernel clear pages now, which takes about as long as filling them. Another thread may be
 * writing to them.
 */
void memory_populate(void *start, size_t size);

void *big_alloc(size_t count, size_t size); /* zeroed */
/* The same, cleared by several threads. For a table that the others would be waiting for. */
void *big_alloc_parallel(size_t count, size_t size, unsigned jobs);
void *big_realloc(void *array, size_t count, size_t size);

#define big_new(type, count) ((type *)big_alloc((count), sizeof(type)))
#define big_renew(array, count) ((array) = big_realloc((array), (count), sizeof *(array)))

/* -1, 0 or 1, for comparators. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
