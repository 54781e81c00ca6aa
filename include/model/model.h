/*
 * Threads, processes, names and address spaces over time. The few records that change them are
 * ordered and given lifetimes, a batch at a time. Between batches nothing changes, and any sample
 * can be resolved in any order and on any thread. A mapping's address is valid until the next
 * batch.
 *
 * Time here is a `moment`: the timestamp, or the record's position in a recording that has none.
 * What happens at a moment is in effect for samples of that same moment.
 */
#pragma once

#include "format/recording.h"
#include "model/object.h"

/* The address spaces that belong to no process. */
enum {
	EMPTY_SPACE,
	KERNEL_SPACE,
};

struct mapping {
	uint64_t start, end;
	uint64_t offset; /* in the object, of `start` */
	uint64_t moment;
	uint64_t position; /* of the record that made it */
	uint32_t object;   /* NO_ID: the range was vacated */
	bool executable;
};

/* The result of a lookup, with the addresses and moments for which it is valid. */
struct region {
	const struct mapping *mapping; /* NULL: nothing is mapped there */
	uint64_t first_address, last_address;
	uint64_t first_moment, last_moment;
};

/* A thread while its name and address space stay the same. */
struct thread {
	const char *name; /* interned: equal names are the same pointer. NULL: never named */
	uint32_t pid, tid;
	uint32_t pid_use, tid_use; /* ids are reused: how many had this one before */
	uint32_t space;
	uint32_t unused;
};

/* Records that the kernel dropped, or a period in which it throttled sampling. */
struct loss {
	uint64_t time_ns;
	uint64_t count; /* 0 for throttling */
};

struct model {
	const struct recording *recording;
	bool timed;            /* moments are timestamps */
	bool revised;          /* earlier lookups changed, so samples must be resolved again */
	GPtrArray *objects;    /* struct object, by id; they never move */
	GArray *losses;        /* struct loss */
	uint32_t batch;        /* differs after each model_read, and from that of any other model */
	uint64_t first_moment; /* of the first sample; 0 while there is none */
	uint32_t tid_count;    /* of those that records name */
	uint64_t lost, filtered, throttles, unreadable_records;
	struct model_history *history;
	GData *attached; /* what higher layers keep from batch to batch; freed with the model */
};

/* Empty until model_read. Without `with_maps` it reads no mappings, which is much faster. */
struct model *model_new(const struct recording *recording, bool with_maps);

#define ALL_SETTLED UINT64_MAX

/*
 * Reads the recording's new records. No later record is older than those before `settled_position`.
 * Records that could still be preceded by a later one wait for the next call.
 */
void model_read(struct model *model, uint64_t settled_position);

/* Continues with the next file of the same run, after the current one is completely read. */
void model_continue(struct model *model, const struct recording *next);

/*
 * What it knows now, for lookups on another thread while it goes on. `recording` is a copy of its
 * own. The copy shares the strings, so it must be freed first.
 */
struct model *model_copy(const struct model *model, const struct recording *recording);
void model_free(struct model *model);
DEFINE_OWNED(model);

static inline const struct object *model_object(const struct model *model, uint32_t id)
{
	return model->objects->pdata[id];
}

static inline uint64_t model_moment(const struct model *model, uint64_t time_ns, uint64_t position)
{
	return model->timed ? time_ns : position;
}

/* The answer holds from *first_moment to *last_moment; either may be NULL. */
struct thread model_find_thread(const struct model *model, uint32_t pid, uint32_t tid,
				uint64_t moment, uint64_t *first_moment, uint64_t *last_moment);

struct region model_find_region(const struct model *model, uint32_t space, uint64_t address,
				uint64_t moment);

/* Two moments with equal hashes have the same mappings, in a process's space and in the kernel's.
 */
struct layout_version {
	uint64_t hash;
	uint64_t first_moment, last_moment; /* for which it holds, until the model's next batch */
};

struct layout_version model_layout_version(const struct model *model, uint32_t space,
					   uint64_t moment);

/* The kernel of the virtual machine that a process runs; EMPTY_SPACE if none was recorded. */
uint32_t model_guest_kernel_space(const struct model *model, uint32_t pid);

/* What the process had before the exec that began this space; EMPTY_SPACE if none did. */
uint32_t model_space_before_exec(const struct model *model, uint32_t space);

/* The struct mapping in effect, by address, without the parts that later mappings cover. */
GArray *model_list_mappings(const struct model *model, uint32_t space, uint64_t moment);

/* NULL if no record names it. */
const char *model_cgroup_path(const struct model *model, uint64_t id);

static inline uint64_t mapping_offset(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->offset;
}
