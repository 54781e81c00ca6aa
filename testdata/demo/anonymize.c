/* Copies a recording from standard input to standard output without what describes its machine. */
#include "format/writer.h"

static const enum feature kept_features[] = { FEATURE_BUILD_ID, FEATURE_ARCH, FEATURE_EVENTS,
					      FEATURE_FILE };

static bool is_kept(enum feature feature)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kept_features); i++)
		if (kept_features[i] == feature)
			return true;
	return false;
}

/* perf's own records and the kernel's mappings tell of CPUs, clocks and modules. */
static bool is_of_workload(const struct record *record)
{
	return record->type <= PERF_RECORD_MMAP2 &&
	       (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL;
}

static bool anonymize(GError **error)
{
	OWNED(recording) *recording = recording_open("-", 1, NULL, error);
	OWNED(output) *output = recording ? output_new(NULL, OUTPUT_BINARY, error) : NULL;

	if (!output)
		return false;

	struct writer_options options = { .attrs = recording->attrs,
					  .attr_count = recording->attr_count };
	OWNED(writer) *writer = writer_new(output, &options);

	writer_copy_features(writer, recording);
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
		if (!is_kept(feature))
			writer_remove_feature(writer, feature);
	for (size_t i = 0; i < recording->block_count; i++)
		for (struct record record = { 0 };
		     block_next_record(recording, &recording->blocks[i], &record);)
			if (is_of_workload(&record))
				writer_copy_record(writer, &record);
	return writer_finish(writer, error) && output_finish(output, error);
}

int main(void)
{
	g_autoptr(GError) error = NULL;

	if (anonymize(&error))
		return EXIT_SUCCESS;
	g_printerr("anonymize: %s\n", error->message);
	return EXIT_FAILURE;
}
