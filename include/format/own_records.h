/*
 * What perfdive's recorder learns from /proc and /sys. Like a run_status, each is an EVENT_UPDATE
 * record of a kind of our own, so perf and its scripts see nothing but their usual samples.
 *
 * The event of sleepers is ours alone too. One such record holds its attr, which comes after all of
 * perf's. Its samples lie in others, marked by MISC_OWN_SAMPLE, and read as SAMPLE records.
 */
#pragma once

#include "base/thread_state.h"
#include "format/record.h"

#define OWN_ATTR_KIND UINT64_C(0x5454414556494450)        /* "PDIVEATT" */
#define OWN_SAMPLE_KIND UINT64_C(0x4d41534556494450)      /* "PDIVESAM" */
#define COMMAND_KIND UINT64_C(0x444d434556494450)         /* "PDIVECMD" */
#define CPU_LIMIT_KIND UINT64_C(0x4d494c4556494450)       /* "PDIVELIM" */
#define SCRIPT_FUNCTION_KIND UINT64_C(0x4e55464556494450) /* "PDIVEFUN" */

#define SLEEPERS_NAME "sleepers"

enum sleep_flag {
	SLEEP_FOR_CHILD = 1 << 0, /* which is recorded too */
	SLEEP_FOR_LOCK = 1 << 1,
	SLEEP_IN_DEADLOCK = 1 << 2,
	SLEEP_OF_32_BIT_PROCESS = 1 << 3,
};

/*
 * The RAW field of a sleeper's sample. That stands for a stretch of a wait, as long as its period,
 * and has the last time at which the thread was seen in it.
 */
struct sleep {
	uint64_t from_ns;
	int32_t syscall;    /* negative if it is in none, or that is not known */
	uint32_t waits_for; /* a tid; or 0 */
	uint16_t state, flags;
};

bool sleep_decode(struct bytes raw, bool swapped, struct sleep *sleep);

/* The program that a process runs at some time. */
struct command_record {
	uint64_t time_ns;
	uint32_t pid;
	const char *line; /* its words, as a shell reads them */
};

/* A cgroup's limit on CPU time, and how that held it up since its last such record. */
struct cpu_limit_record {
	uint64_t from_ns, to_ns;
	uint64_t quota_ns, period_ns;
	uint64_t throttled_ns, throttled_periods; /* the time is a sum over all CPUs */
	struct words pids;                        /* the recorded processes in it that ran */
	const char *path;
};

/* What a number of format/script_frames.h stands for. Several can stand for one function. */
struct script_function_record {
	uint32_t number, first_line;
	const char *name, *file;
};

bool record_is_own_attr(const struct record *record, bool swapped);

/* These are false for any other record. */
bool own_attr_decode(const struct record_body *body, bool swapped, struct attr *attr);
bool command_record_decode(const struct record_body *body, bool swapped,
			   struct command_record *command);
bool cpu_limit_record_decode(const struct record_body *body, bool swapped,
			     struct cpu_limit_record *limit);
bool script_function_record_decode(const struct record_body *body, bool swapped,
				   struct script_function_record *function);

/* The results point into the packer's buffer, which must be empty. */
struct bytes sleep_encode(struct sleep sleep, struct packer packer);
struct record_body own_attr_encode(const struct attr *attr, struct packer packer);
struct record_body command_record_encode(struct command_record command, struct packer packer);
struct record_body cpu_limit_record_encode(struct cpu_limit_record limit, struct packer packer);
struct record_body script_function_record_encode(struct script_function_record function,
						 struct packer packer);
