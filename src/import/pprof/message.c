#include "import/pprof/message.h"

#include "profile/profile.h"

enum {
	PROFILE_VALUE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_DROP_FRAMES,
	PROFILE_KEEP_FRAMES,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_DEFAULT_TYPE = 14,
	PROFILE_LAST_FIELD,

	TYPE_NAME = 1,
	TYPE_UNIT,
};

enum {
	MAX_SIZE = 1 << 30,
	MAX_VALUE_TYPES = 2048,

	FREE_BYTES = 64 << 20,
	BYTES_PER_BYTE = 12,

	/* What is charged. */
	BYTES_PER_SAMPLE = 16,
	BYTES_PER_FRAME = 100,
	BYTES_PER_OBJECT = 400,
	ORDINARY_TEXT = 1024, /* the rest of a longer one is charged for each use */
};

/* The format has no magic number, but few fields, and a table of strings whose first is empty. */
bool pprof_recognise(struct bytes start)
{
	struct cursor cursor = cursor_over(start, false);
	unsigned count = 0;

	for (; cursor.left; count++) {
		struct protobuf_field field = protobuf_read(&cursor);

		if (field.number == 0 || field.number > PROFILE_LAST_FIELD ||
		    (field.type != PROTOBUF_VARINT && field.type != PROTOBUF_DELIMITED))
			return false;
		if (field.number == PROFILE_STRING)
			return field.type == PROTOBUF_DELIMITED && !field.bytes.size &&
			       !cursor.failed;
	}
	return count > 1000; /* the strings may come last */
}

const char *pprof_text(const struct pprof_message *message, uint64_t index)
{
	return index < message->text_offsets->len - 1
		       ? message->texts->str + g_array_index(message->text_offsets, uint32_t, index)
		       : "";
}

static void add_text(struct pprof_message *message, struct bytes text)
{
	if (text.size)
		text_append(message->texts, text.data, text.size);
	g_string_append_c(message->texts, '\0');

	uint32_t end = (uint32_t)message->texts->len;

	g_array_append_val(message->text_offsets, end);
}

static void charge_text(struct pprof_message *message, uint64_t index)
{
	const uint32_t *offsets = (const void *)message->text_offsets->data;

	if (index < message->text_offsets->len - 1)
		message->charged +=
			MAX(offsets[index + 1] - offsets[index], ORDINARY_TEXT) - ORDINARY_TEXT;
}

struct flat_message pprof_flatten(struct pprof_message *message, struct bytes bytes)
{
	struct cursor cursor = cursor_over(bytes, false);
	struct flat_message flat = { 0 };

	for (struct protobuf_field field; protobuf_next(&cursor, &field);)
		if (field.number < FLAT_FIELDS)
			flat.fields[field.number] = field.value;
	message->is_malformed |= cursor.failed;
	return flat;
}

bool pprof_next_sample(struct cursor *rest, struct bytes *sample)
{
	for (struct protobuf_field field; protobuf_next(rest, &field);) {
		*sample = field.bytes;
		if (field.number == PROFILE_SAMPLE)
			return true;
	}
	return false;
}

static void table_add(struct message_table *table, uint64_t id, struct bytes bytes)
{
	if (index_intern(&table->ids, &id, sizeof id) == table->messages->len)
		g_array_append_val(table->messages, bytes);
}

static void table_init(struct message_table *table)
{
	index_init(&table->ids, sizeof(uint64_t));
	table->messages = g_array_new(false, false, sizeof(struct bytes));
	table_add(table, 0, (struct bytes){ 0 });
}

static void table_fini(struct message_table *table)
{
	index_fini(&table->ids);
	g_array_unref(table->messages);
}

static void read_texts(struct pprof_message *message)
{
	struct cursor cursor = cursor_over(message->file, false);

	for (struct protobuf_field field; protobuf_next(&cursor, &field);)
		if (field.number == PROFILE_STRING)
			add_text(message, field.bytes);
	message->is_malformed |= cursor.failed;
}

static struct value_type read_value_type(struct pprof_message *message, struct bytes bytes)
{
	struct flat_message type = pprof_flatten(message, bytes);

	charge_text(message, type.fields[TYPE_NAME]);
	return (struct value_type){ pprof_text(message, type.fields[TYPE_NAME]),
				    pprof_text(message, type.fields[TYPE_UNIT]) };
}

static uint64_t positive_part(uint64_t value)
{
	return value <= INT64_MAX ? value : 0;
}

static void read_field(struct pprof_message *message, struct protobuf_field field)
{
	struct value_type type;

	switch (field.number) {
	case PROFILE_VALUE_TYPE:
		type = read_value_type(message, field.bytes);
		if (message->value_types->len <= MAX_VALUE_TYPES)
			g_array_append_val(message->value_types, type);
		break;
	case PROFILE_SAMPLE:
		message->sample_count++;
		break;
	case PROFILE_MAPPING:
	case PROFILE_LOCATION:
	case PROFILE_FUNCTION:
		table_add(field.number == PROFILE_MAPPING    ? &message->mappings
			  : field.number == PROFILE_LOCATION ? &message->locations
							     : &message->functions,
			  pprof_flatten(message, field.bytes).fields[ID_FIELD], field.bytes);
		break;
	case PROFILE_DROP_FRAMES:
		message->drop_frames = pprof_text(message, field.value);
		break;
	case PROFILE_KEEP_FRAMES:
		message->keep_frames = pprof_text(message, field.value);
		break;
	case PROFILE_DURATION:
		message->duration_ns = positive_part(field.value);
		break;
	case PROFILE_PERIOD_TYPE:
		message->period_type = read_value_type(message, field.bytes);
		break;
	case PROFILE_PERIOD:
		message->period = positive_part(field.value);
		break;
	case PROFILE_DEFAULT_TYPE:
		message->default_type = pprof_text(message, field.value);
		break;
	default:
		break;
	}
}

static bool is_within_limit(const struct pprof_message *message)
{
	return message->charged <= FREE_BYTES + BYTES_PER_BYTE * (uint64_t)message->file.size;
}

/* Returns the number of its frames. */
static uint16_t charge_location(struct pprof_message *message, struct bytes location)
{
	struct cursor cursor = cursor_over(location, false);
	uint16_t count = 0;

	for (struct protobuf_field field; count < MAX_STACK_DEPTH && is_within_limit(message) &&
					  protobuf_next(&cursor, &field);) {
		if (field.number != LOCATION_LINE)
			continue;

		uint64_t id = pprof_flatten(message, field.bytes).fields[LINE_FUNCTION];
		struct bytes bytes = message_table_at(&message->functions,
						      message_table_find(&message->functions, id));
		struct flat_message function = pprof_flatten(message, bytes);

		for (size_t text = FUNCTION_NAME; text <= FUNCTION_FILE; text++)
			charge_text(message, function.fields[text]);
		message->charged += MAX(bytes.size, BYTES_PER_FRAME);
		count++;
	}
	message->charged += count ? 0 : BYTES_PER_FRAME;
	return MAX(count, 1);
}

static void charge_tables(struct pprof_message *message)
{
	message->charged += BYTES_PER_SAMPLE * (uint64_t)message->sample_count;
	for (uint32_t entry = 0; entry < message->mappings.ids.count; entry++) {
		struct flat_message mapping =
			pprof_flatten(message, message_table_at(&message->mappings, entry));

		charge_text(message, mapping.fields[MAPPING_PATH]);
		message->charged += BYTES_PER_OBJECT;
	}
	message->frame_counts = big_new(uint16_t, message->locations.ids.count);
	for (uint32_t entry = 0; entry < message->locations.ids.count; entry++)
		message->frame_counts[entry] =
			charge_location(message, message_table_at(&message->locations, entry));
}

bool pprof_message_open(struct pprof_message *message, struct bytes file, GError **error)
{
	struct cursor cursor = cursor_over(file, false);

	*message = (struct pprof_message){
		.file = file,
		.texts = g_string_new(NULL),
		.text_offsets = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 1),
		.value_types = g_array_new(false, false, sizeof(struct value_type)),
		.period_type = { "", "" },
		.default_type = "",
		.drop_frames = "",
		.keep_frames = "",
	};
	table_init(&message->mappings);
	table_init(&message->locations);
	table_init(&message->functions);
	if (file.size > MAX_SIZE)
		return error_set(error, ERROR_IO, "as a pprof profile it is larger than %s bytes",
				 text_count(MAX_SIZE).text);
	read_texts(message);
	for (struct protobuf_field field; protobuf_next(&cursor, &field);)
		read_field(message, field);
	charge_tables(message);
	if (!pprof_message_check(message, error))
		return false;
	if (!message->value_types->len || message->value_types->len > MAX_VALUE_TYPES)
		return error_set(error, ERROR_IO,
				 "a pprof profile must have 1 to %d kinds of values",
				 MAX_VALUE_TYPES);
	return true;
}

bool pprof_message_check(const struct pprof_message *message, GError **error)
{
	if (message->is_malformed)
		return error_set(error, ERROR_IO, "a pprof profile, but damaged or cut short");
	return is_within_limit(message) ||
	       error_set(error, ERROR_IO,
			 "its stacks and names would take more than %d MiB plus %d times its size",
			 FREE_BYTES >> 20, BYTES_PER_BYTE);
}

void pprof_message_fini(struct pprof_message *message)
{
	g_string_free(message->texts, true);
	g_array_unref(message->text_offsets);
	g_array_unref(message->value_types);
	table_fini(&message->mappings);
	table_fini(&message->locations);
	table_fini(&message->functions);
	g_free(message->frame_counts);
}
