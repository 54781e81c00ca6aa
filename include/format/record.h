/*
 * Records as plain structs. A record stays in the mapped file and is decoded whenever somebody
 * looks at it; pointers in the results lead into the recording and live as long as it does.
 * Decoding changes nothing, so any thread may do it.
 */
#pragma once

#include "base/error.h"

#include <linux/perf_event.h>
#include <stdint.h>
#include <string.h>

struct recording;

/* Types beyond <linux/perf_event.h> of Linux 5.10. */
enum {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_FIRST_USER_TYPE = 64,
};

#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* A pid, tid or cpu that the record lacks; the kernel too writes it for a task that is gone. */
#define RECORD_UNKNOWN UINT32_MAX

struct record {
	const uint8_t *bytes; /* from the header on */
	size_t size;          /* with any payload that follows: the distance to the next record */
	uint64_t position;    /* see recording.h */
	uint32_t type;
	uint16_t misc;
};

/* An array of 64-bit words, left unaligned and in the file's byte order. */
struct words {
	const uint8_t *bytes;
	size_t count;
	bool swapped;
};

static inline uint64_t words_get(struct words words, size_t index)
{
	uint64_t word;

	memcpy(&word, words.bytes + index * sizeof word, sizeof word);
	return words.swapped ? GUINT64_SWAP_LE_BE(word) : word;
}

struct bytes {
	const uint8_t *data;
	size_t size;
};

struct build_id {
	uint8_t bytes[20]; /* zero-padded */
	uint8_t size;      /* 0: none. Where the file does not tell, 20 */
};

/* Who made a record, and when: the start of a sample, or the trailer of another record. */
struct origin {
	uint32_t attr; /* index into the recording's attrs */
	uint32_t pid, tid, cpu;
	uint64_t time_ns; /* 0 if absent */
	uint64_t id, stream_id;
};

struct registers {
	uint64_t abi;        /* PERF_SAMPLE_REGS_ABI_*; 0: there are none */
	uint64_t mask;       /* the attr's */
	struct words values; /* one per bit of the mask */
};

/* Fields that the attr does not ask for are zero or empty, but see `origin` and `period`. */
struct sample {
	struct origin origin;
	uint64_t ip, addr;
	uint64_t period;   /* without the field, attr.sample_period, or 1 for a frequency */
	struct words read; /* the whole READ field: see sample_counter */
	struct words callchain;
	struct bytes raw;
	uint64_t branch_hw_index;
	struct words branches; /* three words each: see sample_branch */
	struct registers user_registers, interrupt_registers;
	struct bytes user_stack;   /* all that was dumped */
	uint64_t user_stack_valid; /* dyn_size, never above user_stack.size */
	uint64_t weight;           /* of a weight struct, all three parts */
	uint64_t data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
	struct bytes aux;
};

struct counter {
	uint64_t value; /* a running total */
	uint64_t id;    /* the sample's own where read_format has none */
};

struct branch {
	uint64_t from, to;
	uint16_t cycles;
	bool mispredicted, predicted;
};

/* MMAP and MMAP2. */
struct mmap_record {
	uint32_t pid, tid;
	uint64_t start, length, pgoff;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	struct build_id build_id;
	uint32_t prot, flags;
	const char *path;
};

struct comm_record {
	uint32_t pid, tid;
	const char *name;
};

/* FORK and EXIT. */
struct task_record {
	uint32_t pid, ppid, tid, ptid;
	uint64_t time_ns;
};

/* LOST and LOST_SAMPLES. */
struct lost_record {
	uint64_t id, count;
};

struct ksymbol_record {
	uint64_t address;
	uint32_t length;
	uint16_t kind, flags;
	const char *name;
};

struct cgroup_record {
	uint64_t id;
	const char *path;
};

struct deferred_record {
	uint64_t cookie;
	struct words callchain;
};

/* Any record's fields; the record's type says which member holds. */
struct record_body {
	struct origin origin;
	union {
		struct sample sample;
		struct mmap_record mmap;
		struct comm_record comm;
		struct task_record task;
		struct lost_record lost;
		struct ksymbol_record ksymbol;
		struct cgroup_record cgroup;
		struct deferred_record deferred;
	};
};

/* False for an unknown type and for a record that does not hold its fields. */
MUST_CHECK bool record_decode(const struct recording *recording, const struct record *record,
			      struct record_body *body);

/* The same for a SAMPLE, on the hot path. Also false where its id belongs to no attr. */
MUST_CHECK bool sample_decode(const struct recording *recording, const struct record *record,
			      struct sample *sample);

/* Only the origin, which is cheaper. A record without one gets attr 0, unknown ids and time 0. */
struct origin record_origin(const struct recording *recording, const struct record *record);

size_t sample_counter_count(const struct recording *recording, const struct sample *sample);
struct counter sample_counter(const struct recording *recording, const struct sample *sample,
			      size_t index);

/* Newest first; there are sample->branches.count / 3. */
struct branch sample_branch(const struct sample *sample, size_t index);

/* "MMAP2"; NULL for an unknown type. */
const char *record_type_name(uint32_t type);
