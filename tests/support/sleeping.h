/* Recordings with the records of perfdive's own recorder. Times are milliseconds into the run. */
#pragma once

#include "format/own_records.h"
#include "support/letters.h"

#define MS UINT64_C(1000000)

static inline uint64_t at_ms(uint64_t ms)
{
	return (1000 + ms) * MS;
}

/* As on x86-64. */
enum {
	CALL_NANOSLEEP = 35,
	CALL_WAIT4 = 61,
	CALL_FSYNC = 74,
	CALL_FUTEX = 202,
};

/* Its first attr is a clock that starts with the command. */
struct builder *sleeping_new(bool swapped);

/* Adds the attr of sleepers, which must be the last. */
void sleeping_add_event(struct builder *builder);

/* A stretch of a wait, in the function of that letter. */
void sleeping_look(struct builder *builder, uint32_t pid, uint32_t tid, char where,
		   uint64_t from_ms, uint64_t to_ms, struct sleep sleep);

/* An exec, and its command. The first word is the process's name. */
void sleeping_exec(struct builder *builder, uint64_t ms, uint32_t pid, const char *line);

/* A cgroup with half a CPU, which was throttled once. */
void sleeping_throttle(struct builder *builder, const char *path, uint64_t from_ms, uint64_t to_ms,
		       struct words pids);

/* The command, whose pid is 10, ends. */
void sleeping_finish(struct builder *builder, uint64_t ms, uint64_t cpu_ms);

/*
 * One second of make (10), which has an idle thread (11) and waits for its children. cc (20) runs,
 * queues and syncs. Then sh (30), which has no samples, starts sleep (40).
 */
struct builder *sleeping_make(bool swapped);
