/*
 * Address spaces over time. There is no record for munmap, so an address belongs to the newest
 * mapping that covers it: mappings are never split, and a lookup finds that newest one. A forked
 * child holds only its own mappings and refers to its parent's past for the rest.
 */
#pragma once

#include "model/files.h"

#include <pthread.h>

struct spaces {
	GArray *spaces;
	GArray *large_texts;
	uint64_t change_count;

	/* Copies of inherited mappings of generated code, which name the child's object. */
	GHashTable *copies;
	pthread_mutex_t copies_lock;
};

/* What the replay keeps about a space besides its mappings. */
struct space_state {
	struct process process;
	uint32_t thread_count;
	bool leader_exited;
	_Atomic bool assumed_running;
	uint32_t generated_code; /* its object, or UNKNOWN_OBJECT */
	uint64_t jitdump_moment; /* when it first mapped one; UINT64_MAX before */
};

enum {
	HUGE_PAGE_SIZE = 2 << 20
};

/* Starts with the spaces that belong to no process. */
void spaces_init(struct spaces *spaces);
void spaces_init_copy(struct spaces *copy, const struct spaces *spaces);
void spaces_fini(struct spaces *spaces);

/* An empty space; `replaced` is the one that an exec ended, or EMPTY_SPACE. */
uint32_t spaces_create(struct spaces *spaces, uint32_t replaced);
uint32_t spaces_fork(struct spaces *spaces, uint32_t parent_id, uint64_t moment);

/* Among mappings of one moment, the one added last wins. */
void spaces_add(struct spaces *spaces, uint32_t id, const struct mapping *mapping);

void spaces_replace_object(struct spaces *spaces, uint32_t id, uint32_t object, uint32_t by);

/* These three results are valid until the next change. NULL before the first mapping. */
const struct mapping *spaces_last_added(const struct spaces *spaces, uint32_t id);
struct space_state *spaces_state(const struct spaces *spaces, uint32_t id);

static inline struct process *spaces_process(const struct spaces *spaces, uint32_t id)
{
	return &spaces_state(spaces, id)->process;
}

/* Code of a file that could hold a huge page. Children inherit the list; the newest is found. */
void spaces_add_large_text(struct spaces *spaces, uint32_t id, const struct mapping *text);
const struct mapping *spaces_find_large_text(const struct spaces *spaces, uint32_t id,
					     uint64_t start, uint64_t end);

/* The spaces that were forked from one; EMPTY_SPACE after the last. */
uint32_t spaces_first_child(const struct spaces *spaces, uint32_t id);
uint32_t spaces_next_sibling(const struct spaces *spaces, uint32_t id);

uint32_t spaces_replaced(const struct spaces *spaces, uint32_t id);

/* How many of its own a space had at a moment. Narrows the version's moments to those with as many.
 */
uint32_t spaces_count_mappings(struct spaces *spaces, uint32_t id, uint64_t moment,
			       struct layout_version *version);

/* The first lookup after additions indexes them. */
struct region spaces_find(struct spaces *spaces, uint32_t id, uint64_t address, uint64_t moment);
