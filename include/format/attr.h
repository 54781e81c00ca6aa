/*
 * One recorded event: its perf_event_attr in host order, with fields that the file lacks zeroed,
 * and the ids by which records refer to it.
 */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* Bits of attr.flags, at their little-endian positions whatever the writer's byte order. */
enum attr_flag {
	ATTR_INHERIT = 1,
	ATTR_EXCLUDE_KERNEL = 5,
	ATTR_FREQ = 10,
	ATTR_SAMPLE_ID_ALL = 18,
	ATTR_EXCLUDE_CALLCHAIN_USER = 22,
	ATTR_COMM_EXEC = 24,
	ATTR_CONTEXT_SWITCH = 26,
};

struct attr {
	uint32_t type;
	uint64_t config;
	uint64_t sample_period; /* a frequency with ATTR_FREQ */
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t flags;
	uint64_t branch_sample_type;
	uint64_t sample_regs_user;
	uint32_t sample_stack_user;
	uint64_t sample_regs_intr;
	uint16_t sample_max_stack;

	char *name;  /* stored, or else made from type and config; never NULL once opened */
	GArray *ids; /* uint64_t */
};

static inline bool attr_has_flag(const struct attr *attr, enum attr_flag flag)
{
	return attr->flags >> flag & 1;
}
