#include "export/records/dump.h"

#include "analysis/records/inspector.h"
#include "base/clock.h"
#include "export/pieces.h"
#include "export/records/fields.h"

enum {
	RECORDS_PER_PIECE = 256,
};

struct dump {
	const struct record_list *list;
	enum output_style style;
	struct inspector **inspectors; /* by worker */
};

/* NULL unless the record is a sample whose event is known. */
static const char *event_name(const struct record_list *list, const struct record *record)
{
	struct sample sample;

	return record->type == PERF_RECORD_SAMPLE &&
			       sample_decode(list->source->records->recording, record, &sample)
		       ? list->profile->events[source_attr_event(list->source, sample.origin.attr)]
				 .name
		       : NULL;
}

static void write_seconds(uint64_t time_ns, struct output *output)
{
	output_decimal(output, time_ns / NS_PER_SECOND, 0);

	/* A leading 1 keeps the fraction's zeros, and is then replaced by the point. */
	size_t point = output->buffer->len;

	output_decimal(output, NS_PER_SECOND + time_ns % NS_PER_SECOND, 0);
	output->buffer->str[point] = '.';
}

static void write_text(const struct record_list *list, const struct record *record,
		       const struct description *description, struct output *piece)
{
	uint64_t time_ns = record_origin(list->source->records->recording, record).time_ns;
	const char *event = event_name(list, record);

	record_type_append(record->type, piece->buffer);
	if (event) {
		output_char(piece, ' ');
		output_printable(piece, event);
	}
	output_text(piece, " at 0x");
	output_hex(piece, record->position, 0);
	if (time_ns) {
		output_text(piece, ", time ");
		write_seconds(time_ns, piece);
	}
	output_char(piece, '\n');
	fields_write_text(description, 1, 1, piece);
	output_char(piece, '\n');
}

static void write_json(const struct record_list *list, const struct record *record,
		       const struct description *description, struct output *piece)
{
	const char *event = event_name(list, record);
	struct json json = { piece, .compact = true };

	json_open(&json, NULL, '{');
	json_begin_string(&json, "type");
	record_type_append(record->type, piece->buffer);
	json_end_string(&json);
	json_unsigned(&json, "position", record->position);
	if (event)
		json_string(&json, "event", event);
	fields_write_json(description, 1, &json);
	json_finish(&json);
}

static void write_piece(void *context, size_t index, unsigned worker, struct output *piece)
{
	const struct dump *dump = context;
	const struct record_list *list = dump->list;
	size_t end = MIN((index + 1) * RECORDS_PER_PIECE, list->count);

	if (!dump->inspectors[worker])
		dump->inspectors[worker] = inspector_new(list->profile, list->source);
	for (size_t i = index * RECORDS_PER_PIECE; i < end; i++) {
		struct record record = record_list_get(list, i);

		(dump->style == STYLE_JSON ? write_json : write_text)(
			list, &record, inspector_describe(dump->inspectors[worker], &record),
			piece);
	}
}

bool dump_write(const struct export_request *request, const struct record_query *query,
		enum output_style style, struct output *output, GError **error)
{
	OWNED(record_list) *list = record_list_new(request->view, query, error);

	if (!list)
		return false;

	unsigned workers = pieces_worker_count(request);
	g_autofree struct inspector **inspectors = g_new0(struct inspector *, workers);
	struct dump dump = { list, style, inspectors };
	bool finished = pieces_write(request, output, pieces_count(list->count, RECORDS_PER_PIECE),
				     write_piece, &dump, error);

	for (unsigned worker = 0; worker < workers; worker++)
		g_clear_pointer(&inspectors[worker], inspector_free);
	return finished;
}
