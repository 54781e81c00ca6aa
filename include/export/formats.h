/*
 * The formats that a view can be exported in: one row each, serving `export --format` and the
 * browser alike.
 */
#pragma once

#include "analysis/comparison.h"
#include "base/output.h"

struct export_request {
	struct view *view;
	struct view *base;                   /* NULL unless comparing */
	const struct comparison *comparison; /* NULL unless comparing */
	struct progress *progress;
	GPtrArray *notices; /* char *: the writer adds what the user should know */

	bool inverted;                        /* svg */
	bool strip_names;                     /* quipper */
	bool unwind, embed_symbols, compress; /* perf.data */
};

void export_notice(const struct export_request *request, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

/* A failure of the output itself is left for output_finish to report. */
typedef bool export_fn(const struct export_request *request, struct output *output, GError **error);

/*
 * What a format contains, and so what the load must compute. Each needs less than the one before.
 */
enum export_content {
	EXPORT_NAMES,
	EXPORT_NAMES_AS_PERF,  /* inlined frames only in stacks that were unwound */
	EXPORT_MAPPED_RECORDS, /* no names, but whether each sample lies in a mapping */
	EXPORT_RECORDS,
};

struct export_format {
	const char *name;
	const char *suffix; /* of a file name, with its dot */
	const char *help;
	enum output_flags output_flags;
	bool all_events;  /* what to set in the selection */
	bool skips_looks; /* but not that of sleepers, unless it is chosen */
	bool compares;    /* makes use of a base */
	bool raw;         /* holds addresses or memory, and so is as private as the recording */
	enum export_content content;
	bool (*check_sources)(const struct profile *profile,
			      GError **error); /* NULL accepts all sources */
	export_fn *write;
};

/* NULL past the last, or for an unknown name. `extract` is the format named "perf". */
const struct export_format *export_format_at(size_t index);
const struct export_format *export_format_find(const char *name);

/* Makes the selection take the events that the format writes. */
void export_format_choose_events(const struct export_format *format, struct selection *selection);

static inline bool export_has_names(const struct export_format *format)
{
	return format->content < EXPORT_MAPPED_RECORDS;
}

/*
 * Turns off the load options that neither the export nor its selection needs. The request's views
 * may be NULL.
 */
void export_trim_load(const struct export_format *format, const struct export_request *request,
		      const struct selection *selection, struct load_options *load);

/* Refuses an input, a file that the recordings name, and a write-protected one. */
MUST_CHECK bool export_check_path(const struct export_request *request, const char *path,
				  GError **error);

/* Checks the path and opens it as output_new does, then writes and finishes it. */
MUST_CHECK bool export_to_path(const struct export_format *format,
			       const struct export_request *request, const char *path,
			       GError **error);
