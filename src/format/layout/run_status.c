#include "format/run_status.h"

#include "format/layout/layouts.h"

static void layout_processes(struct codec *codec, const char *name, struct process_count *processes)
{
	struct bytes text = { (const uint8_t *)processes->name, sizeof processes->name };

	codec_open(codec, name, FIELD_GROUP);
	CODEC(codec, "count", FIELD_NUMBER, processes->count);
	CODEC(codec, "pid", FIELD_NUMBER, processes->pid);
	if (codec->mode == CODEC_DESCRIBE)
		codec_text(codec, "name", text.size);
	else
		codec_bytes(codec, NULL, text.size, &text);
	if (codec->mode == CODEC_DECODE && text.size)
		memcpy(processes->name, text.data, text.size - 1);
	codec_close(codec);
}

static void layout_status(struct codec *codec, struct run_status *status)
{
	static vocabulary flags = {
		"finished",    "selection",      "counts_unsampled", "lacks_looks",   "by_timers",
		"left_timers", "unknown_python", "untraced_python",  "frameless_jvm", NULL
	};

	CODEC(codec, "start", FIELD_NUMBER, status->start_ns);
	CODEC(codec, "end", FIELD_NUMBER, status->end_ns);
	CODEC(codec, "elapsed", FIELD_NUMBER, status->elapsed_ns);
	CODEC(codec, "cpu_time", FIELD_NUMBER, status->cpu_ns);
	CODEC(codec, "flags", FIELD_HEX, status->flags);
	codec_explain_flags(codec, flags, status->flags);
	CODEC(codec, "signal", FIELD_NUMBER, status->signal);
	layout_processes(codec, "left_running", &status->left_running);
	layout_processes(codec, "unrecorded", &status->unrecorded);
	CODEC(codec, "left_out_threads", FIELD_NUMBER, status->left_out_threads);
	CODEC(codec, "unrecorded_cause", FIELD_NUMBER, status->unrecorded_cause);
}

void describe_run_status(struct codec *part)
{
	layout_status(part, &(struct run_status){ 0 });
}

bool run_status_decode(const struct record_body *body, bool swapped, struct run_status *status)
{
	if (!record_is_update(body, RUN_STATUS_KIND))
		return false;

	struct codec codec = { .mode = CODEC_DECODE,
			       .in = cursor_over(body->tagged.bytes, swapped) };

	*status = (struct run_status){ 0 };
	layout_status(&codec, status);
	return true;
}

struct record_body run_status_encode(struct run_status status, struct packer packer)
{
	layout_status(&(struct codec){ .mode = CODEC_ENCODE, .packer = packer }, &status);
	return record_of_update(RUN_STATUS_KIND, bytes_of_buffer(packer.out));
}
