/*
 * An opened recording: its attrs, its features and one stream of records, whatever container they
 * came in. Reading steps through every record header once and cuts the stream into blocks, which
 * can then be decoded in any order and on any thread, as long as no more are being read.
 *
 * A record's position is its place in that stream: unique, rising in file order, and equal to the
 * file offset in a plain file. Compressed and split records are replaced by what they hold.
 */
#pragma once

#include "base/cleanup.h"
#include "base/progress.h"
#include "format/feature.h"
#include "format/input.h"
#include "format/record.h"
#include "format/run_status.h"

/* Whole records that lie together in memory; about 256 KiB. */
struct block {
	const uint8_t *bytes; /* NULL while they are dropped */
	size_t size;
	uint64_t position;
	bool droppable; /* they were decompressed, and the side records among them have copies */
	uint32_t record_count, sample_count;
	uint32_t first_record, first_sample; /* how many lie in the blocks before */
};

/* It has its type at hand, so that a search for a rare one need not read the file. */
struct state_record {
	uint64_t position;
	uint32_t type;
};

struct type_count {
	uint32_t type;
	uint64_t count;
};

/* How the writer's behaviour differs from perf's. Only simpleperf sets these. */
struct quirks {
	bool callers_in_calls; /* return addresses are already moved back into their calls */
	bool unmarked_chains;  /* a chain starts without a marker, and need not repeat the ip */
	bool unwound_chains;   /* a chain may come from unwinding, so it is whole as it stands */
	bool unset_dump_size;  /* dyn_size can be zero although the stack was copied */
	bool named_jit_caches; /* generated code lies in named files, or in no mapping at all */
	bool kernel_mapped_at_text; /* the kernel's map has no reference symbol */
	bool waits_end_at_samples;  /* without switch records, a wait lasts to the next sample */
};

struct recording {
	char *path;       /* as given */
	int64_t mtime_ns; /* when the file was last written; for a pipe, when it ended */
	bool swapped;     /* the writer's byte order is not ours */
	bool simpleperf;  /* it was written by simpleperf */
	struct quirks quirks;
	const char *container; /* "file", "pipe", "directory" or "quipper" */
	uint64_t size;         /* of all its files */
	char *kcore_directory; /* the kallsyms, modules and kcore that --kcore saved; or NULL */

	struct attr *attrs;
	uint32_t attr_count;

	struct block *blocks;
	size_t block_count;
	uint32_t record_count, sample_count;

	/*
	 * perf writes in rounds, and a record is never older than those of two rounds before. So
	 * every record older than the samples of the first `ready_blocks` has been read, as has
	 * every record older than those before `settled_position`. Attrs and features are valid
	 * once a block is ready.
	 */
	size_t ready_blocks;
	uint64_t settled_position;
	bool complete;       /* everything is read, ready and settled */
	bool from_pipe;      /* its records are taken as they arrive */
	bool fed;            /* and they come through format/feed.h */
	bool revised;        /* attrs or features changed after a block was ready */
	uint64_t bytes_read; /* of `size` */

	GArray *side_records;  /* uint64_t positions of all that are not samples, rising */
	GArray *state_records; /* struct state_record: those but context switches, which can be
				  millions */
	GArray *type_counts;   /* struct type_count, by rising type */

	struct bytes features[FEATURE_COUNT]; /* `data` is NULL for those that are absent */
	GArray *build_ids; /* struct build_id_entry, from the feature and from records */
	const char *hostname, *os_release, *arch; /* NULL where the file does not say */
	struct run_status run_status;             /* the last that was read */
	uint32_t run_status_records;              /* 0 also if the status came another way */

	GPtrArray *damage; /* char *: one line for each thing that was cut off or unreadable */

	struct recording_state *state;
};

/* Whether the bytes begin a perf.data or a quipper message. */
bool recording_recognise(struct bytes start);

/* Whether they begin what perf writes to a pipe, which can be read while it arrives. */
bool recording_is_stream(struct bytes start);

/*
 * Reads the header, and takes ownership of the file's pipe. With `droppable`, decompressed samples
 * can be freed later. Errors here and in recording_read do not name the path.
 */
MUST_CHECK struct recording *recording_begin(struct input_file *file, unsigned jobs, bool droppable,
					     struct progress *progress, GError **error);

/* Reads about `size` more bytes of records; from a pipe, at most what has arrived. */
MUST_CHECK bool recording_read(struct recording *recording, size_t size, struct progress *progress,
			       GError **error);

/* Waits briefly for more to arrive on its pipe, if it has one. Touches nothing else. */
void recording_wait(const struct recording *recording);

/* Frees the decompressed samples of the blocks before `end_block`, as far as it can. */
void recording_drop_samples(struct recording *recording, size_t end_block);

/* Whether some samples were dropped, or can be. */
bool recording_may_drop_samples(const struct recording *recording);

/* Decompresses the dropped samples again, and keeps them. The recording must be complete. */
MUST_CHECK bool recording_restore_samples(struct recording *recording, unsigned jobs,
					  struct progress *progress, GError **error);

/* Reads a whole file, a --threads directory, or "-" for standard input. Errors name the path. */
MUST_CHECK struct recording *recording_open(const char *path, unsigned jobs,
					    struct progress *progress, GError **error);

/* Reads from memory, which must outlive the recording. `name` is used as the path. */
MUST_CHECK struct recording *recording_open_bytes(const char *name, const void *bytes, size_t size,
						  GError **error);

/* Like recording_open_bytes, but keeps a reference to the bytes. */
MUST_CHECK struct recording *recording_open_shared(const char *name, GBytes *bytes, GError **error);

/*
 * What was read so far, for another thread to decode while the reading goes on. It shares the
 * bytes, so it must be freed first. It keeps the samples that are not dropped yet.
 */
struct recording *recording_copy(const struct recording *recording);
void recording_free(struct recording *recording);
DEFINE_OWNED(recording);

/* Start with a zeroed record; false after the block's last. */
bool block_next_record(const struct recording *recording, const struct block *block,
		       struct record *record);

/* `position` must be a record's. */
struct record recording_record_at(const struct recording *recording, uint64_t position);

/* The same where its block is known. */
struct record block_record_at(const struct recording *recording, const struct block *block,
			      uint64_t position);

/* The index of the attr that owns an id; NO_ID if none does. */
uint32_t recording_find_attr(const struct recording *recording, uint64_t id);

/* How many records of a type there are, compressed and split ones included. */
uint64_t recording_type_count(const struct recording *recording, uint32_t type);

static inline bool recording_has_switch_records(const struct recording *recording)
{
	return recording_type_count(recording, PERF_RECORD_SWITCH) ||
	       recording_type_count(recording, PERF_RECORD_SWITCH_CPU_WIDE);
}

/* Both are false if the recording does not give its kernel's release, such as "6.12". */
static inline bool recording_kernel_is_from(const struct recording *recording, const char *release)
{
	return recording->os_release && strverscmp(recording->os_release, release) >= 0;
}

static inline bool recording_kernel_is_before(const struct recording *recording,
					      const char *release)
{
	return recording_kernel_is_from(recording, "2.6") &&
	       !recording_kernel_is_from(recording, release);
}

/* The last TIME_CONV record; NULL if there is none. */
const struct time_conv_record *recording_time_conv(const struct recording *recording);

static inline struct cursor recording_feature(const struct recording *recording,
					      enum feature feature)
{
	return cursor_over(recording->features[feature], recording->swapped);
}

static inline struct state_record recording_state_record(const struct recording *recording,
							 guint index)
{
	return g_array_index(recording->state_records, struct state_record, index);
}

/* Steps through the state records whose types lie in a range. Start with `*at` at 0. */
bool recording_next_record(const struct recording *recording, uint32_t first_type,
			   uint32_t last_type, guint *at, struct record *record);

/* The same for one type, decoded. It skips those that are unreadable. */
bool recording_next_body(const struct recording *recording, uint32_t type, guint *at,
			 struct record_body *body);

/* Whether its last attr is that of sleepers: see own_records.h. */
static inline bool recording_has_sleepers(const struct recording *recording)
{
	return attrs_of_perf(recording->attrs, recording->attr_count) < recording->attr_count;
}
