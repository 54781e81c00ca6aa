/* Creating and freeing a recording, and lookups in it. */
#include "format/layout/framing.h"
#include "format/read/scan.h"

static void clear_segment(void *segment)
{
	g_clear_pointer(&((struct inflated_segment *)segment)->memory, g_bytes_unref);
}

struct recording *recording_new(const char *path)
{
	struct recording *recording = g_new0(struct recording, 1);
	struct recording_state *state = recording->state = g_new0(struct recording_state, 1);

	recording->path = g_strdup(path);
	recording->side_records = g_array_new(false, false, sizeof(uint64_t));
	recording->state_records = g_array_new(false, false, sizeof(struct state_record));
	recording->type_counts = g_array_new(false, false, sizeof(struct type_count));
	recording->build_ids = g_array_new(false, false, sizeof(struct build_id_entry));
	recording->damage = g_ptr_array_new_with_free_func(g_free);
	state->memory = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	state->strings = g_string_chunk_new(256);
	state->blocks = g_array_new(false, false, sizeof(struct block));
	state->streams = g_array_new(false, false, sizeof(struct record_stream));
	state->segments = g_array_new(false, false, sizeof(struct inflated_segment));
	g_array_set_clear_func(state->segments, clear_segment);
	state->side_copies = g_ptr_array_new();
	state->attrs = g_array_new(false, false, sizeof(struct attr));
	g_array_set_clear_func(state->attrs, (GDestroyNotify)attr_fini);
	index_init(&state->ids, sizeof(uint64_t));
	state->id_owners = g_array_new(false, false, sizeof(uint32_t));
	state->event_types = g_array_new(false, false, sizeof(struct bytes));
	state->meta = g_hash_table_new(g_str_hash, g_str_equal);
	return recording;
}

void recording_free(struct recording *recording)
{
	struct recording_state *state = recording->state;

	g_clear_pointer(&state->scan, scan_free);
	g_clear_pointer(&state->restored, recording_free);
	g_ptr_array_unref(state->side_copies);
	g_array_unref(state->segments);
	g_array_unref(state->streams);
	g_array_unref(state->blocks);
	if (state->tracepoints)
		tracepoints_free(state->tracepoints);
	g_free(state->time_conv);
	g_hash_table_unref(state->meta);
	g_array_unref(state->event_types);
	g_array_unref(state->id_owners);
	index_fini(&state->ids);
	g_array_unref(state->attrs);
	g_clear_pointer(&state->strings, g_string_chunk_free);
	g_clear_pointer(&state->memory, g_ptr_array_unref);
	g_free(state);
	g_ptr_array_unref(recording->damage);
	g_array_unref(recording->build_ids);
	g_array_unref(recording->type_counts);
	g_array_unref(recording->side_records);
	g_array_unref(recording->state_records);

	g_free(recording->kcore_directory);
	g_free(recording->path);
	g_free(recording);
}

struct bytes recording_keep(struct recording *recording, GBytes *memory)
{
	g_ptr_array_add(recording->state->memory, memory);
	return (struct bytes){ g_bytes_get_data(memory, NULL), g_bytes_get_size(memory) };
}

void recording_note_damage(struct recording *recording, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_ptr_array_add(recording->damage, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

void recording_add_id(struct recording *recording, uint32_t attr, uint64_t id)
{
	struct recording_state *state = recording->state;

	if (index_intern(&state->ids, &id, sizeof id) < state->id_owners->len)
		return;
	g_array_append_val(state->id_owners, attr);
	g_array_append_val(recording->attrs[attr].ids, id);
}

bool recording_add_attr(struct recording *recording, struct attr attr, struct words ids,
			GError **error)
{
	GArray *attrs = recording->state->attrs;

	if (attrs->len == MAX_ATTRS)
		return error_set(error, ERROR_IO, "has more than %d events", MAX_ATTRS);
	attr.ids = g_array_new(false, false, sizeof(uint64_t));
	g_array_append_val(attrs, attr);
	recording->attrs = &g_array_index(attrs, struct attr, 0);
	recording->attr_count = attrs->len;
	for (size_t i = 0; i < ids.count; i++)
		recording_add_id(recording, attrs->len - 1, words_get(ids, i));
	return true;
}

uint32_t recording_find_attr(const struct recording *recording, uint64_t id)
{
	const struct recording_state *state = recording->state;
	uint32_t found = index_find(&state->ids, &id, sizeof id);

	return found == NO_ID ? NO_ID : g_array_index(state->id_owners, uint32_t, found);
}

/* Inlined, because copying the struct that a call returns causes a store-forwarding stall. */
static inline __attribute__((always_inline)) struct record
record_in(const struct recording *recording, const struct block *block, size_t offset)
{
	struct bytes rest = { block->bytes + offset, block->size - offset };
	struct record_frame frame = frame_read(rest, recording->swapped);

	/* The scan found it whole, but a mapped file can be overwritten since. */
	if (G_UNLIKELY(!frame_is_whole(frame, rest.size)))
		frame = (struct record_frame){ .size = rest.size };
	return (struct record){ rest.data, (size_t)frame.size, block->position + offset, frame.type,
				frame.misc };
}

bool block_next_record(const struct recording *recording, const struct block *block,
		       struct record *record)
{
	size_t offset = record->bytes ? (size_t)(record->bytes - block->bytes) + record->size : 0;

	if (offset >= block->size || !block->bytes)
		return false;
	*record = record_in(recording, block, offset);
	return true;
}

struct record block_record_at(const struct recording *recording, const struct block *block,
			      uint64_t position)
{
	if (G_UNLIKELY(block->droppable)) {
		static const uint8_t no_record[RECORD_HEADER_SIZE];
		struct block copy = { recording_side_copy(recording, position), SIZE_MAX,
				      .position = position };

		if (copy.bytes)
			return record_in(recording, &copy, 0);
		if (!block->bytes)
			return (struct record){ no_record, sizeof no_record, .position = position };
	}
	return record_in(recording, block, (size_t)(position - block->position));
}

struct record recording_record_at(const struct recording *recording, uint64_t position)
{
	const struct block *block = recording->blocks;

	for (size_t count = recording->block_count; count > 1; count -= count / 2)
		if (block[count / 2].position <= position)
			block += count / 2;
	return block_record_at(recording, block, position);
}

uint64_t recording_type_count(const struct recording *recording, uint32_t type)
{
	for (unsigned i = 0; i < recording->type_counts->len; i++) {
		struct type_count entry =
			g_array_index(recording->type_counts, struct type_count, i);

		if (entry.type >= type)
			return entry.type == type ? entry.count : 0;
	}
	return 0;
}

const struct time_conv_record *recording_time_conv(const struct recording *recording)
{
	return recording->state->time_conv;
}

bool recording_next_record(const struct recording *recording, uint32_t first_type,
			   uint32_t last_type, guint *at, struct record *record)
{
	while (*at < recording->state_records->len) {
		struct state_record listed = recording_state_record(recording, (*at)++);

		if (listed.type < first_type || listed.type > last_type)
			continue;
		*record = recording_record_at(recording, listed.position);
		if (record->type == listed.type) /* unless the file was overwritten */
			return true;
	}
	return false;
}

bool recording_next_body(const struct recording *recording, uint32_t type, guint *at,
			 struct record_body *body)
{
	for (struct record record; recording_next_record(recording, type, type, at, &record);)
		if (record_decode(recording, &record, body))
			return true;
	return false;
}
