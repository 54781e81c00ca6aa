/* The open events, and the rings that they write to: one for each CPU, shared by all of them. */
#pragma once

#include "base/index.h"
#include "live/kernel/ring.h"

#include <sys/types.h>

struct opened_event {
	int fd, cpu;
	uint32_t attr, ring;
};

struct event_set {
	GArray *rings;      /* struct ring */
	size_t ring_size;   /* of the CPUs' */
	GArray *events;     /* struct opened_event */
	struct index ids;   /* the kernel's, of each event that was ever opened */
	GArray *attr_of_id; /* uint32_t, by those */
	int waiter;         /* an epoll descriptor that is readable when a ring fills */
	guint ended_events;
	bool counts_losses; /* Linux 6.0 and later */
};

/* "0-3,8" as rising numbers (int). */
GArray *parse_cpu_list(const char *text);
GArray *online_cpus(void);

/* The functions that return an int give 0, or the errno. Call event_set_fini in either case. */
int event_set_init(struct event_set *set, const GArray *cpus, size_t wanted_ring_size);
void event_set_fini(struct event_set *set);

/*
 * Opens the attrs for a thread on all CPUs, with more `flags`. With -1 it takes all that runs
 * there. After a failure none is open, and `*failed` is the attr.
 */
int event_set_follow(struct event_set *set, const GArray *attrs, uint64_t flags, pid_t tid,
		     const struct attr **failed);

/* The same with one descriptor for each attr, and a small ring. New threads do not inherit them. */
int event_set_follow_alone(struct event_set *set, const GArray *attrs, pid_t tid);

/* Closes the events, also where they were inherited, and the rings of single threads. */
void event_set_clear(struct event_set *set);

/* For a whole machine: the events of a CPU end when it goes offline, and a new CPU has none. */
void event_set_track_cpus(struct event_set *set, const GArray *attrs, const GArray *online);

/* Turns the attrs from `first_attr` up to `end_attr` off or on, in all threads. */
void event_set_enable(const struct event_set *set, uint32_t first_attr, uint32_t end_attr,
		      bool enabled);

/* Whether all threads that it follows have ended, with all that they started. */
bool event_set_has_ended(struct event_set *set);

/* The records (uint64_t) that each ring had no room for; zeros if the kernel does not count. */
GArray *event_set_count_losses(const struct event_set *set);

/* NO_ID for an id that is not of this set. */
uint32_t event_set_find_attr(const struct event_set *set, uint64_t id);
