/* The layouts of the records that perf itself adds. */
#include "format/layout/layouts.h"
#include "format/own_records.h"

static void describe_attr_and_ids(struct codec *part)
{
	struct cursor ahead = part->in;
	uint64_t size = (cursor_u32(&ahead), cursor_u32(&ahead));

	describe_attr(part, size ? size : PERF_ATTR_SIZE_VER0);
	codec_word_list(*part, "ids", FIELD_NUMBER);
}

void layout_attr(struct codec *codec, struct record_body *body)
{
	layout_rest(codec, &body->tagged.bytes, describe_attr_and_ids);
}

static void describe_name(struct codec *part)
{
	codec_text(part, "name", part->in.left);
}

void layout_event_type(struct codec *codec, struct record_body *body)
{
	CODEC(codec, "config", FIELD_HEX, body->tagged.id);
	layout_rest(codec, &body->tagged.bytes, describe_name);
}

/* Old simpleperf keeps the data inside the record, where it ends up as the tail. */
void layout_tracing_data(struct codec *codec, struct record_body *body)
{
	body->tagged.tag = codec_number(codec, "data_size", FIELD_NUMBER, 4,
					body->payload.size ? body->payload.size : body->tagged.tag);
}

void layout_build_id(struct codec *codec, struct record_body *body)
{
	struct build_id_entry *entry = &body->build_id;
	bool sized = body->misc & MISC_BUILD_ID_SIZE;

	entry->misc = body->misc;
	CODEC(codec, "pid", FIELD_SIGNED, entry->machine_pid);
	if (!codec_encodes(codec)) {
		struct cursor ahead = codec->in;

		cursor_bytes(&ahead, sizeof entry->id.bytes);
		entry->id.size = sized ? cursor_u8(&ahead) : sizeof entry->id.bytes;
	}
	layout_build_id_bytes(codec, &entry->id);
	codec_hidden(codec, 1, sized ? entry->id.size : 0);
	codec_hidden(codec, 3, 0);
	codec_string(codec, "filename", &entry->path);
}

static void describe_id_entry(struct codec *part)
{
	codec_u64(part, "id", FIELD_NUMBER);
	codec_u64(part, "idx", FIELD_NUMBER);
	codec_u64(part, "cpu", FIELD_SIGNED);
	codec_u64(part, "tid", FIELD_SIGNED);
}

static void describe_guest(struct codec *part)
{
	codec_u64(part, "machine_pid", FIELD_SIGNED);
	codec_u64(part, "vcpu", FIELD_SIGNED);
}

static void describe_guests(struct codec *part)
{
	if (part->in.left)
		codec_rows(part, "guests", part->in.left / 16, describe_guest);
}

void layout_id_index(struct codec *codec, struct record_body *body)
{
	layout_word_rows(codec, "entries", 4, describe_id_entry, &body->tagged.words);
	layout_rest(codec, &body->tagged.bytes, describe_guests);
}

void layout_auxtrace_info(struct codec *codec, struct record_body *body)
{
	static vocabulary kinds = { "",        "Intel PT", "Intel BTS", "CoreSight",
				    "Arm SPE", "s390",     NULL };
	struct tagged_record *info = &body->tagged;

	info->tag = codec_number(codec, "trace_type", FIELD_NUMBER, 4, info->tag);
	codec_explain(codec, kinds, info->tag);
	info->id = codec_hidden(codec, 4, info->id);
	codec_words(codec, codec->in.left / sizeof(uint64_t), &info->words);
	if (codec_describes(codec))
		codec_word_list(codec_part(codec, info->words.count * sizeof(uint64_t)), "private",
				FIELD_HEX);
}

void layout_auxtrace(struct codec *codec, struct record_body *body)
{
	struct auxtrace_record *trace = &body->auxtrace;

	codec_number(codec, "data_size", FIELD_NUMBER, sizeof(uint64_t), body->payload.size);
	CODEC(codec, "aux_offset", FIELD_HEX, trace->offset);
	CODEC(codec, "reference", FIELD_HEX, trace->reference);
	CODEC(codec, "idx", FIELD_NUMBER, trace->index);
	CODEC(codec, "tid", FIELD_SIGNED, trace->tid);
	CODEC(codec, "cpu", FIELD_SIGNED, trace->cpu);
	trace->reserved = (uint32_t)codec_hidden(codec, 4, trace->reserved);
}

void layout_auxtrace_error(struct codec *codec, struct record_body *body)
{
	struct auxtrace_error_record *error = &body->auxtrace_error;

	CODEC(codec, "error_type", FIELD_NUMBER, error->kind);
	CODEC(codec, "code", FIELD_NUMBER, error->code);
	CODEC(codec, "cpu", FIELD_SIGNED, error->cpu);
	layout_ids(codec, &error->pid, &error->tid);
	CODEC(codec, "fmt", FIELD_NUMBER, error->format);
	CODEC(codec, "ip", FIELD_HEX, error->ip);
	if (error->format)
		CODEC(codec, "time", FIELD_NUMBER, error->time_ns);
	codec_string(codec, "msg", &error->message);
}

static void describe_thread(struct codec *part)
{
	codec_u64(part, "tid", FIELD_SIGNED);
	codec_text(part, "comm", THREAD_MAP_NAME_SIZE);
}

static void describe_threads(struct codec *part)
{
	codec_rows(part, "threads", cursor_u64(&part->in), describe_thread);
}

void layout_thread_map(struct codec *codec, struct record_body *body)
{
	layout_rest(codec, &body->tagged.bytes, describe_threads);
}

static void describe_cpu(struct codec *part)
{
	codec_number(part, NULL, FIELD_SIGNED, 2, 0);
}

static void describe_cpu_mask(struct codec *part)
{
	uint16_t count = cursor_u16(&part->in);
	size_t word_size = cursor_u16(&part->in) == 4 ? 4 : 8;

	cursor_bytes(&part->in, word_size - 4);
	codec_open(part, "mask", FIELD_LIST);
	while (count-- && !part->in.failed)
		codec_number(part, NULL, FIELD_HEX, word_size, 0);
	codec_close(part);
}

static void describe_cpus(struct codec *part)
{
	uint16_t form = cursor_u16(&part->in);

	if (form == 0) {
		codec_list(part, "cpus", cursor_u16(&part->in), describe_cpu);
	} else if (form == 1) {
		describe_cpu_mask(part);
	} else if (form == 2) {
		codec_number(part, "any_cpu", FIELD_NUMBER, 1, 0);
		cursor_u8(&part->in);
		codec_number(part, "first_cpu", FIELD_NUMBER, 2, 0);
		codec_number(part, "last_cpu", FIELD_NUMBER, 2, 0);
	}
}

void layout_cpu_map(struct codec *codec, struct record_body *body)
{
	layout_rest(codec, &body->tagged.bytes, describe_cpus);
}

static void describe_setting(struct codec *part)
{
	static vocabulary tags = { "aggregation", "interval", "scale", "aggregation level", NULL };

	codec_explain(part, tags, codec_u64(part, "tag", FIELD_NUMBER));
	codec_u64(part, "value", FIELD_NUMBER);
}

void layout_stat_config(struct codec *codec, struct record_body *body)
{
	layout_word_rows(codec, "settings", 2, describe_setting, &body->tagged.words);
}

void layout_stat(struct codec *codec, struct record_body *body)
{
	CODEC(codec, "id", FIELD_NUMBER, body->stat.id);
	CODEC(codec, "cpu", FIELD_SIGNED, body->stat.cpu);
	CODEC(codec, "thread", FIELD_SIGNED, body->stat.thread);
	CODEC(codec, "value", FIELD_NUMBER, body->stat.value);
	CODEC(codec, "time_enabled", FIELD_NUMBER, body->stat.time_enabled);
	CODEC(codec, "time_running", FIELD_NUMBER, body->stat.time_running);
}

void layout_stat_round(struct codec *codec, struct record_body *body)
{
	static vocabulary kinds = { "interval", "final", NULL };

	CODEC(codec, "kind", FIELD_NUMBER, body->tagged.tag);
	codec_explain(codec, kinds, body->tagged.tag);
	CODEC(codec, "time", FIELD_NUMBER, body->tagged.id);
}

static void describe_unit(struct codec *part)
{
	codec_text(part, "unit", part->in.left);
}

static void describe_scale(struct codec *part)
{
	uint64_t bits = codec_u64(part, "scale", FIELD_HEX);
	double scale;

	memcpy(&scale, &bits, sizeof scale);
	g_string_printf(description_compose(part->description), "%g", scale);
	if (codec_describes(part))
		description_explain(part->description, description_keep(part->description));
}

static void describe_data(struct codec *part)
{
	struct bytes data = { 0 };

	codec_bytes(part, "data", part->in.left, &data);
}

void layout_event_update(struct codec *codec, struct record_body *body)
{
	static part_fn *const kinds[] = { describe_unit, describe_scale, describe_name,
					  describe_cpus };
	struct tagged_record *update = &body->tagged;

	CODEC(codec, "kind", FIELD_NUMBER, update->tag);
	CODEC(codec, "id", FIELD_NUMBER, update->id);
	layout_rest(codec, &update->bytes,
		    update->tag < G_N_ELEMENTS(kinds)     ? kinds[update->tag]
		    : update->tag == RUN_STATUS_KIND      ? describe_run_status
		    : update->tag == COMMAND_KIND         ? describe_command
		    : update->tag == CPU_LIMIT_KIND       ? describe_cpu_limit
		    : update->tag == SCRIPT_FUNCTION_KIND ? describe_script_function
							  : describe_data);
}

void layout_time_conv(struct codec *codec, struct record_body *body)
{
	struct time_conv_record *conversion = &body->time_conv;

	CODEC(codec, "time_shift", FIELD_NUMBER, conversion->shift);
	CODEC(codec, "time_mult", FIELD_NUMBER, conversion->mult);
	CODEC(codec, "time_zero", FIELD_NUMBER, conversion->zero);
	conversion->extended |= codec->in.left >= 3 * sizeof(uint64_t);
	if (!conversion->extended)
		return;
	CODEC(codec, "time_cycles", FIELD_NUMBER, conversion->cycles);
	CODEC(codec, "time_mask", FIELD_HEX, conversion->mask);
	CODEC(codec, "cap_user_time_zero", FIELD_NUMBER, conversion->has_zero);
	CODEC(codec, "cap_user_time_short", FIELD_NUMBER, conversion->is_short);
}

uint64_t time_conv_to_ns(const struct time_conv_record *conversion, uint64_t cycles)
{
	unsigned shift = conversion->shift & 63;

	if (conversion->is_short)
		cycles = conversion->cycles + ((cycles - conversion->cycles) & conversion->mask);

	uint64_t remainder = cycles & ((UINT64_C(1) << shift) - 1);

	return conversion->zero + (cycles >> shift) * conversion->mult +
	       (remainder * conversion->mult >> shift);
}

void layout_feature(struct codec *codec, struct record_body *body)
{
	struct tagged_record *feature = &body->tagged;

	CODEC(codec, "feature", FIELD_NUMBER, feature->tag);
	codec_bytes(codec, NULL, codec->in.left, &feature->bytes);
	if (codec_describes(codec) && feature->bytes.size) {
		struct codec part = codec_part(codec, feature->bytes.size);

		describe_feature(&part, feature->tag);
	}
}

static void describe_bpf_entry(struct codec *part)
{
	codec_text(part, "key", BPF_METADATA_KEY_SIZE);
	codec_text(part, "value", BPF_METADATA_VALUE_SIZE);
}

static void describe_bpf_metadata(struct codec *part)
{
	codec_text(part, "prog_name", BPF_METADATA_NAME_SIZE);
	codec_rows(part, "entries", cursor_u64(&part->in), describe_bpf_entry);
}

void layout_bpf_metadata(struct codec *codec, struct record_body *body)
{
	layout_rest(codec, &body->tagged.bytes, describe_bpf_metadata);
}

static void describe_counter(struct codec *part)
{
	codec_u32(part, NULL);
}

static void describe_domain_counters(struct codec *part)
{
	codec_list(part, "counters", part->in.left / sizeof(uint32_t), describe_counter);
}

static void describe_cpu_counters(struct codec *part)
{
	codec_list(part, "counters", 6, describe_counter);
	codec_u64(part, "run_time", FIELD_NUMBER);
	codec_u64(part, "run_delay", FIELD_NUMBER);
	codec_u64(part, "timeslices", FIELD_NUMBER);
}

void layout_schedstat(struct codec *codec, struct record_body *body)
{
	struct schedstat_record *stat = &body->schedstat;
	bool of_cpu = body->type == RECORD_SCHEDSTAT_CPU;

	CODEC(codec, "time", FIELD_NUMBER, stat->time_ns);
	CODEC(codec, "cpu", FIELD_NUMBER, stat->cpu);
	CODEC(codec, "version", FIELD_NUMBER, stat->version);
	if (of_cpu)
		codec_hidden(codec, sizeof stat->domain, 0);
	else
		CODEC(codec, "domain", FIELD_NUMBER, stat->domain);
	layout_rest(codec, &stat->counters,
		    of_cpu ? describe_cpu_counters : describe_domain_counters);
}
