/*
 * Adding to struct sequences, in rounds: open, add from any number of workers, close. Additions are
 * batched so that the cache misses of a batch overlap, which is why an id arrives through a pointer
 * and only after a flush. Equal sequences get one id, also in different rounds.
 */
#pragma once

#include "profile/sequences.h"

struct sequences *sequences_new(void);

/* Starts with the same sequences under the same ids. `owner` must outlive it. */
struct sequences *sequences_borrow(const struct sequences *owner);

/* Makes all borrowed sequences but the listed ones empty, which spares later passes their items. */
void sequences_keep_only(struct sequences *sequences, const uint32_t *ids, size_t count);

/* There may be at most `max_additions`. */
void sequences_open(struct sequences *sequences, size_t max_additions, unsigned workers);
struct sequence_adder *sequences_adder(struct sequences *sequences, unsigned worker);

/* Room for the next sequence's items. */
uint32_t *sequence_begin(struct sequence_adder *adder, size_t capacity);

/* By the next flush, *id holds its id. */
void sequence_end(struct sequence_adder *adder, size_t length, uint32_t *id);
void sequence_flush(struct sequence_adder *adder);

/* Frees what later rounds would need to find the sequences of earlier ones. */
void sequences_forget_index(struct sequences *sequences);

/* After every adder was flushed. */
void sequences_close(struct sequences *sequences);
