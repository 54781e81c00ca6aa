/* Reads the Python frames of a thread that stands still. */
#pragma once

#include "format/record.h"
#include "live/python/functions.h"
#include "live/python/process.h"

enum {
	/* Outer frames are left out beyond that. With a height for each, a record holds them. */
	MOST_PYTHON_FRAMES = 2000
};

/* The functions' records go to `out`. */
struct python_reader *python_reader_new(enum script_finder finder, GString *out);
void python_reader_free(struct python_reader *reader);

struct python_thread {
	pid_t tid; /* in its own PID namespace */
	uint64_t sp;
	uint64_t futex; /* on which it sleeps; or 0 */
};

struct python_stack {
	struct words chain;  /* see format/script_frames.h; empty if the thread runs no Python */
	bool waits_for_lock; /* the interpreter's */
	pid_t lock_holder;   /* 0 if that is not known */
};

/* The chain is valid until the next call. */
struct python_stack python_read_stack(struct python_reader *reader, struct python_process *process,
				      struct python_thread thread);

/*
 * For a thread that was stopped, as soon as it has gone on: returns the stack's chain, or the mark
 * for an unreadable one. Call it for all stacks of a reader or for none. It shortens later stops.
 */
struct words python_confirm_stack(struct python_reader *reader,
				  const struct python_process *process, struct words chain);

/* Call it at once if the thread ran while its stack was read. */
void python_take_back_stack(struct python_reader *reader);

/* Gives a sample that has its ip such a chain. */
void sample_set_script_chain(struct sample *sample, struct words chain);
