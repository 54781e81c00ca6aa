/*
 * One recorded event: its perf_event_attr in host order, with fields that the file lacks zeroed,
 * and the ids by which records refer to it.
 */
#pragma once

#include "format/cursor.h"

#include <linux/perf_event.h>

/* Bits of attr.flags, at their little-endian positions whatever the writer's byte order. */
enum attr_flag {
	ATTR_DISABLED = 0,
	ATTR_INHERIT = 1,
	ATTR_EXCLUDE_USER = 4,
	ATTR_EXCLUDE_KERNEL = 5,
	ATTR_EXCLUDE_HV = 6,
	ATTR_MMAP = 8,
	ATTR_COMM = 9,
	ATTR_FREQ = 10,
	ATTR_ENABLE_ON_EXEC = 12,
	ATTR_TASK = 13,
	ATTR_WATERMARK = 14,
	ATTR_PRECISE_IP = 15, /* two bits */
	ATTR_SAMPLE_ID_ALL = 18,
	ATTR_EXCLUDE_CALLCHAIN_KERNEL = 21,
	ATTR_EXCLUDE_CALLCHAIN_USER = 22,
	ATTR_MMAP2 = 23,
	ATTR_COMM_EXEC = 24,
	ATTR_USE_CLOCKID = 25,
	ATTR_CONTEXT_SWITCH = 26,
	ATTR_WRITE_BACKWARD = 27,
	ATTR_NAMESPACES = 28,
	ATTR_KSYMBOL = 29,
	ATTR_CGROUP = 32,
	ATTR_BUILD_ID = 34,
	ATTR_INHERIT_THREAD = 35,
	ATTR_DEFER_CALLCHAIN = 38,
};

#define ATTR_BIT(flag) (UINT64_C(1) << (flag))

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
	uint32_t size; /* as recorded; writing ignores it */
	uint32_t wakeup, bp_type, clockid, aux_watermark, aux_sample_size, aux_action;
	uint64_t config1, config2, config3, config4, sig_data;
	struct bytes tail; /* fields newer than these */

	bool branch_counters; /* some event of its group asks for them */

	char *name;  /* stored, or else made from type and config; never NULL once opened */
	GArray *ids; /* uint64_t */
};

static inline bool attr_has_flag(const struct attr *attr, enum attr_flag flag)
{
	return attr->flags >> flag & 1;
}

/* The type of an event that perf knows nothing of: see own_records.h. */
#define OWN_EVENT_TYPE UINT32_C(0x56494450)

static inline bool attr_is_own(const struct attr *attr)
{
	return attr->type == OWN_EVENT_TYPE;
}

/* How many of a recording's attrs are perf's. */
static inline uint32_t attrs_of_perf(const struct attr *attrs, uint32_t count)
{
	return count - (count && attr_is_own(&attrs[count - 1]));
}

#define STACK_COPY_FIELDS ((uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER))

static inline bool attr_copies_stack(const struct attr *attr)
{
	return (attr->sample_type & STACK_COPY_FIELDS) == STACK_COPY_FIELDS;
}

/* Reads a perf_event_attr of any length. The name and the ids stay unset. */
struct attr attr_decode(struct bytes bytes, bool swapped);

/* The smallest size known to perf that holds every field that is not zero. */
uint32_t attr_trimmed_size(const struct attr *attr);
void attr_encode(const struct attr *attr, uint32_t size, struct packer packer);

/* Frees the name and the ids. */
void attr_fini(struct attr *attr);
