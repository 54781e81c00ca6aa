/*
 * Writes a file-mode perf.data: first the attrs, then records as they come, then the features. The
 * header states the size of the records, so where the output cannot be patched afterwards, as with
 * a pipe, they are held back until the end.
 */
#pragma once

#include "base/output.h"
#include "format/recording.h"

struct writer_options {
	const struct attr *attrs; /* must outlive the writer; their names are stored too */
	uint32_t attr_count;
	bool swapped; /* that of any recording whose records or features are copied */
	bool compress;
	bool keeps_file; /* for writer_take; the output must be in memory, and is only scratch */
};

/* The output must still be empty. */
struct writer *writer_new(struct output *output, const struct writer_options *options);
void writer_free(struct writer *writer);
DEFINE_OWNED(writer);

/* Takes the build IDs and all features but those that describe the old container. */
void writer_copy_features(struct writer *writer, const struct recording *recording);

/* Replaces a feature by an empty one, and gives the packer to fill it with. */
struct packer writer_begin_feature(struct writer *writer, enum feature feature);
void writer_remove_feature(struct writer *writer, enum feature feature);
void writer_set_sample_times(struct writer *writer, uint64_t first_ns, uint64_t last_ns);
void writer_set_build_ids(struct writer *writer, const struct build_id_entry *entries,
			  size_t count);

/* Skips the records that carry header data in a pipe. */
void writer_copy_record(struct writer *writer, const struct record *record);

/* Encodes by the attr that the record's origin names. False if it is too large for a record. */
MUST_CHECK bool writer_add_record(struct writer *writer, const struct record_body *body);

void writer_add_run_status(struct writer *writer, struct run_status status);

/* Hands all the records so far to the system. */
void writer_flush(struct writer *writer);

/* Writes the rest. The caller still has to finish the output. */
MUST_CHECK bool writer_finish(struct writer *writer, GError **error);

/* The finished file, which may be larger than memory. Once only, and with `keeps_file`. */
MUST_CHECK GBytes *writer_take(struct writer *writer, GError **error);
