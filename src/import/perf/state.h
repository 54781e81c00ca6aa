/* What the steps of importing perf.data share with each other. */
#pragma once

#include "import/perf/perf.h"
#include "import/perf/stacks/locator.h"
#include "import/perf/stacks/walk_context.h"
#include "import/records.h"

/* perf's off-CPU totals carry made-up times from here on, so that they sort last. */
#define FIRST_FAKE_TIME 0xffffffff00000000

/* One perf record command: usually one file, but --switch-output makes several. */
struct perf_run {
	uint32_t id;
	GPtrArray *files;    /* struct perf_file, in the order written */
	struct model *model; /* NULL until records were read, like the symbolizer */
	struct symbolizer *symbolizer;
	_Atomic bool beyond_kernel; /* a sample had such an address: see symbols/kernel_space.h */
	_Atomic bool has_outsiders; /* see outsiders.c */
	bool sought_late_modules;
	GArray *links; /* struct object_link, by the model's id */
};

struct perf_file {
	struct records records; /* first, since a source points here */
	struct perf_import *import;
	struct perf_run *run;
	struct import_input *input;
	uint32_t source;
	struct walk_context *walk_context; /* NULL until records were read */
	uint16_t *event_of_attr;
	uint32_t attr_count; /* of those */
	size_t resolved_blocks, batch_end;
};

struct perf_import {
	struct import_context context;
	GPtrArray *files; /* struct perf_file, in the order of reading */
	GPtrArray *runs;
	guint next_file;

	uint64_t bytes_done, bytes_total; /* of the files */

	struct binary_store *binaries;
	struct text_lines *kallsyms; /* being read ahead, until a symbolizer takes it */
	GHashTable *shared_objects;  /* see objects.c */
	struct location_table *locations;
	uint32_t committed_stacks;
	struct resolver *resolver;
};

static inline struct perf_file *perf_file_of(const struct source *source)
{
	return (struct perf_file *)source->records;
}

static inline const struct perf_file *perf_run_file(const struct perf_run *run, size_t index)
{
	return run->files->pdata[index];
}

static inline const struct object_link *perf_run_links(const struct perf_run *run)
{
	return (const void *)run->links->data;
}

/* Finds the files that continue each other, and puts them in the order in which to read them. */
void runs_find(struct perf_import *import);
void runs_free(struct perf_import *import);

/* Fills in what the recording says of its host and clock. */
void source_describe(struct profile *profile, const struct perf_file *file);

/* False past the limit on events. */
MUST_CHECK bool events_add_recorded(struct profile *profile, struct perf_file *file);

/* Gives the profile the objects that the file's model has gained. */
void objects_link(struct perf_import *import, const struct perf_file *file);

/* Makes rows of the ready blocks of some files, which follow each other. */
struct resolver *resolver_new(struct perf_import *import);
void resolver_run(struct resolver *resolver, struct perf_file *const *files, size_t count);
void resolver_free(struct resolver *resolver);

/* Decodes a SAMPLE as the load sees it, with what perf's off-CPU mode hides in RAW put in place. */
MUST_CHECK bool decode_sample(const struct recording *recording, struct record *record,
			      struct sample *sample);

/* perf record --off-cpu: each sample is a wait, or the sum of the waits of one stack. */
static inline bool attr_holds_waits(const struct attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && g_str_has_prefix(attr->name, "offcpu-time");
}

/* Whether its periods are nanoseconds on a CPU. */
bool attr_counts_cpu_time(const struct attr *attr);

/* The first recorded event that some file's attr makes fit; NO_ID if there is none. */
uint32_t events_find(const struct perf_import *import, const struct profile *profile,
		     bool (*fits)(const struct attr *), bool must_have_samples);

void faults_add_incidents(struct profile *profile, const struct perf_file *file,
			  const struct run_status *status);

/* Whether it was taken in user space, or in a call from there. */
bool sample_ran_user_code(const struct sample *sample, uint16_t misc);

/* The steps of perf_import_derive. */
void faults_collect(const struct perf_import *import, struct profile *profile);
void runs_measure(const struct perf_import *import, struct profile *profile);
void commands_assign(const struct perf_import *import, struct profile *profile);
void outsiders_separate(const struct perf_import *import, struct profile *profile);
void expand_counters(const struct perf_import *import, struct profile *profile);
void events_derive(const struct perf_import *import, struct profile *profile);
