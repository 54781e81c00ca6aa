#include "format/own_records.h"

#include "format/layout/layouts.h"
#include "format/script_frames.h"

/* With the size before it, it fills whole words. */
static void layout_sleep(struct codec *codec, struct sleep *sleep)
{
	static vocabulary flags = { "for_child", "for_lock", "deadlock", "32_bit", NULL };

	CODEC(codec, "from", FIELD_NUMBER, sleep->from_ns);
	CODEC(codec, "syscall", FIELD_SIGNED, sleep->syscall);
	CODEC(codec, "waits_for", FIELD_NUMBER, sleep->waits_for);
	CODEC(codec, "state", FIELD_NUMBER, sleep->state);
	if (codec_describes(codec))
		description_explain(codec->description, thread_state_name(sleep->state));
	CODEC(codec, "flags", FIELD_HEX, sleep->flags);
	codec_explain_flags(codec, flags, sleep->flags);
}

static void layout_command(struct codec *codec, struct command_record *command)
{
	CODEC(codec, "time", FIELD_NUMBER, command->time_ns);
	CODEC(codec, "pid", FIELD_NUMBER, command->pid);
	codec_string(codec, "command", &command->line);
}

static void layout_cpu_limit(struct codec *codec, struct cpu_limit_record *limit)
{
	CODEC(codec, "from", FIELD_NUMBER, limit->from_ns);
	CODEC(codec, "to", FIELD_NUMBER, limit->to_ns);
	CODEC(codec, "quota", FIELD_NUMBER, limit->quota_ns);
	CODEC(codec, "period", FIELD_NUMBER, limit->period_ns);
	CODEC(codec, "throttled", FIELD_NUMBER, limit->throttled_ns);
	CODEC(codec, "throttled_periods", FIELD_NUMBER, limit->throttled_periods);
	codec_counted_words(codec, "pids", FIELD_NUMBER, &limit->pids);
	codec_string(codec, "cgroup", &limit->path);
}

static void layout_script_function(struct codec *codec, struct script_function_record *function)
{
	CODEC(codec, "number", FIELD_NUMBER, function->number);
	CODEC(codec, "first_line", FIELD_NUMBER, function->first_line);
	codec_string(codec, "name", &function->name);
	codec_string(codec, "file", &function->file);
}

void describe_sleep(struct codec *part)
{
	layout_sleep(part, &(struct sleep){ 0 });
}

void describe_command(struct codec *part)
{
	layout_command(part, &(struct command_record){ 0 });
}

void describe_cpu_limit(struct codec *part)
{
	layout_cpu_limit(part, &(struct cpu_limit_record){ 0 });
}

void describe_script_function(struct codec *part)
{
	layout_script_function(part, &(struct script_function_record){ 0 });
}

static struct codec decoder_of(struct bytes bytes, bool swapped)
{
	return (struct codec){ .mode = CODEC_DECODE, .in = cursor_over(bytes, swapped) };
}

bool sleep_decode(struct bytes raw, bool swapped, struct sleep *sleep)
{
	struct codec codec = decoder_of(raw, swapped);

	*sleep = (struct sleep){ 0 };
	layout_sleep(&codec, sleep);
	return !codec.in.failed && sleep->state < THREAD_STATE_COUNT;
}

bool record_is_own_attr(const struct record *record, bool swapped)
{
	struct cursor fields = cursor_over((struct bytes){ record->bytes, record->size }, swapped);

	cursor_u64(&fields); /* its header */
	return record->type == RECORD_EVENT_UPDATE && cursor_u64(&fields) == OWN_ATTR_KIND;
}

bool own_attr_decode(const struct record_body *body, bool swapped, struct attr *attr)
{
	if (!record_is_update(body, OWN_ATTR_KIND))
		return false;
	*attr = attr_decode(body->tagged.bytes, swapped);
	return attr_is_own(attr);
}

bool command_record_decode(const struct record_body *body, bool swapped,
			   struct command_record *command)
{
	if (!record_is_update(body, COMMAND_KIND))
		return false;

	struct codec codec = decoder_of(body->tagged.bytes, swapped);

	*command = (struct command_record){ 0 };
	layout_command(&codec, command);
	return !codec.in.failed;
}

bool cpu_limit_record_decode(const struct record_body *body, bool swapped,
			     struct cpu_limit_record *limit)
{
	if (!record_is_update(body, CPU_LIMIT_KIND))
		return false;

	struct codec codec = decoder_of(body->tagged.bytes, swapped);

	*limit = (struct cpu_limit_record){ 0 };
	layout_cpu_limit(&codec, limit);
	return !codec.in.failed;
}

bool script_function_record_decode(const struct record_body *body, bool swapped,
				   struct script_function_record *function)
{
	if (!record_is_update(body, SCRIPT_FUNCTION_KIND))
		return false;

	struct codec codec = decoder_of(body->tagged.bytes, swapped);

	*function = (struct script_function_record){ 0 };
	layout_script_function(&codec, function);
	return !codec.in.failed && function->number < SCRIPT_NUMBER_LIMIT &&
	       function->first_line < SCRIPT_LINE_LIMIT;
}

struct bytes sleep_encode(struct sleep sleep, struct packer packer)
{
	layout_sleep(&(struct codec){ .mode = CODEC_ENCODE, .packer = packer }, &sleep);
	return bytes_of_buffer(packer.out);
}

struct record_body own_attr_encode(const struct attr *attr, struct packer packer)
{
	attr_encode(attr, attr_trimmed_size(attr), packer);
	return record_of_update(OWN_ATTR_KIND, bytes_of_buffer(packer.out));
}

struct record_body command_record_encode(struct command_record command, struct packer packer)
{
	layout_command(&(struct codec){ .mode = CODEC_ENCODE, .packer = packer }, &command);
	return record_of_update(COMMAND_KIND, bytes_of_buffer(packer.out));
}

struct record_body cpu_limit_record_encode(struct cpu_limit_record limit, struct packer packer)
{
	layout_cpu_limit(&(struct codec){ .mode = CODEC_ENCODE, .packer = packer }, &limit);
	return record_of_update(CPU_LIMIT_KIND, bytes_of_buffer(packer.out));
}

struct record_body script_function_record_encode(struct script_function_record function,
						 struct packer packer)
{
	layout_script_function(&(struct codec){ .mode = CODEC_ENCODE, .packer = packer },
			       &function);
	return record_of_update(SCRIPT_FUNCTION_KIND, bytes_of_buffer(packer.out));
}
