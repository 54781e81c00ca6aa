/*
 * Samples as columns, each pointing at an interned stack of interned locations. A profile does not
 * depend on the input format: importers fill it through profile/builder.h, and data that only some
 * formats have, such as records, belongs to the source. Only the ids of stacks depend on the
 * threads that loaded it.
 *
 * A row is one or more samples of one event. A group read gives a row for each counter that rose,
 * and derived events such as off-cpu add rows of their own after the recorded ones.
 */
#pragma once

#include "profile/event.h"
#include "profile/names.h"
#include "profile/sequences.h"
#include "profile/source.h"

/* Deeper stacks lose their outermost frames. A SAMPLE record cannot hold more. */
enum {
	MAX_STACK_DEPTH = 8192
};

struct load_options {
	struct symbol_options symbols;
	unsigned jobs;           /* at least 1 */
	bool inlines;            /* look for inlined frames as part of the load */
	bool inlines_if_unwound; /* the same, but only where stacks are unwound from copies */
	bool interpreter_frames; /* keep them in stacks that have a script's frames too */
	bool no_stacks;    /* only count: every row gets the empty stack and nothing is named */
	bool keep_records; /* they will be read, so compressed ones are not dropped */
};

/* A deep copy, for load_options_fini. */
struct load_options load_options_copy(const struct load_options *options);
void load_options_fini(struct load_options *options);

/* A place in the code. For a caller it lies in the call: the return address minus one. */
struct location {
	uint64_t offset;
	uint32_t object;
	uint32_t unused;
};

/* A thread through all its renames and execs. */
struct task {
	const char *name;         /* at its last sample */
	const char *process_name; /* its main thread's, at that time */
	uint32_t pid, tid;
	uint32_t pid_use, tid_use;
	uint32_t run; /* ids of different runs have nothing to do with each other */

	/* Of its process, where the recording has commands. Unknown times are 0. */
	const char *command;             /* the last; else NULL */
	uint32_t parent_pid, parent_use; /* the nearest ancestor that has samples */
	struct time_range lifetime;
};

/* Tells a process from all others of a profile. It has no padding, so it can be an index's key. */
struct process_identity {
	uint32_t pid, use, run;
};

static inline struct process_identity task_process(const struct task *task)
{
	return (struct process_identity){ .pid = task->pid,
					  .use = task->pid_use,
					  .run = task->run };
}

/* A task in one source, for as long as its name and address space stay the same. */
struct sampled_thread {
	const char *name; /* never NULL; equal names are the same pointer */
	uint32_t task;
	uint32_t space;
	uint32_t source;
	const char *command; /* interned too; NULL where the recording has none */
};

/* The recorded rows of a source lie together, in file order. */
struct samples {
	uint32_t count, capacity;
	uint64_t *time_ns; /* 0 where the source has none */
	uint64_t *period;
	uint64_t *position; /* of the record */
	uint32_t *thread;
	uint32_t *stack;
	uint16_t *event;
	uint16_t *cpu;          /* UNKNOWN_CPU where not recorded */
	uint64_t *sample_count; /* by row: how many samples it stands for; NULL if always one */
};

enum {
	UNKNOWN_CPU = UINT16_MAX
};

/* Where an object's names and code come from: see profile/code.h. */
struct profile_object {
	const struct object *object;
	struct symbolizer *symbolizer; /* NULL where the source itself lists the names */
	uint32_t id;                   /* the symbolizer's id for it */
	uint32_t source;               /* the first that had it */
};

struct profile {
	struct load_options options;
	char *title; /* the source's path, or "a.data and 2 more" */
	struct source *sources;
	uint32_t source_count;
	bool partial;         /* the sources have more than it holds */
	double share_read;    /* of a partial one, from 0 to 1; 0 where their end is not known */
	struct faults faults; /* of all sources */

	struct samples samples;
	struct sequences *stacks; /* of locations, leaf first; never empty unless no_stacks */
	GByteArray *stack_ends;   /* see profile_stack_end */
	struct location *locations;
	uint32_t recorded_rows; /* those before the derived ones */
	uint32_t location_count;
	struct profile_object *objects;
	uint32_t object_count;
	struct names *names;

	struct sampled_thread *threads;
	struct task *tasks;
	uint32_t thread_count, task_count;
	bool has_commands;

	struct event *events; /* the recorded ones first */
	uint32_t event_count, recorded_event_count;
	uint32_t default_event;
	struct spans *spans;     /* see profile/spans.h; NULL where nothing was derived */
	const char *wait_advice; /* how to get the waits that it lacks; NULL for the usual recipe */

	uint64_t first_ns, last_ns; /* of the samples; both 0 where they have no times */
	/* Second 0 for the user: `first_ns`, unless older samples were dropped. */
	uint64_t origin_ns;
	struct profile_state *state;
};

void profile_free(struct profile *profile);
DEFINE_OWNED(profile);

/*
 * A profile is constant while it has readers, such as views, a query engine or a thread that names
 * it. What changes it asserts that it has none.
 */
void profile_begin_reading(const struct profile *profile);
void profile_end_reading(const struct profile *profile);

/* Takes over better names, and frees the old. Every tracer must be freed first. */
void profile_replace_names(struct profile *profile, struct names *names);

/* "cycles" also finds cycles:ppp, unless an event has just that name. NO_ID if there is none. */
uint32_t profile_find_event(const struct profile *profile, const char *name);
/* The derived event of exactly this name; NO_ID if there is none. */
uint32_t profile_find_derived_event(const struct profile *profile, const char *name);

/* The one that best tells what ran: the default if that does, else the first. NO_ID if none. */
uint32_t profile_find_cpu_event(const struct profile *profile);

/* The event that counts what one of another profile does; NO_ID if there is none. */
uint32_t profile_find_counterpart(const struct profile *profile, const struct event *wanted);

/* Makes a pending event's rows. It changes the profile, but existing ids stay valid. */
MUST_CHECK bool profile_require_event(struct profile *profile, uint32_t event, GError **error);

static inline const struct object *profile_object(const struct profile *profile, uint32_t id)
{
	return profile->objects[id].object;
}

/* The task of [not sampled] stands for no thread. */
static inline bool profile_task_is_real(const struct profile *profile, uint32_t task)
{
	return !profile->faults.by_perfdive || profile->tasks[task].tid != UINT32_MAX;
}

static inline uint32_t profile_row_task_id(const struct profile *profile, uint32_t row)
{
	return profile->threads[profile->samples.thread[row]].task;
}

static inline const struct task *profile_row_task(const struct profile *profile, uint32_t row)
{
	return &profile->tasks[profile_row_task_id(profile, row)];
}

static inline const struct source *profile_row_source(const struct profile *profile, uint32_t row)
{
	return &profile->sources[profile->threads[profile->samples.thread[row]].source];
}

/* Why the unwinding of a stack ended. If its samples differ, the last of their reasons. */
static inline enum unwind_end profile_stack_end(const struct profile *profile, uint32_t stack)
{
	return stack < profile->stack_ends->len ? profile->stack_ends->data[stack]
						: UNWIND_NOT_TRIED;
}

static inline uint64_t samples_in_row(const struct samples *samples, uint32_t row)
{
	return samples->sample_count ? samples->sample_count[row] : 1;
}
