/*
 * Makes synthetic recordings for tests. Set the container's options first, then add events, then
 * records. If no event was added by the first record, a "cycles" event is. Mistakes abort the test.
 *
 *	OWNED(builder) *builder = builder_new();
 *	builder_exec(builder, 1, 7, "sh");
 *	builder_mmap(builder, 2, 7, 0x1000, 0x1000, 0, "/bin/sh");
 *	builder_sample(builder, 3, 7, 7, 100, WORDS(0x1010, 0x1020));
 *	OWNED(recording) *recording = builder_open(builder);
 */
#pragma once

#include "format/recording.h"

#define WORDS(...) \
	words_of((const uint64_t[]){ __VA_ARGS__ }, \
		 sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

#define BUILDER_SAMPLE_TYPE \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

/* Attr N has the one id BUILDER_FIRST_ID + N, unless it came with ids. */
enum {
	BUILDER_FIRST_ID = 100
};

struct builder {
	bool swapped;
	bool pipe;
	bool compress; /* in file mode */

	/* What the short calls below put in their records; change them at any time. */
	uint32_t attr, cpu;

	GArray *attrs;    /* struct attr */
	GString *records; /* bytes may be appended */
	GString *features[FEATURE_COUNT];
	GArray *build_ids;
	GPtrArray *tracepoints;
	GStringChunk *strings;
};

struct builder *builder_new(void);
void builder_free(struct builder *builder);
DEFINE_OWNED(builder);

/* These three return the attr's index. This one copies the name and takes over any ids. */
uint32_t builder_attr(struct builder *builder, const char *name, struct attr attr);

/* Has BUILDER_SAMPLE_TYPE and `more_fields`, sample_id_all and comm_exec. */
uint32_t builder_event(struct builder *builder, const char *name, uint64_t more_fields);

/*
 * An event "system:name" with RAW data, and its tracing data. `fields` are the lines of a tracefs
 * format file that follow the eight bytes of common fields; `print` is its print format.
 */
uint32_t builder_tracepoint(struct builder *builder, const char *system, const char *name,
			    const char *fields, const char *print);

/* An attr to adjust, before any record is added. */
struct attr *builder_attr_at(struct builder *builder, uint32_t index);

/* Any record, by the attr that its origin names. An id of 0 becomes that attr's. */
void builder_record(struct builder *builder, const struct record_body *body);
void builder_full_sample(struct builder *builder, uint16_t misc, const struct sample *sample);

void builder_run_status(struct builder *builder, struct run_status status);

/* A header and a body, as they are. */
void builder_raw_record(struct builder *builder, uint32_t type, uint16_t misc, struct bytes body);

struct origin builder_origin(const struct builder *builder, uint64_t time_ns, uint32_t pid,
			     uint32_t tid);

void builder_comm(struct builder *builder, uint64_t time_ns, uint32_t pid, uint32_t tid,
		  const char *name);
void builder_exec(struct builder *builder, uint64_t time_ns, uint32_t pid, const char *name);
void builder_fork(struct builder *builder, uint64_t time_ns, uint32_t pid, uint32_t tid,
		  uint32_t parent_pid, uint32_t parent_tid);
void builder_exit(struct builder *builder, uint64_t time_ns, uint32_t pid, uint32_t tid);

/* An executable MMAP2; the kernel's if `pid` is RECORD_UNKNOWN. */
void builder_mmap(struct builder *builder, uint64_t time_ns, uint32_t pid, uint64_t start,
		  uint64_t length, uint64_t pgoff, const char *path);

/*
 * The callchain is leaf first, and may have context markers. Its first address is the sample's ip,
 * which is the kernel's if the chain starts with PERF_CONTEXT_KERNEL.
 */
void builder_sample(struct builder *builder, uint64_t time_ns, uint32_t pid, uint32_t tid,
		    uint64_t period, struct words callchain);

/* The same with RAW data, from the common fields on, and a period of 1. */
void builder_raw_sample(struct builder *builder, uint64_t time_ns, uint32_t pid, uint32_t tid,
			struct words callchain, struct bytes raw);

/* Starts a feature anew, and gives the packer to fill it with. */
struct packer builder_feature(struct builder *builder, enum feature feature);
void builder_string_feature(struct builder *builder, enum feature feature, const char *text);

/* An entry of the build ID table; the kernel's for "[kernel..." and for a .ko. */
void builder_build_id(struct builder *builder, const char *path, struct build_id id);

/* The recording so far. The results do not need the builder. */
GBytes *builder_bytes(struct builder *builder);
struct recording *builder_open(struct builder *builder);
void builder_save(struct builder *builder, const char *path);
