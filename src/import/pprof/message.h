/*
 * A pprof profile, read in place. Opening it indexes its strings and the messages that have ids;
 * the samples are only ever walked. A few bytes can stand for much memory, since ids repeat, so
 * all that the import will keep is first charged against a limit that follows the file's size.
 */
#pragma once

#include "base/error.h"
#include "base/index.h"
#include "format/protobuf.h"

/* The numbers of the fields that are read. Strings are indexes into the table of strings. */
enum {
	ID_FIELD = 1, /* of a mapping, a location or a function */

	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE,
	SAMPLE_LABEL,

	LABEL_KEY = 1,
	LABEL_TEXT,
	LABEL_NUMBER,

	MAPPING_PATH = 5,
	MAPPING_BUILD_ID,

	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,

	LINE_FUNCTION = 1,
	LINE_NUMBER,

	FUNCTION_NAME = 2,
	FUNCTION_SYMBOL,
	FUNCTION_FILE,

	FLAT_FIELDS = 7,
};

/* The numbers in a message, by field; 0 for those that it lacks. */
struct flat_message {
	uint64_t fields[FLAT_FIELDS];
};

/* Messages by the ids that they give themselves. Entry 0 is empty, and stands for unlisted ids. */
struct message_table {
	struct index ids;
	GArray *messages; /* struct bytes */
};

struct value_type {
	const char *name, *unit;
};

struct pprof_message {
	struct bytes file;
	GString *texts;       /* the strings, each with a NUL */
	GArray *text_offsets; /* uint32_t, and one more for the end */
	struct message_table mappings, locations, functions;
	uint16_t *frame_counts; /* by entry of `locations`; from 1 to MAX_STACK_DEPTH */

	GArray *value_types; /* struct value_type */
	struct value_type period_type;
	uint64_t period, duration_ns;
	const char *default_type, *drop_frames, *keep_frames;
	size_t sample_count;

	uint64_t charged; /* about the bytes that the import will need */
	bool is_malformed;
};

bool pprof_recognise(struct bytes start);

/* Call pprof_message_fini also after a failure. */
MUST_CHECK bool pprof_message_open(struct pprof_message *message, struct bytes file,
				   GError **error);
void pprof_message_fini(struct pprof_message *message);

/* Fails if what was read so far is malformed, or is charged more than the limit. */
MUST_CHECK bool pprof_message_check(const struct pprof_message *message, GError **error);

/* `rest` starts as a cursor over the file. */
bool pprof_next_sample(struct cursor *rest, struct bytes *sample);

/* "" for an index that the table lacks. */
const char *pprof_text(const struct pprof_message *message, uint64_t index);

struct flat_message pprof_flatten(struct pprof_message *message, struct bytes bytes);

/* The entry of an id. Most writers count them from 1, which spares the lookup. */
static inline uint32_t message_table_find(const struct message_table *table, uint64_t id)
{
	if (id < table->ids.count && !memcmp(index_key(&table->ids, (uint32_t)id), &id, sizeof id))
		return (uint32_t)id;

	uint32_t entry = index_find(&table->ids, &id, sizeof id);

	return entry == NO_ID ? 0 : entry;
}

static inline struct bytes message_table_at(const struct message_table *table, uint32_t entry)
{
	return g_array_index(table->messages, struct bytes, entry);
}
