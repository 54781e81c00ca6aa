/*
 * Reads a key's value from frames or rows. A key first gives a cheap code, such as a thread's id.
 * It formats the code as text only the first time that it sees it.
 */
#pragma once

#include "analysis/name_aliases.h"
#include "analysis/table.h"
#include "base/arena.h"
#include "base/index.h"

struct key_reader;

/* What a key's value follows from, so that it can be read once for each of those. */
enum key_source {
	KEY_OF_ROW,
	KEY_OF_THREAD,
	KEY_OF_STACK,
	KEY_OF_FUNCTION, /* these two describe frames */
	KEY_OF_LINE,
};

struct key {
	struct key_info info;

	/* `item` is a frame, NO_ID for HIDDEN_FUNCTION, or a row. */
	uint64_t (*code)(struct key_reader *reader, uint32_t item);

	/* Fills reader->label, and whatever else of the value applies. */
	void (*make_label)(struct key_reader *reader, uint64_t code, struct key_value *value);

	enum key_source source;
	unsigned needs; /* traits of the event */
	void (*append_part)(uint64_t data_src, GString *out);
	bool (*prepare)(const struct profile *profile, GError **error); /* may be NULL */
	const char *recipe;                                             /* what records them */
	const char *event_stem; /* the derived event that suits it */
	const char *field;      /* of a tracepoint */
	bool unformatted;       /* use the field's number, not its formatted text */
	bool yields_to_field;   /* a tracepoint's field of that name comes first */
};

static inline bool key_of_frames(const struct key *key)
{
	return key->source >= KEY_OF_FUNCTION;
}

/* The distinct values of one key. Readers of several views share them, which is what joins rows. */
struct key_values {
	GStringChunk *labels;
	struct index identities;
	GPtrArray *values; /* struct key_value, in the arena */
	struct arena arena;
	struct name_aliases *name_aliases; /* between files; else NULL */
};

struct key_reader {
	struct profile *profile;
	struct key key;
	struct key_values *values;
	struct index codes;
	GArray *value_of_code; /* uint32_t */
	uint64_t last_code;
	uint32_t last_value;
	GString *label;
	const struct source_line *lines;
	struct contexts *contexts;
	GHashTable *field_texts; /* of a field's numbers */
	const void *field_texts_attr;
};

/* For keys whose code points to an object, or a string that may be NULL. */
void label_object(struct key_reader *reader, uint64_t code, struct key_value *value);
void label_string(struct key_reader *reader, uint64_t code, struct key_value *value);

/* Fails with advice where the event cannot supply the key. */
MUST_CHECK bool key_find(const struct profile *profile, uint32_t event, const char *name,
			 struct key *key, GError **error);

void key_values_init(struct key_values *values, struct name_aliases *name_aliases);
void key_values_fini(struct key_values *values);

static inline const struct key_value *key_values_get(const struct key_values *values, uint32_t id)
{
	return values->values->pdata[id];
}

void key_reader_init(struct key_reader *reader, struct profile *profile, const struct key *key,
		     struct key_values *values);
void key_reader_fini(struct key_reader *reader);

/* The id of the item's value. */
uint32_t key_reader_read(struct key_reader *reader, uint32_t item);
