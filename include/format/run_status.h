/*
 * What perfdive knew of a run that the kernel's records do not tell. A recording can hold many; the
 * last one counts. Each is an EVENT_UPDATE record of a kind of our own, which perf skips, while it
 * refuses a file with an unknown type of record. Later releases may add fields at the end.
 */
#pragma once

#include "format/record.h"

#define RUN_STATUS_KIND UINT64_C(0x4e55524556494450) /* "PDIVERUN" */

enum run_flag {
	RUN_FINISHED = 1 << 0,  /* no record is newer */
	RUN_SELECTION = 1 << 1, /* an extract, which lacks some of what happened in its time */
	RUN_COUNTS_UNSAMPLED = 1 << 2, /* it can have samples of NOT_SAMPLED_NAME */
	RUN_LACKS_LOOKS = 1 << 3,      /* the looks at sleepers ended early */
	RUN_BY_TIMERS = 1 << 4,        /* of the timer sampler */
	RUN_LEFT_TIMERS = 1 << 5,      /* which it could not delete from some process */
	RUN_UNKNOWN_PYTHON = 1 << 6,   /* a process had a version whose frames cannot be read */
	RUN_UNTRACED_PYTHON = 1 << 7,  /* perf events sampled one, since it could not be traced */
	RUN_FRAMELESS_JVM = 1 << 8,    /* a JVM's compiled methods kept no frame pointers */
};

/* Files store these numbers. */
enum unrecorded_cause {
	UNRECORDED_BY_KERNEL, /* which stops perf events at a set-ID program */
	UNRECORDED_PRIVILEGED,
	UNRECORDED_TRACER,
	UNRECORDED_FILTERED,
	UNRECORDED_32_BIT,
	UNRECORDED_REFUSED,
	UNRECORDED_CAUSE_COUNT,
};

/* "it is a 32-bit program" */
const char *unrecorded_cause_text(enum unrecorded_cause cause);

/* How many there are, and one of them. */
struct process_count {
	uint32_t count, pid;
	char name[16];
};

/* What is not known is zero. */
struct run_status {
	uint64_t start_ns, end_ns; /* on the clock of the records */
	uint64_t elapsed_ns, cpu_ns;
	uint32_t flags;
	uint32_t signal; /* that killed the command, unless the user sent it */
	struct process_count left_running;
	struct process_count unrecorded;
	uint32_t left_out_threads; /* that could not be attached to, or given a timer */
	uint32_t unrecorded_cause; /* of the process that is named */
};

static inline bool run_status_is_known(const struct run_status *status)
{
	return status->flags || status->end_ns || status->elapsed_ns;
}

/* False for any other record. */
bool run_status_decode(const struct record_body *body, bool swapped, struct run_status *status);

/* The result points into the packer's buffer, which must be empty. */
struct record_body run_status_encode(struct run_status status, struct packer packer);

/* Something about the run that makes its profile incomplete. */
struct run_incident {
	char *text;
	const char *advice; /* static */
};

/* struct run_incident; the array frees the texts. */
GArray *run_status_incidents(const struct run_status *status);
