/* What the importer of one format is given. */
#pragma once

#include "format/input.h"
#include "import/import.h"
#include "profile/builder.h"

/* One of the files. It outlives restarts, and every profile that was made from it. */
struct import_input {
	char *path;
	struct input_file *file;         /* NULL until opened */
	const struct importer *importer; /* NULL until recognised */
	struct recording *recording;     /* the perf importer's */
	bool is_cut;                     /* it was compressed, and ends early */
	GError *failure;                 /* why it cannot be read, or not any further */
};

struct import_context {
	struct profile *profile;
	struct progress *progress;
	struct binary_store *binaries; /* see struct import_options, as for the next */
	const struct trace_consumer *traces;
	enum batching {
		BATCH_TO_SHOW,
		BATCH_TO_SAVE_MEMORY, /* only compressed files */
		BATCH_NEVER,
	} batching;
	struct perf_import *perf; /* NULL until a file needs it; the profile owns it */
};

struct importer {
	const char *format;

	/* `start` is the whole file, or at least its first megabyte. */
	bool (*recognise)(struct bytes start);

	/* Fills in a source that was just added. The error does not name the path. */
	bool (*read)(struct import_context *context, uint32_t source, struct import_input *input,
		     GError **error);
};

extern const struct importer perf_importer, pprof_importer, script_importer, folded_importer;

/* Opens the input if need be, and finds its importer. The error does not name the path. */
MUST_CHECK bool import_input_open(struct import_input *input, struct progress *progress,
				  GError **error);
