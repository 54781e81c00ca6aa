/*
 * Records as plain structs. A record stays in the mapped file and is decoded on demand. Pointers in
 * the results point into the recording and are valid as long as it is. Decoding is thread-safe.
 */
#pragma once

#include "base/error.h"
#include "format/attr.h"

struct recording;

/* Types beyond <linux/perf_event.h> of Linux 5.10. */
enum {
	RECORD_AUX_OUTPUT_HW_ID = 21,
	RECORD_CALLCHAIN_DEFERRED,

	RECORD_FIRST_USER_TYPE = 64,
	RECORD_HEADER_ATTR = RECORD_FIRST_USER_TYPE,
	RECORD_HEADER_EVENT_TYPE,
	RECORD_HEADER_TRACING_DATA,
	RECORD_HEADER_BUILD_ID,
	RECORD_FINISHED_ROUND,
	RECORD_ID_INDEX,
	RECORD_AUXTRACE_INFO,
	RECORD_AUXTRACE,
	RECORD_AUXTRACE_ERROR,
	RECORD_THREAD_MAP,
	RECORD_CPU_MAP,
	RECORD_STAT_CONFIG,
	RECORD_STAT,
	RECORD_STAT_ROUND,
	RECORD_EVENT_UPDATE,
	RECORD_TIME_CONV,
	RECORD_HEADER_FEATURE,
	RECORD_COMPRESSED,
	RECORD_FINISHED_INIT,
	RECORD_COMPRESSED2,
	RECORD_BPF_METADATA,
	RECORD_SCHEDSTAT_CPU,
	RECORD_SCHEDSTAT_DOMAIN,

	/* simpleperf's, whose `misc` is the upper half of their size */
	RECORD_FIRST_SIMPLEPERF_TYPE = 32769,
	RECORD_KERNEL_SYMBOL = RECORD_FIRST_SIMPLEPERF_TYPE,
	RECORD_DSO,
	RECORD_SYMBOL,
	RECORD_SPLIT,
	RECORD_SPLIT_END,
	RECORD_EVENT_ID,
	RECORD_CALLCHAIN,
	RECORD_UNWINDING_RESULT,
	RECORD_TRACING_DATA,
	RECORD_DEBUG,
};

enum {
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_OWN_SAMPLE = 1 << 15, /* see own_records.h */
	EVENT_UPDATE_NAME = 2,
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

struct build_id {
	uint8_t bytes[20]; /* zero-padded */
	uint8_t size;      /* 0: none. 20 if the file gives no size */
};

/* Who made a record, and when: the start of a sample, or the trailer of another record. */
struct origin {
	uint32_t attr; /* index into the recording's attrs */
	uint32_t pid, tid, cpu;
	uint64_t time_ns; /* 0 if absent */
	uint64_t id, stream_id;
	uint32_t reserved; /* the other half of the word that holds `cpu` */
};

struct registers {
	uint64_t abi;        /* PERF_SAMPLE_REGS_ABI_*; 0: there are none */
	uint64_t mask;       /* the attr's */
	struct words values; /* one per bit of the mask */
};

/* Fields that the attr does not ask for are zero or empty, except `origin` and `period`. */
struct sample {
	struct origin origin;
	uint64_t ip, addr;
	uint64_t period;   /* without the field, attr.sample_period, or 1 for a frequency */
	struct words read; /* the whole READ field: see sample_counter */
	struct words callchain;
	struct bytes raw;
	uint64_t branch_hw_index;
	struct words branches; /* three words each: see sample_branch */
	struct words branch_counters;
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
	uint64_t lost, time_enabled, time_running;
	size_t word; /* where in sample.read the value lies */
};

struct branch {
	uint64_t from, to;
	uint16_t cycles;
	bool mispredicted, predicted;
	uint64_t flags; /* all of them, at their little-endian positions */
};

/* MMAP and MMAP2. */
struct mmap_record {
	uint32_t pid, tid;
	uint64_t start, length, pgoff;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	struct build_id build_id;
	uint32_t prot, flags;
	bool lacks_flags; /* an MMAP2 of Linux 3.12; `prot` is then worked out from `misc` */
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

/* THROTTLE and UNTHROTTLE. */
struct throttle_record {
	uint64_t time_ns, id, stream_id;
};

/* READ, ITRACE_START, NAMESPACES, and SWITCH_CPU_WIDE, where the ids are the other task's. */
struct thread_record {
	uint32_t pid, tid;
	struct words words; /* READ: as in a sample. NAMESPACES: device and inode of each */
};

struct aux_record {
	uint64_t offset, size, flags;
};

struct bpf_event_record {
	uint16_t kind, flags;
	uint32_t id;
	struct bytes tag;
};

struct text_poke_record {
	uint64_t address;
	struct bytes old_code, new_code;
};

/* The fields of several small record types. Each type's layout gives their meaning. */
struct tagged_record {
	uint64_t tag, id;
	struct words words;
	struct bytes bytes; /* in the file's byte order */
};

/* HEADER_BUILD_ID, and an entry of the feature. */
struct build_id_entry {
	const char *path;
	struct build_id id;
	uint16_t misc; /* its cpumode tells kernel, user and guest apart */
	uint32_t machine_pid;
};

struct auxtrace_record {
	uint64_t offset, reference;
	uint32_t index, tid, cpu, reserved;
};

struct auxtrace_error_record {
	uint32_t kind, code, cpu, pid, tid, format;
	uint64_t ip, time_ns;
	const char *message;
};

struct stat_record {
	uint64_t id;
	uint32_t cpu, thread;
	uint64_t value, time_enabled, time_running;
};

/* Turns a hardware counter into the recording's time. */
struct time_conv_record {
	uint64_t shift, mult, zero;
	bool extended; /* the rest is present */
	uint64_t cycles, mask;
	uint8_t has_zero, is_short;
};

struct schedstat_record {
	uint64_t time_ns;
	uint32_t cpu;
	uint16_t version, domain;
	struct bytes counters;
};

/* simpleperf's DSO and SYMBOL. */
struct symbol_record {
	uint64_t file_type, file_id, address, size;
	const char *name;
};

/* simpleperf's CALLCHAIN and UNWINDING_RESULT. */
struct unwinding_record {
	uint32_t pid, tid;
	uint64_t kind, time_ns, duration_ns, error, error_address, stack_start, stack_end;
	struct words addresses, stack_pointers;
};

/* The fields of any record. Its type says which member of the union is valid. */
struct record_body {
	uint32_t type;
	uint16_t misc;
	struct origin origin; /* of a SAMPLE, a copy that encoding ignores */
	struct bytes tail;    /* padding and unknown fields that followed the last known one */
	struct bytes payload; /* after AUXTRACE and HEADER_TRACING_DATA, beyond their size */
	bool unaligned;       /* its size is no multiple of eight, so encoding does not pad it */
	union {
		struct sample sample;
		struct mmap_record mmap;
		struct comm_record comm;
		struct task_record task;
		struct lost_record lost;
		struct ksymbol_record ksymbol;
		struct cgroup_record cgroup;
		struct deferred_record deferred;
		struct throttle_record throttle;
		struct thread_record thread;
		struct aux_record aux;
		struct bpf_event_record bpf_event;
		struct text_poke_record text_poke;
		struct tagged_record tagged;
		struct auxtrace_record auxtrace;
		struct auxtrace_error_record auxtrace_error;
		struct stat_record stat;
		struct time_conv_record time_conv;
		struct schedstat_record schedstat;
		struct symbol_record symbol;
		struct unwinding_record unwinding;
		struct build_id_entry build_id;
	};
};

static inline bool record_is_update(const struct record_body *body, uint64_t kind)
{
	return body->type == RECORD_EVENT_UPDATE && body->tagged.tag == kind;
}

/* perf takes its id 0 for the first event, and skips a kind that it does not know. */
static inline struct record_body record_of_update(uint64_t kind, struct bytes fields)
{
	return (struct record_body){ .type = RECORD_EVENT_UPDATE,
				     .tagged = { .tag = kind, .bytes = fields } };
}

/* False for an unknown type and for a record that does not hold its fields. */
MUST_CHECK bool record_decode(const struct recording *recording, const struct record *record,
			      struct record_body *body);

/* A faster record_decode for a SAMPLE. Also false if its id belongs to no attr. */
MUST_CHECK bool sample_decode(const struct recording *recording, const struct record *record,
			      struct sample *sample);

/* The same for a sample of a known attr, whatever its id. */
MUST_CHECK bool sample_decode_as(const struct recording *recording, uint32_t attr,
				 const struct record *record, struct sample *sample);

/*
 * Appends the record, laid out as the attr demands; what was decoded gives the same bytes again.
 * False, with nothing appended, for an unknown type or fields too large for a record.
 */
MUST_CHECK bool record_encode(const struct attr *attr, const struct record_body *body,
			      struct packer packer);

/* Like record_encode, for a HEADER_BUILD_ID record. */
MUST_CHECK bool build_id_encode(const struct build_id_entry *entry, struct packer packer);

/* Only the origin, which is cheaper. A record without one gets attr 0, unknown ids and time 0. */
struct origin record_origin(const struct recording *recording, const struct record *record);

/* Like record_origin, but with the ids of the task that a COMM, FORK, EXIT or MMAP is about. */
struct origin record_subject(const struct recording *recording, const struct record *record);

size_t sample_counter_count(const struct recording *recording, const struct sample *sample);
struct counter sample_counter(const struct recording *recording, const struct sample *sample,
			      size_t index);

/* Newest first; there are sample->branches.count / 3. */
struct branch sample_branch(const struct sample *sample, size_t index);

/* "MMAP2"; NULL for an unknown type. */
const char *record_type_name(uint32_t type);

/* Whether it wraps other records, or carries header data in a pipe. */
bool record_type_describes_container(uint32_t type);

/* Appends the type's name, or its number if it is unknown. */
void record_type_append(uint32_t type, GString *out);

/* Finds a type by name, ignoring case; 0 for an unknown name. */
uint32_t record_type_find(const char *name);

uint64_t time_conv_to_ns(const struct time_conv_record *conversion, uint64_t cycles);
