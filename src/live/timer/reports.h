/* Turns what the tracer sees into the records that perf events would have given. */
#pragma once

#include "live/python/stack.h"
#include "live/timer/channel.h"
#include "live/timer/mappings.h"
#include "live/timer/tracees.h"
#include "live/timer/tracer.h"

struct reports {
	struct channel channel;
	struct attr attr;
	uint64_t sample_id;
	bool is_for_python;
	struct listing listing;
	bool is_urgent; /* the sampler should hear of the last records at once */
	int64_t clock_offset_ns;
	uint64_t last_ns;  /* that was given to a record */
	uint64_t round_ns; /* no new record may be as old */
	bool takes_samples, has_ended;
	struct tracer_totals totals;
	GRand *random;
	GString *stack;
	struct python_reader *python;
};

void reports_init(struct reports *reports, const struct tracer_setup *setup, int socket);

/* For what ran before: its threads, its code, and the CPU time that does not count. */
void report_attached(struct reports *reports, struct traced_process *process);

void report_birth(struct reports *reports, struct tracee *tracee, const struct task_status *status);
void report_exec(struct reports *reports, struct tracee *tracee, const struct task_status *status);
void report_exit(struct reports *reports, const struct tracee *tracee);
void report_unrecorded(struct reports *reports, pid_t pid, enum unrecorded_cause cause);
void report_left_timers(struct reports *reports, bool are_left);

/* For Python, as the process begins to make timers. Its exec or its end hands it back. */
void report_taking_over(struct reports *reports, struct traced_process *process);

/* For Python, when a thread can get no timer. Perf events then sample all of the process. */
void report_handing_back(struct reports *reports, struct traced_process *process);

/* Notes it if a process's Python frames cannot be had. */
void report_python(struct reports *reports, pid_t pid, enum python_kind kind);

/* These report what has changed since they were last called. */
void report_name(struct reports *reports, struct tracee *tracee);
void report_mappings(struct reports *reports, const struct tracee *tracee,
		     enum mappings_doubt doubt);
void report_cpu_time(struct reports *reports, struct traced_process *process);
void report_pending_time(struct reports *reports, const struct tracees *tracees);

struct taken_sample {
	struct thread_registers registers;
	struct words script_chain;
	uint64_t time_ns;
	uint64_t weight_ns; /* 0 if it is left out */
};

/* The thread must be stopped only for the first of these two. The second needs a weight. */
void report_take_sample(struct reports *reports, const struct tracee *tracee,
			struct taken_sample *sample);
void report_sample(struct reports *reports, struct tracee *tracee,
		   const struct taken_sample *sample);

/* After the last, nothing more is reported. */
void report_round(struct reports *reports, bool is_last);
