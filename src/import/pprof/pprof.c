/* pprof profiles. One pass over the samples checks and measures them, and a second adds them. */
#include "import/lines.h"
#include "import/pprof/drop_frames.h"
#include "import/pprof/values.h"
#include "import/summary.h"

enum {
	LONGEST_LABEL = 255,

	/* What is charged: see message.h. */
	BYTES_PER_ROW = 80,
	BYTES_PER_STACK_FRAME = 2,
	BYTES_PER_THREAD = 200,
};

/* What drop_frames does to a function or a location. */
enum fate {
	FATE_UNKNOWN,
	FATE_KEPT,
	FATE_ENDS_STACK, /* an inlined frame is dropped, and so are the location's callees */
	FATE_DROPPED,
};

/* The labels of a sample that tell its thread. */
struct thread_labels {
	uint64_t name; /* a string's index */
	uint32_t pid, tid;
};

struct pprof_reader {
	struct pprof_message message;
	struct pprof_values values;
	struct drop_frames drop_frames;
	struct index threads;       /* struct thread_labels */
	uint32_t *thread_of_sample; /* entries of that */
	bool has_threads;
	struct summary summary;

	/* By entry of the message's tables, or of `threads`. Ids are the profile's, plus one. */
	uint32_t *object_ids, *location_ids, *thread_ids;
	uint8_t *function_fates, *location_fates;

	/* Of the current sample or location. */
	uint32_t stack[MAX_STACK_DEPTH];
	size_t depth;
	GArray *frames;
	uint64_t *numbers;
};

static struct build_id parse_build_id(const char *hex)
{
	struct build_id id = { 0 };
	size_t size = strnlen(hex, 2 * sizeof id.bytes + 2) / 2;

	if (size > sizeof id.bytes || hex[strspn(hex, "0123456789abcdefABCDEF")])
		return id;
	for (; id.size < size; id.size++, hex += 2)
		id.bytes[id.size] =
			(uint8_t)(g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]));
	return id;
}

static uint32_t object_of(struct pprof_reader *pprof, uint64_t mapping_id)
{
	struct pprof_message *message = &pprof->message;
	uint32_t entry = message_table_find(&message->mappings, mapping_id);

	if (!pprof->object_ids[entry]) {
		struct flat_message mapping =
			pprof_flatten(message, message_table_at(&message->mappings, entry));
		const char *path = pprof_text(message, mapping.fields[MAPPING_PATH]),
			   *build_id = pprof_text(message, mapping.fields[MAPPING_BUILD_ID]);

		pprof->object_ids[entry] =
			summary_object(&pprof->summary, *path ? path : "[unknown]",
				       parse_build_id(build_id)) +
			1;
	}
	return pprof->object_ids[entry] - 1;
}

/* A mangled name tells overloads apart, and is shown as any other that is demangled. */
static struct source_frame read_line(struct pprof_reader *pprof, struct bytes bytes, bool *dropped)
{
	struct pprof_message *message = &pprof->message;
	struct flat_message line = pprof_flatten(message, bytes);
	uint32_t entry = message_table_find(&message->functions, line.fields[LINE_FUNCTION]);
	struct flat_message function =
		pprof_flatten(message, message_table_at(&message->functions, entry));
	const char *name = pprof_text(message, function.fields[FUNCTION_NAME]),
		   *symbol = pprof_text(message, function.fields[FUNCTION_SYMBOL]);
	bool is_mangled = strncmp(symbol, "_Z", 2) == 0 || strncmp(symbol, "_R", 2) == 0;

	if (!pprof->function_fates[entry])
		pprof->function_fates[entry] =
			drop_frames_drops(&pprof->drop_frames, *name ? name : symbol) ? FATE_DROPPED
										      : FATE_KEPT;
	*dropped = pprof->function_fates[entry] == FATE_DROPPED;
	return (struct source_frame){
		.name = is_mangled || !*name ? symbol : name,
		.file = pprof_text(message, function.fields[FUNCTION_FILE]),
		.line = (uint32_t)CLAMP((int64_t)line.fields[LINE_NUMBER], 0, UINT32_MAX),
	};
}

static void add_location(struct pprof_reader *pprof, uint32_t entry)
{
	struct cursor cursor =
		cursor_over(message_table_at(&pprof->message.locations, entry), false);
	GArray *frames = g_array_set_size(pprof->frames, 0);
	uint64_t mapping_id = 0;
	guint first_kept = 0;

	for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
		bool dropped;

		if (field.number == LOCATION_MAPPING)
			mapping_id = field.value;
		if (field.number != LOCATION_LINE || frames->len == MAX_STACK_DEPTH)
			continue;

		struct source_frame frame = read_line(pprof, field.bytes, &dropped);

		g_array_append_val(frames, frame);
		first_kept = dropped ? frames->len : first_kept;
	}
	pprof->location_fates[entry] = !first_kept                ? FATE_KEPT
				       : first_kept < frames->len ? FATE_ENDS_STACK
								  : FATE_DROPPED;
	if (pprof->location_fates[entry] == FATE_ENDS_STACK)
		g_array_remove_range(frames, 0, first_kept);
	g_array_set_size(frames, MAX(frames->len, 1));
	pprof->location_ids[entry] = summary_location(&pprof->summary, object_of(pprof, mapping_id),
						      (const void *)frames->data, frames->len) +
				     1;
}

/*
 * Leaves the entries of a sample's locations in `stack`, and returns the number of their frames.
 * Inlined frames count towards the limit on depth.
 */
static size_t read_stack(struct pprof_reader *pprof, struct bytes sample)
{
	struct protobuf_numbers ids = protobuf_numbers_of(sample, SAMPLE_LOCATION);
	struct pprof_message *message = &pprof->message;
	size_t frames = 0;

	pprof->depth = 0;
	for (uint64_t id; protobuf_next_number(&ids, &id);) {
		uint32_t entry = message_table_find(&message->locations, id);

		if (frames + message->frame_counts[entry] > MAX_STACK_DEPTH)
			break;
		frames += message->frame_counts[entry];
		pprof->stack[pprof->depth++] = entry;
	}
	message->is_malformed |= ids.message.failed || ids.packed.failed;
	if (!pprof->depth)
		pprof->stack[pprof->depth++] = 0;
	return frames;
}

/* As in pprof, nothing is dropped until a frame was kept, so that no stack becomes empty. */
static size_t count_dropped(const struct pprof_reader *pprof)
{
	bool has_kept = false;

	for (size_t i = pprof->depth; pprof->drop_frames.drop && i-- > 0;) {
		enum fate fate = pprof->location_fates[pprof->stack[i]];

		if (has_kept && fate != FATE_KEPT)
			return i + (fate == FATE_DROPPED);
		has_kept |= fate == FATE_KEPT;
	}
	return 0;
}

static void add_stack(struct pprof_reader *pprof, struct bytes sample)
{
	read_stack(pprof, sample);
	for (size_t i = 0; i < pprof->depth; i++)
		if (!pprof->location_ids[pprof->stack[i]])
			add_location(pprof, pprof->stack[i]);

	size_t dropped = count_dropped(pprof);

	for (size_t i = dropped; i < pprof->depth; i++)
		pprof->stack[i] = pprof->location_ids[pprof->stack[i]] - 1;
	summary_stack(&pprof->summary, pprof->stack + dropped, pprof->depth - dropped);
}

/* Leaves a sample's values in `numbers`, and returns how many it has. */
static size_t read_values(struct pprof_reader *pprof, struct bytes sample)
{
	struct protobuf_numbers values = protobuf_numbers_of(sample, SAMPLE_VALUE);
	size_t count = 0;

	while (count < pprof->values.count && protobuf_next_number(&values, &pprof->numbers[count]))
		count++;
	pprof->message.is_malformed |= values.packed.failed;
	return count;
}

static uint32_t label_number(const struct pprof_message *message, struct flat_message label)
{
	if (!label.fields[LABEL_TEXT])
		return (uint32_t)label.fields[LABEL_NUMBER];

	const char *text = pprof_text(message, label.fields[LABEL_TEXT]);
	struct substring digits = { text, text + strnlen(text, LONGEST_LABEL) };
	uint64_t number;

	return substring_to_number(digits, &number) ? (uint32_t)number : NO_ID;
}

/* The entry in `threads`. */
static uint32_t read_thread(struct pprof_reader *pprof, struct bytes sample)
{
	static const char *const names[] = { "comm",        "thread",      "thread_name",
					     "thread name", "thread_comm", NULL };
	static const char *const tids[] = { "tid", "thread_id", "thread id", NULL };
	struct cursor cursor = cursor_over(sample, false);
	struct thread_labels thread = { .pid = NO_ID, .tid = NO_ID };

	for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
		if (field.number != SAMPLE_LABEL)
			continue;

		struct flat_message label = pprof_flatten(&pprof->message, field.bytes);
		const char *key = pprof_text(&pprof->message, label.fields[LABEL_KEY]);

		if (strcmp(key, "pid") == 0)
			thread.pid = label_number(&pprof->message, label);
		else if (g_strv_contains(tids, key))
			thread.tid = label_number(&pprof->message, label);
		else if (label.fields[LABEL_TEXT] && g_strv_contains(names, key))
			thread.name = label.fields[LABEL_TEXT];
	}
	pprof->has_threads |= thread.name || thread.pid != NO_ID || thread.tid != NO_ID;
	return index_intern(&pprof->threads, &thread, sizeof thread);
}

static uint32_t thread_of(struct pprof_reader *pprof, uint32_t entry)
{
	const struct thread_labels *thread = index_key(&pprof->threads, entry);

	if (!pprof->thread_ids[entry]) {
		g_autofree char *name =
			g_strndup(pprof_text(&pprof->message, thread->name), LONGEST_LABEL);

		pprof->thread_ids[entry] = summary_thread(&pprof->summary, *name ? name : NULL,
							  thread->pid, thread->tid) +
					   1;
	}
	return pprof->thread_ids[entry] - 1;
}

static bool survey_samples(struct pprof_reader *pprof, struct progress *progress, GError **error)
{
	struct pprof_message *message = &pprof->message;
	struct cursor rest = cursor_over(message->file, false);
	struct bytes sample;

	pprof->thread_of_sample = big_new(uint32_t, message->sample_count);
	for (size_t i = 0; !progress_cancelled(progress) && pprof_next_sample(&rest, &sample);
	     i++) {
		uint32_t known = pprof->threads.count;
		size_t count = read_values(pprof, sample);

		pprof->thread_of_sample[i] = read_thread(pprof, sample);
		message->charged += BYTES_PER_STACK_FRAME * read_stack(pprof, sample) +
				    (pprof->threads.count > known ? BYTES_PER_THREAD : 0);
		for (size_t column = 0; column < count; column++) {
			if (!pprof_values_note(&pprof->values.columns[column],
					       pprof->numbers[column], error))
				return false;
			message->charged += pprof->numbers[column] ? BYTES_PER_ROW : 0;
		}
		if (!pprof_message_check(message, error))
			return false;
	}
	return true;
}

static void add_sample(struct pprof_reader *pprof, struct bytes sample, uint32_t thread)
{
	size_t count = read_values(pprof, sample);
	bool has_stack = false;

	for (size_t i = 0; i < count; i++) {
		uint32_t event = pprof->values.columns[i].event;
		struct cost cost = event != NO_ID
					   ? pprof_values_cost(&pprof->values, i, pprof->numbers)
					   : (struct cost){ 0 };

		if (!cost.samples)
			continue;
		if (!has_stack)
			add_stack(pprof, sample);
		has_stack = true;
		summary_row(&pprof->summary, thread_of(pprof, thread), event, cost);
	}
}

static void add_samples(struct pprof_reader *pprof, struct import_context *context, uint32_t source)
{
	const struct pprof_message *message = &pprof->message;
	struct cursor rest = cursor_over(message->file, false);
	struct bytes sample;

	pprof->object_ids = big_new(uint32_t, message->mappings.ids.count);
	pprof->location_ids = big_new(uint32_t, message->locations.ids.count);
	pprof->thread_ids = big_new(uint32_t, pprof->threads.count);
	pprof->function_fates = big_new(uint8_t, message->functions.ids.count);
	pprof->location_fates = big_new(uint8_t, message->locations.ids.count);
	drop_frames_init(&pprof->drop_frames, message->drop_frames, message->keep_frames);
	summary_init(&pprof->summary, context->profile, source, message->sample_count);
	for (size_t i = 0;
	     !progress_cancelled(context->progress) && pprof_next_sample(&rest, &sample); i++)
		add_sample(pprof, sample, pprof->thread_of_sample[i]);
	summary_fini(&pprof->summary);
	if (!drop_frames_worked(&pprof->drop_frames))
		profile_add_damage(
			context->profile, source,
			"its drop_frames or keep_frames is not a usable expression",
			"Stacks may show frames that pprof leaves out; --hide removes them.");
}

static void pprof_reader_fini(struct pprof_reader *pprof)
{
	pprof_message_fini(&pprof->message);
	pprof_values_fini(&pprof->values);
	drop_frames_fini(&pprof->drop_frames);
	index_fini(&pprof->threads);
	g_free(pprof->thread_of_sample);
	g_free(pprof->object_ids);
	g_free(pprof->location_ids);
	g_free(pprof->thread_ids);
	g_free(pprof->function_fates);
	g_free(pprof->location_fates);
	g_array_unref(pprof->frames);
	g_free(pprof->numbers);
}

static bool pprof_read(struct import_context *context, uint32_t source, struct import_input *input,
		       GError **error)
{
	SCOPED(pprof_reader)
	pprof = { .frames = g_array_new(false, true, sizeof(struct source_frame)) };

	progress_begin(context->progress, "reading stacks", 0);
	index_init(&pprof.threads, sizeof(struct thread_labels));
	if (!pprof_message_open(&pprof.message, input_file_bytes(input->file), error))
		return false;
	pprof_values_init(&pprof.values, &pprof.message);
	pprof.numbers = g_new(uint64_t, pprof.values.count);
	if (!survey_samples(&pprof, context->progress, error))
		return false;

	unsigned traits = EVENT_HAS_CALLERS | (pprof.has_threads ? EVENT_HAS_THREADS : 0);

	if (!pprof_values_add_events(&pprof.values, &pprof.message, context->profile, source,
				     traits, error))
		return false;
	add_samples(&pprof, context, source);
	context->profile->sources[source].elapsed_ns = pprof.message.duration_ns;
	return true;
}

const struct importer pprof_importer = { "pprof", pprof_recognise, pprof_read };
