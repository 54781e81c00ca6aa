/*
 * The fields of a tracepoint's RAW data, as the recording's own tracing data lays them out. That
 * is parsed on first use. Any thread may call these.
 */
#pragma once

#include "format/recording.h"

/* NULL-terminated, without the common_ fields; NULL unless the attr is a known tracepoint. */
const char *const *tracepoint_field_names(const struct recording *recording, uint32_t attr);

/* `index` is into those names. Both fail where the sample is too short to hold it. */
MUST_CHECK bool tracepoint_field_number(const struct recording *recording,
					const struct sample *sample, size_t index, int64_t *value);
MUST_CHECK bool tracepoint_append_field(const struct recording *recording,
					const struct sample *sample, size_t index, GString *out);

/*
 * The sample as the tracepoint's own print format words it, which is what perf script shows; as
 * name=value pairs where that format is not safe to run.
 */
MUST_CHECK bool tracepoint_append_message(const struct recording *recording,
					  const struct sample *sample, GString *out);

/* Copies FEATURE_TRACING_DATA but for its end, which names the tasks of the whole machine. */
void tracing_data_copy_without_commands(struct bytes data, struct pen pen);
