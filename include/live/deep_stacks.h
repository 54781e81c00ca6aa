/*
 * Copies of stacks that are too large for a record. Their samples have none, and find them here by
 * their times. Any thread may use it.
 */
#pragma once

#include "format/cursor.h"

struct deep_stacks *deep_stacks_new(void);
void deep_stacks_free(struct deep_stacks *stacks);

/* Takes the copy over. The times must rise. */
void deep_stacks_add(struct deep_stacks *stacks, uint64_t time_ns, GBytes *copy);

/* Empty if there is none. Valid until it is dropped. */
struct bytes deep_stacks_find(struct deep_stacks *stacks, uint64_t time_ns);

/* Drops all up to the latest that was found. */
void deep_stacks_drop_used(struct deep_stacks *stacks);

/* Whether they take so much memory that no more should be added. */
bool deep_stacks_are_full(const struct deep_stacks *stacks);
