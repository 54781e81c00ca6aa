/* The outermost fields are taken apart here, so that only one event is unpacked at a time. */
#include "format/quipper/decode.h"

#include "base/text.h"
#include "format/protobuf.h"
#include "format/quipper/transfer.h"
#include "format/spool.h"
#include "format/state.h"

enum {
	FIRST_PART_TAG = 1 << 3 | PROTOBUF_DELIMITED,
	EVENT_TAG = 2 << 3 | PROTOBUF_DELIMITED,
	MAX_OTHER_FIELDS = 1 << 18,
};

/* Returns the tag; `contents` is what a length delimits. */
static uint64_t read_field(struct cursor *cursor, struct bytes *contents)
{
	struct protobuf_field field = protobuf_read(cursor);

	if (field.type != PROTOBUF_VARINT && field.type != PROTOBUF_DELIMITED)
		cursor_fail(cursor);
	*contents = field.bytes;
	return field.number << 3 | field.type;
}

/* It starts with the first file attr, which starts with its attr, which starts with its type. */
bool quipper_recognise(struct bytes file)
{
	struct cursor cursor = cursor_over(file, false);

	for (int level = 0; level < 2; level++) {
		if (cursor_u8(&cursor) != FIRST_PART_TAG)
			return false;
		cursor_varint(&cursor);
	}
	return cursor_u8(&cursor) == (1 << 3 | PROTOBUF_VARINT);
}

/* All but the events. */
static Quipper__Data *unpack_metadata(struct transfer *transfer, struct recording *recording,
				      struct bytes file, GError **error)
{
	g_autoptr(GString) others = g_string_new(NULL);
	struct cursor cursor = cursor_over(file, false);
	struct bytes contents;

	for (size_t count = 0; cursor.left;) {
		const uint8_t *start = cursor.at;
		size_t left = cursor.left;
		uint64_t tag = read_field(&cursor, &contents);

		if (cursor.failed)
			recording_note_damage(
				recording,
				"the message is cut short: the last %s bytes are not read",
				text_count(left).text);
		else if (tag != EVENT_TAG)
			text_append(others, start, left - cursor.left);
		if (tag != EVENT_TAG && ++count > MAX_OTHER_FIELDS) {
			error_set(error, ERROR_IO, "has more than %d entries beside its events",
				  MAX_OTHER_FIELDS);
			return NULL;
		}
	}

	Quipper__Data *data =
		transfer_unpack(transfer, &quipper__data__descriptor, bytes_of_buffer(others));

	if (!data)
		error_set(error, ERROR_IO, "starts like a quipper message, but is malformed");
	return data;
}

static bool take_attrs(struct transfer *transfer, struct recording *recording, Quipper__Data *data,
		       GError **error)
{
	for (size_t i = 0; i < data->n_file_attrs; i++) {
		Quipper__FileAttr *message = data->file_attrs[i];
		struct attr attr = { 0 };

		transfer_attr(transfer, PART(transfer, message->attr, attr), &attr);
		if (!recording_add_attr(recording, attr, words_of(message->ids, message->n_ids),
					error))
			return false;
		if (i < data->n_event_types && data->event_types[i]->id == attr.config)
			recording->attrs[i].name = g_strdup(data->event_types[i]->name);
	}
	return recording->attr_count ||
	       error_set(error, ERROR_IO, "ends before it describes any event");
}

static void read_run_times(struct run_status *status, struct cursor in)
{
	status->start_ns = cursor_u64(&in);
	status->end_ns = cursor_u64(&in);
	status->elapsed_ns = cursor_u64(&in);
	status->cpu_ns = cursor_u64(&in);
	status->flags = (uint32_t)cursor_u64(&in);
}

static void take_metadata(struct transfer *transfer, struct recording *recording,
			  Quipper__Data *data)
{
	/* The recording had ended by the end of that second. */
	if (data->timestamp_sec && data->timestamp_sec < UINT32_MAX)
		recording->mtime_ns =
			MIN(recording->mtime_ns, (int64_t)(data->timestamp_sec + 1) * 1000000000);
	for (size_t i = 0; i < data->n_build_ids; i++) {
		struct build_id_entry entry = { .machine_pid = RECORD_UNKNOWN };

		transfer_build_id(transfer, data->build_ids[i], &entry);
		entry.path = g_string_chunk_insert(recording->state->strings, entry.path);
		g_array_append_val(recording->build_ids, entry);
	}
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		struct bytes body = { 0 };

		if (!transfer_feature(transfer, feature, data, recording, &body))
			continue;
		if (feature == FEATURE_RUN_TIMES)
			read_run_times(&recording->run_status,
				       cursor_over(body, recording->swapped));
		else
			recording->features[feature] =
				(struct bytes){ (const uint8_t *)g_string_chunk_insert_len(
							recording->state->strings,
							(const char *)body.data, (gssize)body.size),
						body.size };
	}
}

static bool convert_event(struct transfer *transfer, const struct recording *recording,
			  struct bytes packed, struct packer packer)
{
	transfer_reset(transfer);

	Quipper__Event *event = transfer_unpack(transfer, &quipper__event__descriptor, packed);

	if (!event || !event->header)
		return false;

	uint32_t index = recording_find_attr(recording, event_id(event));
	const struct attr *attr = &recording->attrs[index == NO_ID ? 0 : index];
	struct record_body body = { .type = event->header->type,
				    .misc = (uint16_t)event->header->misc };

	/* quipper keeps only the header of some types that it has no message for. */
	return !event_type_is_supported(body.type) ||
	       (transfer_event(transfer, attr, event, &body) && record_encode(attr, &body, packer));
}

static bool take_events(struct transfer *transfer, struct recording *recording, struct bytes file,
			struct progress *progress, struct spool *spool, GError **error)
{
	g_autoptr(GString) record = g_string_new(NULL);
	struct cursor cursor = cursor_over(file, false);
	uint64_t malformed = 0;
	struct bytes packed;

	progress_begin(progress, "converting events", file.size);
	while (cursor.left) {
		if (progress_cancelled(progress))
			return error_set(error, ERROR_CANCELLED, "cancelled");
		if (read_field(&cursor, &packed) != EVENT_TAG || cursor.failed)
			continue;
		malformed += !convert_event(transfer, recording, packed,
					    (struct packer){ g_string_truncate(record, 0), false });
		if (!spool_append(spool, bytes_of_buffer(record), error))
			return false;
		progress_add(progress, packed.size);
	}
	if (malformed)
		recording_note_damage(recording, "%s malformed events are not read",
				      text_count(malformed).text);
	return true;
}

bool quipper_decode(struct recording *recording, struct bytes file, struct progress *progress,
		    struct record_stream *records, GError **error)
{
	SCOPED(spool) spool = { 0 };
	SCOPED(transfer) transfer;

	transfer_init(&transfer);

	Quipper__Data *data = unpack_metadata(&transfer, recording, file, error);

	if (!data || !take_attrs(&transfer, recording, data, error))
		return false;
	take_metadata(&transfer, recording, data);
	if (!take_events(&transfer, recording, file, progress, &spool, error))
		return false;
	recording->container = "quipper";
	/* No record has position 0 in a file, and others rely on that. */
	*records = (struct record_stream){ recording_keep(recording, spool_take(&spool)),
					   RECORD_HEADER_SIZE, NULL };
	return true;
}
