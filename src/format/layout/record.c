/* The table of record types, and what is common to all: header, padding, trailer and payload. */
#include "base/text.h"
#include "format/layout/framing.h"
#include "format/layout/layouts.h"

struct record_kind {
	const char *name;
	layout_fn *layout;
	const char *high_flags[3]; /* what bits 13 to 15 of `misc` mean */
};

#define KERNEL(type, ...) [PERF_RECORD_##type] = { #type, .layout = __VA_ARGS__ }
#define OTHER(type, ...) [RECORD_##type] = { #type, .layout = __VA_ARGS__ }
#define SIMPLEPERF(type, layout_) \
	[RECORD_##type - RECORD_FIRST_SIMPLEPERF_TYPE] = { #type, .layout = (layout_) }

static const struct record_kind perf_kinds[] = {
	KERNEL(MMAP, layout_mmap, { "data" }),
	KERNEL(LOST, layout_lost),
	KERNEL(COMM, layout_comm, { "exec" }),
	KERNEL(EXIT, layout_task),
	KERNEL(THROTTLE, layout_throttle),
	KERNEL(UNTHROTTLE, layout_throttle),
	KERNEL(FORK, layout_task, { "synthesized" }),
	KERNEL(READ, layout_read),
	KERNEL(SAMPLE, layout_sample, { NULL, "exact_ip" }),
	KERNEL(MMAP2, layout_mmap, { "data", "build_id" }),
	KERNEL(AUX, layout_aux),
	KERNEL(ITRACE_START, layout_thread),
	KERNEL(LOST_SAMPLES, layout_lost_samples, { NULL, NULL, "filtered" }),
	KERNEL(SWITCH, layout_empty, { "out", "preempted" }),
	KERNEL(SWITCH_CPU_WIDE, layout_switch_cpu_wide, { "out", "preempted" }),
	KERNEL(NAMESPACES, layout_namespaces),
	KERNEL(KSYMBOL, layout_ksymbol),
	KERNEL(BPF_EVENT, layout_bpf_event),
	KERNEL(CGROUP, layout_cgroup),
	KERNEL(TEXT_POKE, layout_text_poke),
	OTHER(AUX_OUTPUT_HW_ID, layout_aux_output),
	OTHER(CALLCHAIN_DEFERRED, layout_deferred),
	OTHER(HEADER_ATTR, layout_attr),
	OTHER(HEADER_EVENT_TYPE, layout_event_type),
	OTHER(HEADER_TRACING_DATA, layout_tracing_data),
	OTHER(HEADER_BUILD_ID, layout_build_id, { NULL, NULL, "sized" }),
	OTHER(FINISHED_ROUND, layout_empty),
	OTHER(ID_INDEX, layout_id_index),
	OTHER(AUXTRACE_INFO, layout_auxtrace_info),
	OTHER(AUXTRACE, layout_auxtrace),
	OTHER(AUXTRACE_ERROR, layout_auxtrace_error),
	OTHER(THREAD_MAP, layout_thread_map),
	OTHER(CPU_MAP, layout_cpu_map),
	OTHER(STAT_CONFIG, layout_stat_config),
	OTHER(STAT, layout_stat),
	OTHER(STAT_ROUND, layout_stat_round),
	OTHER(EVENT_UPDATE, layout_event_update),
	OTHER(TIME_CONV, layout_time_conv),
	OTHER(HEADER_FEATURE, layout_feature),
	OTHER(COMPRESSED, layout_empty),
	OTHER(FINISHED_INIT, layout_empty),
	OTHER(COMPRESSED2, layout_empty),
	OTHER(BPF_METADATA, layout_bpf_metadata),
	OTHER(SCHEDSTAT_CPU, layout_schedstat),
	OTHER(SCHEDSTAT_DOMAIN, layout_schedstat),
};

static const struct record_kind simpleperf_kinds[] = {
	SIMPLEPERF(KERNEL_SYMBOL, layout_sized_bytes),
	SIMPLEPERF(DSO, layout_dso),
	SIMPLEPERF(SYMBOL, layout_symbol),
	SIMPLEPERF(SPLIT, layout_empty),
	SIMPLEPERF(SPLIT_END, layout_empty),
	SIMPLEPERF(EVENT_ID, layout_event_ids),
	SIMPLEPERF(CALLCHAIN, layout_callchain),
	SIMPLEPERF(UNWINDING_RESULT, layout_unwinding_result),
	SIMPLEPERF(TRACING_DATA, layout_sized_bytes),
	SIMPLEPERF(DEBUG, layout_debug),
};

static const struct record_kind *find_kind(uint32_t type)
{
	static const struct record_kind unknown;

	if (type < G_N_ELEMENTS(perf_kinds))
		return &perf_kinds[type];
	type -= RECORD_FIRST_SIMPLEPERF_TYPE;
	return type < G_N_ELEMENTS(simpleperf_kinds) ? &simpleperf_kinds[type] : &unknown;
}

const char *record_type_name(uint32_t type)
{
	return find_kind(type)->name;
}

bool record_type_describes_container(uint32_t type)
{
	return (type >= RECORD_HEADER_ATTR && type <= RECORD_HEADER_BUILD_ID) ||
	       type == RECORD_HEADER_FEATURE || type_is_wrapper(type);
}

void record_type_append(uint32_t type, GString *out)
{
	if (record_type_name(type))
		g_string_append(out, record_type_name(type));
	else
		text_append_number(out, type, 10);
}

static uint32_t find_type_from(const char *name, uint32_t first, size_t count)
{
	for (uint32_t type = first; type < first + count; type++)
		if (record_type_name(type) && g_ascii_strcasecmp(record_type_name(type), name) == 0)
			return type;
	return 0;
}

uint32_t record_type_find(const char *name)
{
	uint32_t type = find_type_from(name, 0, G_N_ELEMENTS(perf_kinds));

	return type ? type
		    : find_type_from(name, RECORD_FIRST_SIMPLEPERF_TYPE,
				     G_N_ELEMENTS(simpleperf_kinds));
}

static size_t trailer_size_of(uint32_t type, const struct attr *attr)
{
	return type < RECORD_FIRST_USER_TYPE && type != PERF_RECORD_SAMPLE ? trailer_size(attr) : 0;
}

static bool all_zero(struct bytes bytes)
{
	return !bytes.size ||
	       (!bytes.data[0] && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0);
}

/* Reads all behind the header, given how much of it is trailer and payload. */
static bool read_parts(struct codec *codec, size_t trailer, size_t payload,
		       struct record_body *body)
{
	if (trailer + payload > codec->in.left)
		return false;
	codec->in.left -= trailer + payload;
	find_kind(body->type)->layout(codec, body);
	if (codec->in.failed)
		return false;
	body->tail = cursor_rest(&codec->in);
	if (codec_describes(codec) && body->tail.size >= sizeof(uint64_t) && !all_zero(body->tail))
		codec_note(codec, "more", FIELD_BYTES, body->tail.size)->bytes = body->tail;
	codec->in.left = trailer + payload;
	if (trailer)
		layout_trailer(codec, &body->origin);
	if (payload)
		codec_bytes(codec, "data", payload, &body->payload);
	return true;
}

static bool read_record(const struct recording *recording, const struct record *record,
			struct description *description, struct record_body *body)
{
	struct bytes bytes = { record->bytes, record->size };
	size_t stated_size = frame_read(bytes, recording->swapped).stated_size;
	uint32_t attr =
		record->type < RECORD_FIRST_USER_TYPE ? record_find_attr(recording, record) : 0;

	if (!find_kind(record->type)->layout ||
	    (attr == NO_ID && record->type == PERF_RECORD_SAMPLE))
		return false;
	attr = attr == NO_ID ? 0 : attr;

	struct codec codec = {
		.mode = description ? CODEC_DESCRIBE : CODEC_DECODE,
		.in = cursor_over(bytes, recording->swapped),
		.attr = recording->attr_count ? &recording->attrs[attr] : NULL,
		.recording = recording,
		.description = description,
		.start = record->bytes,
	};

	/* The union's first member is its largest, so this clears all of them. */
	*body = (struct record_body){ record->type, record->misc, .origin = origin_unknown(attr) };
	body->unaligned = stated_size % sizeof(uint64_t) != 0;
	cursor_bytes(&codec.in, RECORD_HEADER_SIZE);
	return read_parts(&codec, trailer_size_of(record->type, codec.attr),
			  record->size - stated_size, body);
}

bool record_decode(const struct recording *recording, const struct record *record,
		   struct record_body *body)
{
	return read_record(recording, record, NULL, body);
}

struct origin record_origin(const struct recording *recording, const struct record *record)
{
	struct record_body body;

	if (record->type == PERF_RECORD_SAMPLE)
		return sample_decode(recording, record, &body.sample) ? body.sample.origin
								      : origin_unknown(0);
	/* There can be millions of these, and they have no field that could be damaged. */
	if ((record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) &&
	    recording->attr_count) {
		uint32_t attr = record_find_attr(recording, record);

		return trailer_decode(recording, attr == NO_ID ? 0 : attr, record);
	}
	return record->type < RECORD_FIRST_USER_TYPE && record_decode(recording, record, &body)
		       ? body.origin
		       : origin_unknown(0);
}

struct origin record_subject(const struct recording *recording, const struct record *record)
{
	layout_fn *layout = find_kind(record->type)->layout;
	bool is_task = layout == layout_task;
	struct record_body body;

	if (!(is_task || layout == layout_mmap || layout == layout_comm) ||
	    !record_decode(recording, record, &body))
		return record_origin(recording, record);
	/* All three start with a pid, and the latter two go on with a tid. */
	body.origin.pid = body.comm.pid;
	body.origin.tid = is_task ? body.task.tid : body.comm.tid;
	return body.origin;
}

bool record_encode(const struct attr *attr, const struct record_body *body, struct packer packer)
{
	struct codec codec = { .mode = CODEC_ENCODE, .packer = packer, .attr = attr };
	struct record_body fields = *body;
	size_t start = packer.out->len;
	bool wide = type_is_simpleperf(body->type);

	if (!find_kind(body->type)->layout)
		return false;
	packer_zeros(packer, RECORD_HEADER_SIZE);
	find_kind(body->type)->layout(&codec, &fields);
	packer_bytes(packer, body->tail);
	if (!body->unaligned)
		packer_align(packer, start, sizeof(uint64_t));
	if (trailer_size_of(body->type, attr))
		layout_trailer(&codec, &fields.origin);

	size_t size = packer.out->len - start;

	if (size > (wide ? UINT32_MAX : UINT16_MAX)) {
		g_string_truncate(packer.out, start);
		return false;
	}

	bool is_own = body->type == PERF_RECORD_SAMPLE && attr_is_own(attr);

	packer_patch(packer, start, is_own ? RECORD_EVENT_UPDATE : body->type, 4);
	packer_patch(packer, start + 4,
		     wide ? size >> 16 : body->misc | (is_own ? MISC_OWN_SAMPLE : 0), 2);
	packer_patch(packer, start + 6, size & UINT16_MAX, 2);
	packer_bytes(packer, body->payload);
	return true;
}

void record_append_flags(const struct record *record, GString *out)
{
	const char *const *high = find_kind(record->type)->high_flags;
	bool is_switch =
		record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	size_t start = out->len;

	if (is_switch && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		g_string_append(out, "in");
	for (unsigned bit = 12; bit < 16 && !type_is_simpleperf(record->type); bit++) {
		const char *word = bit == 12 ? "maps_cut_short" : high[bit - 13];

		if (word && record->misc >> bit & 1)
			g_string_append(g_string_append(out, out->len > start ? " " : ""), word);
	}
}

static const char *misc_meaning(const struct record *record, struct description *description)
{
	static vocabulary modes = { "",           "kernel", "user", "hypervisor", "guest kernel",
				    "guest user", NULL };
	const char *mode = vocabulary_word(modes, record->misc & PERF_RECORD_MISC_CPUMODE_MASK);
	GString *words = description_compose(description);

	record_append_flags(record, words);
	if (!words->len)
		return mode;
	if (mode)
		g_string_prepend(g_string_prepend_c(words, ' '), mode);
	return description_keep(description);
}

static void describe_header(const struct record *record, struct description *description)
{
	description_clear(description);
	description_add(description, "type", FIELD_NUMBER, 0, 4)->number = record->type;
	description_explain(description, record_type_name(record->type));
	if (!type_is_simpleperf(record->type)) {
		description_add(description, "misc", FIELD_HEX, 4, 2)->number = record->misc;
		description_explain(description, misc_meaning(record, description));
	}
	description_add(description, "size", FIELD_NUMBER, 6, 2)->number = record->size;
	description->header_count = description->count;
}

void record_describe(const struct recording *recording, const struct record *record,
		     struct description *description)
{
	struct bytes rest = { record->bytes + RECORD_HEADER_SIZE,
			      record->size - RECORD_HEADER_SIZE };
	struct record_body body;

	describe_header(record, description);
	if (read_record(recording, record, description, &body))
		return;
	describe_header(record, description);
	description_add(description, record_type_name(record->type) ? "unreadable" : "unknown",
			FIELD_BYTES, RECORD_HEADER_SIZE, rest.size)
		->bytes = rest;
}
