#include "export/records/script.h"

#include "analysis/recursion.h"
#include "base/text.h"
#include "export/pieces.h"
#include "export/records/script_frames.h"
#include "format/data_source.h"
#include "format/tracepoint.h"

enum {
	ROWS_PER_PIECE = 256,
	COMM_WIDTH = 16,
	MAX_LABEL_WIDTH = 256, /* one very long event name must not widen every line */
};

struct script_worker {
	struct tracer *tracer;
	struct script_frames *frames;
	GString *message;
};

struct script {
	const struct view *view;
	const struct profile *profile;
	const uint32_t *rows; /* by time */
	char **event_labels;  /* padded to one width, as "  cycles: " */
	const uint32_t *recursion_classes;
	bool any_callchain;
	struct script_worker *workers;
};

static void write_padding(struct output *output, size_t length, size_t width)
{
	for (; length < width; length++)
		output_char(output, ' ');
}

static void write_zero_padded(struct output *output, uint64_t value, unsigned width)
{
	size_t start = output->buffer->len;

	output_decimal(output, value, width);
	for (char *digit = output->buffer->str + start; *digit == ' '; digit++)
		*digit = '0';
}

/* "comm  1234 [001]  1174.973273: " */
static void write_origin(const struct script *script, uint32_t row, uint64_t sample_type,
			 bool with_address, struct output *output)
{
	const struct profile *profile = script->profile;
	const struct samples *samples = &profile->samples;
	const char *comm = profile->threads[samples->thread[row]].name;
	uint32_t tid = profile_row_task(profile, row)->tid;

	if (!(with_address && script->any_callchain))
		write_padding(output, strlen(comm), COMM_WIDTH);
	output_printable(output, comm);
	output_char(output, ' ');
	if (tid == RECORD_UNKNOWN)
		output_text(output, "   -1");
	else
		output_decimal(output, tid, 5);
	output_char(output, ' ');
	if (samples->cpu[row] != UNKNOWN_CPU) {
		output_char(output, '[');
		write_zero_padded(output, samples->cpu[row], 3);
		output_text(output, "] ");
	}
	if (sample_type & PERF_SAMPLE_TIME) {
		output_decimal(output, samples->time_ns[row] / 1000000000, 5);
		output_char(output, '.');
		write_zero_padded(output, samples->time_ns[row] % 1000000000 / 1000, 6);
		output_text(output, ": ");
	}
}

static void write_data_source(uint64_t data_src, struct output *output)
{
	static const struct {
		const char *title;
		void (*append)(uint64_t data_src, GString *out);
	} parts[] = {
		{ "|OP ", data_source_append_operation }, { "|LVL ", data_source_append_level },
		{ "|SNP ", data_source_append_snoop },    { "|TLB ", data_source_append_tlb },
		{ "|LCK ", data_source_append_lock },
	};

	output_hex(output, data_src, 16);
	output_char(output, ' ');
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		output_text(output, parts[i].title);
		parts[i].append(data_src, output->buffer);
	}
}

/* perf shows these for raw PMU events only, which is what perf mem records. */
static void write_memory_fields(const struct sample *sample, uint64_t sample_type,
				struct output *output)
{
	if (sample_type & PERF_SAMPLE_ADDR)
		output_hex(output, sample->addr, 16);
	if (sample_type & PERF_SAMPLE_DATA_SRC)
		write_data_source(sample->data_src, output);
	if (sample_type & PERF_SAMPLE_WEIGHT)
		output_decimal(output, sample->weight, 16);
	if (sample_type & PERF_SAMPLE_WEIGHT_STRUCT) {
		output_decimal(output, (uint32_t)sample->weight, 16);
		output_decimal(output, (uint16_t)(sample->weight >> 32), 16);
	}
}

static void write_payload(const struct script *script, struct script_worker *worker, uint32_t row,
			  const struct attr *attr, struct output *output)
{
	struct address_namer namer = source_address_namer(profile_row_source(script->profile, row));
	struct sample sample;

	profile_row_sample(script->profile, row, &sample);
	g_string_truncate(worker->message, 0);
	if (attr->type == PERF_TYPE_RAW)
		write_memory_fields(&sample, attr->sample_type, output);
	else if (tracepoint_append_message(profile_row_records(script->profile, row)->recording,
					   &sample, &namer, worker->message))
		output_printable(output, worker->message->str);
}

static const struct sequence *stack_of(const struct profile *profile, uint32_t row)
{
	return sequences_get(profile->stacks, profile->samples.stack[row]);
}

static void write_traced_stack(const struct script *script, struct script_worker *worker,
			       uint32_t row, struct output *output)
{
	struct trace trace = tracer_run(worker->tracer, row);
	const uint32_t *classes = script->recursion_classes;
	uint32_t kept[MAX_STACK_DEPTH];
	size_t count = classes ? recursion_fold_stack(classes, stack_of(script->profile, row), kept)
			       : trace.count;

	for (size_t i = 0; i < count && (classes ? kept[i] : i) < trace.count; i++) {
		const struct traced_frame *frame = &trace.frames[classes ? kept[i] : i];
		bool unwound = trace.from_copy && frame->space != KERNEL_SPACE;

		script_frames_write(worker->frames, frame, unwound ? FRAME_UNWOUND : FRAME_RECORDED,
				    output);
	}
}

/*
 * With several files, a kernel location does not give the address in this file. On ppc, a chain
 * loses a frame.
 */
static bool has_plain_callchains(const struct profile *profile, uint32_t row, uint64_t sample_type)
{
	const char *arch = profile_row_records(profile, row)->recording->arch;

	return profile->source_count == 1 && !(arch && g_str_has_prefix(arch, "ppc")) &&
	       !profile->events[profile->samples.event[row]].derived &&
	       !profile_recording(profile)->quirks.callers_in_calls &&
	       !(sample_type & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK));
}

static void write_stack(const struct script *script, struct script_worker *worker, uint32_t row,
			uint64_t sample_type, struct output *output)
{
	const struct profile *profile = script->profile;
	const struct sequence *stack = stack_of(profile, row);

	if (!(sample_type & PERF_SAMPLE_CALLCHAIN) && stack->length == 1) {
		output_char(output, ' ');
		script_frames_write(worker->frames, tracer_run(worker->tracer, row).frames,
				    FRAME_ALONE, output);
		return;
	}
	output_char(output, '\n');

	size_t start = output->buffer->len;

	if (script->recursion_classes || !has_plain_callchains(profile, row, sample_type) ||
	    !script_frames_write_chain(worker->frames, stack, output))
		write_traced_stack(script, worker, row, output);
	if (output->buffer->len == start)
		script_frames_write_hidden(worker->frames, output);
}

static void write_row(const struct script *script, struct script_worker *worker, uint32_t row,
		      struct output *output)
{
	const struct profile *profile = script->profile;
	uint32_t event = profile->samples.event[row];
	const struct attr *attr =
		source_event_attr(profile, profile_row_source(profile, row), event);
	bool recorded = !profile->events[event].derived;
	bool tracepoint = recorded && attr->type == PERF_TYPE_TRACEPOINT;
	bool with_address = attr->sample_type & PERF_SAMPLE_CALLCHAIN ||
			    (!tracepoint && attr->sample_type & PERF_SAMPLE_IP);

	write_origin(script, row, attr->sample_type, with_address, output);
	if (!tracepoint) {
		output_decimal(output, view_row_period(script->view, row), 10);
		output_char(output, ' ');
	}
	output_text(output, script->event_labels[event]);
	if (tracepoint || (recorded && attr->type == PERF_TYPE_RAW))
		write_payload(script, worker, row, attr, output);
	if (with_address)
		write_stack(script, worker, row, attr->sample_type, output);
	output_char(output, '\n');
}

static void write_piece(void *context, size_t index, unsigned worker_index, struct output *piece)
{
	const struct script *script = context;
	struct script_worker *worker = &script->workers[worker_index];
	size_t end = MIN((index + 1) * ROWS_PER_PIECE, script->view->row_count);

	if (!worker->tracer)
		*worker = (struct script_worker){ tracer_new(script->profile),
						  script_frames_new(script->view),
						  g_string_new(NULL) };
	for (size_t i = index * ROWS_PER_PIECE; i < end; i++)
		__builtin_prefetch(stack_of(script->profile, script->rows[i]));
	for (size_t i = index * ROWS_PER_PIECE; i < end; i++)
		write_row(script, worker, script->rows[i], piece);
}

static char **event_labels_new(const struct profile *profile)
{
	char **labels = g_new0(char *, profile->event_count + 1);
	size_t width = 0;

	for (uint32_t attr = 0; attr < profile->recorded_event_count; attr++)
		if (!profile->events[attr].is_estimate)
			width = MAX(width, strlen(profile->events[attr].name));
	for (uint32_t event = 0; event < profile->event_count; event++) {
		g_autofree char *name = text_printable(profile->events[event].name);

		labels[event] = g_strdup_printf("%*s: ", (int)MIN(width, MAX_LABEL_WIDTH), name);
	}
	return labels;
}

static bool any_callchain(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->source_count; i++) {
		const struct records *records = profile->sources[i].records;

		for (uint32_t attr = 0;
		     records && attr < attrs_of_perf(records->recording->attrs,
						     records->recording->attr_count);
		     attr++)
			if (records->recording->attrs[attr].sample_type & PERF_SAMPLE_CALLCHAIN)
				return true;
	}
	return false;
}

bool script_write(const struct export_request *request, struct output *output, GError **error)
{
	const struct view *view = request->view;
	unsigned worker_count = pieces_worker_count(request);
	g_autofree struct script_worker *workers = g_new0(struct script_worker, worker_count);
	g_autofree uint32_t *rows = view_rows_by_time(view);
	g_auto(GStrv) labels = event_labels_new(view->profile);
	g_autofree uint32_t *classes = recursion_classes_new(view);
	struct script script = {
		.view = view,
		.profile = view->profile,
		.rows = rows,
		.event_labels = labels,
		.recursion_classes = classes,
		.any_callchain = any_callchain(view->profile),
		.workers = workers,
	};
	bool written = pieces_write(request, output, pieces_count(view->row_count, ROWS_PER_PIECE),
				    write_piece, &script, error);

	for (struct script_worker *worker = workers; worker < workers + worker_count; worker++) {
		if (!worker->tracer)
			continue;
		tracer_free(worker->tracer);
		script_frames_free(worker->frames);
		g_string_free(worker->message, true);
	}
	return written;
}
