/* A sampler's end of the tracer. */
#pragma once

#include "live/timer/channel.h"
#include "live/timer/tracer.h"

enum {
	/* The sum of the samples lies within about one part in so many of the CPU time. */
	TIMER_SCATTER_PARTS = 16
};

struct tracer_link {
	pid_t tracer; /* positive once it is started */
	int socket;
	bool has_ended;

	struct message_header header; /* of the message that is arriving, or was last returned */
	uint8_t *payload;
	size_t received; /* of both */
};

struct timer_support {
	uint64_t tick_ns;
	char *refusal; /* why timers cannot be used on this machine; or NULL. The caller frees it */
};

struct timer_support timer_support_find(void);

/* For the user's frequency, which may be 0. */
uint64_t timer_period_ns(struct timer_support support, unsigned frequency);

/* False, with the errno, if there is no process for it. */
bool tracer_link_start(struct tracer_link *link, struct tracer_setup setup);

/* It waits for the tracer only briefly: one that waits for a stuck process stays behind. */
void tracer_link_fini(struct tracer_link *link);

/* See live/timer/tracer.h. */
void tracer_link_request(const struct tracer_link *link, pid_t request);
void tracer_link_stop(const struct tracer_link *link); /* async-signal-safe */

/* The next message's payload; NULL if the tracer has ended, or no message is whole yet. */
GBytes *tracer_link_receive(struct tracer_link *link, bool waits);
