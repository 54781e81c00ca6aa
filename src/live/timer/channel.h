/* The messages from the tracer to the sampler. */
#pragma once

#include "format/run_status.h"

enum message_kind {
	MESSAGE_READY,   /* its threads have timers */
	MESSAGE_REFUSAL, /* with a text; it has traced nothing */
	MESSAGE_RECORDS,
	MESSAGE_DEEP_STACK, /* of the next sample with this time */
	MESSAGE_TAKES_OVER, /* with a pid, whose samples are the tracer's from this time on */
	MESSAGE_HANDS_BACK,
	MESSAGE_ROUND, /* with a struct tracer_totals; no later record is older */
	MESSAGE_LAST_ROUND,
};

struct message_header {
	uint32_t kind, size;
	uint64_t time_ns;
};

struct tracer_totals {
	uint64_t cpu_ns, sampled_ns;
	uint64_t pending_ns; /* may lie in system calls, which get their sample when they return */
	struct process_count unrecorded;
	enum unrecorded_cause unrecorded_cause;
	uint32_t left_out_threads;
	uint32_t run_flags;
};

/* The tracer's end. It never waits for the sampler, since stopped threads wait for the tracer. */
struct channel {
	int socket;
	GString *records; /* that are in no message yet */
	GString *unsent;
	size_t sent; /* of those */
};

/* Any records go first. */
void channel_add(struct channel *channel, enum message_kind kind, uint64_t time_ns,
		 struct bytes payload);

/* Sends as much as the socket takes. */
void channel_send(struct channel *channel);

static inline size_t channel_backlog(const struct channel *channel)
{
	return channel->records->len + channel->unsent->len - channel->sent;
}
