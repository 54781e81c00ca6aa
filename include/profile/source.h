/* One input of a profile, and what went wrong in it. */
#pragma once

#include "unwind/unwinder.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Timestamps; `to_ns` is excluded. */
struct time_range {
	uint64_t from_ns, to_ns;
};

static inline uint64_t time_range_length(struct time_range range)
{
	return range.to_ns > range.from_ns ? range.to_ns - range.from_ns : 0;
}

/* How a source's times relate to those of others. */
struct source_clock {
	const char *boot;     /* equal pointers: the same boot, as far as the sources tell */
	bool boot_is_certain; /* otherwise another boot may look the same */
	bool has_wall_offset;
	int64_t wall_offset_ns; /* from its times to the wall clock */
	int64_t offset_ns;      /* from its times to the profile's */
};

struct source {
	const char *path;   /* as given */
	const char *format; /* "perf.data", "pprof", "folded stacks" */
	const char *host;   /* NULL if it does not say */
	uint32_t run;       /* the files of one --switch-output run have the same */
	bool is_whole_run;  /* its run covers a command from start to end */
	int64_t written_ns; /* on the wall clock */
	struct source_clock clock;
	uint64_t first_ns, last_ns;    /* of its samples, in the profile's time; 0 if it has none */
	uint32_t first_row, row_count; /* of its recorded rows */
	struct records *records;       /* see import/records.h; NULL where the format has none */

	/*
	 * When it was recording, in the profile's time. That holds its samples and waits, and the
	 * idle time around them as far as it is known. Empty if it has no times.
	 */
	struct time_range recorded;
	uint64_t elapsed_ns;   /* its true length, also without times; 0 if that is not known */
	uint64_t cpu_ns;       /* the CPU time that the kernel counted; 0 if that is not known */
	bool counts_unsampled; /* it has a row for CPU time without samples, if there was any */
	bool is_unreadable;    /* nothing of it could be read, so it is no run */
	bool is_selection;     /* an extract that lacks some of what happened in its time */
};

/* Whether it has samples, but neither their times nor its own length. */
static inline bool source_lacks_length(const struct source *source)
{
	return source->row_count && !source->recorded.to_ns && !source->elapsed_ns;
}

/* From a time in the source to the profile's; 0 stays 0. */
static inline uint64_t source_time(const struct source *source, uint64_t time_ns)
{
	return time_ns ? time_ns + (uint64_t)source->clock.offset_ns : 0;
}

/* Something that was cut off or could not be read. */
struct damage {
	const char *path;
	const char *text;
	const char *advice;
};

/* Records were lost, or sampling was throttled. */
struct loss_time {
	uint64_t time_ns; /* as the source counts it */
	uint32_t source;
};

struct faults {
	GArray *damage;     /* struct damage */
	GArray *incidents;  /* the same, for what went wrong with a recorded command */
	GArray *loss_times; /* struct loss_time */
	uint64_t recorded_samples;
	uint64_t lost, filtered, throttles;
	uint64_t unreadable_samples; /* malformed, or of no known event */
	uint64_t unreadable_records;
	uint64_t open_waits; /* that outlasted the recording */
	uint32_t stack_dump_size;
	bool by_perfdive;      /* which decides what advice fits */
	bool by_timers;        /* of its timer sampler; this too */
	bool frameless_jvm;    /* see RUN_FRAMELESS_JVM */
	bool lacks_stack_ends; /* its stacks were unwound, but it does not say how far */
	bool hides_idle_time;  /* some samples may or may not be of the idle task */
	bool only_counters;    /* perf stat record made it */
	bool hardware_trace;   /* there is one, which is not decoded */
	/* Why the file given with the option is not that of the recorded kernel; or NULL. */
	const char *vmlinux_refusal, *kallsyms_refusal;
};
