/* The layout of every record type; record.c has the table of them. See codec.h. */
#pragma once

#include "format/layout/codec.h"

/* sample.c */
layout_fn layout_sample;
void layout_trailer(struct codec *codec, struct origin *origin);
void layout_counters(struct codec *codec, struct words *words);
size_t trailer_size(const struct attr *attr);
struct origin trailer_decode(const struct recording *recording, uint32_t attr,
			     const struct record *record);

/* NO_ID where a record's id belongs to no attr. */
uint32_t record_find_attr(const struct recording *recording, const struct record *record);

/* sample_parts.c: each describes one field of a sample, given a codec over just its bytes. */
void describe_counters(struct codec part);
void describe_raw(struct codec part, const struct sample *sample);
void describe_branches(struct codec part);
void describe_registers(struct codec part, uint64_t mask);
void describe_weights(struct codec part);
void explain_data_source(struct description *description, uint64_t data_src);
void explain_transaction(struct description *description, uint64_t transaction);

/* Appends the fields of RAW data that lies at `offset`, if it is a known tracepoint's. */
void tracepoint_describe(const struct recording *recording, const struct sample *sample,
			 size_t offset, struct description *description);

/* kernel_layouts.c */
layout_fn layout_mmap, layout_lost, layout_comm, layout_task, layout_throttle, layout_read,
	layout_aux, layout_thread, layout_lost_samples, layout_empty, layout_switch_cpu_wide,
	layout_namespaces, layout_ksymbol, layout_bpf_event, layout_cgroup, layout_text_poke,
	layout_aux_output, layout_deferred;

/* A build ID takes twenty bytes, of which `id->size` are used. */
void layout_build_id_bytes(struct codec *codec, struct build_id *id);

/* tool_layouts.c */
layout_fn layout_attr, layout_event_type, layout_tracing_data, layout_build_id, layout_id_index,
	layout_auxtrace_info, layout_auxtrace, layout_auxtrace_error, layout_thread_map,
	layout_cpu_map, layout_stat_config, layout_stat, layout_stat_round, layout_event_update,
	layout_time_conv, layout_feature, layout_bpf_metadata, layout_schedstat;

/* simpleperf_layouts.c */
layout_fn layout_sized_bytes, layout_dso, layout_symbol, layout_event_ids, layout_callchain,
	layout_unwinding_result, layout_debug;

/* attr.c and feature.c */
extern vocabulary attr_flag_names;
void describe_attr(struct codec *codec, uint64_t size);
void describe_feature(struct codec *codec, uint64_t feature);

/* run_status.c and own_records.c */
part_fn describe_run_status, describe_sleep, describe_command, describe_cpu_limit,
	describe_script_function;

enum {
	SAMPLE_WEIGHT_STRUCT = 1 << 24,
	MISC_BUILD_ID_SIZE = 1 << 15,
	THREAD_MAP_NAME_SIZE = 16,
	BPF_METADATA_NAME_SIZE = 512,
	BPF_METADATA_KEY_SIZE = 64,
	BPF_METADATA_VALUE_SIZE = 256,
	READ_LOST = 1 << 4, /* in read_format */
};

static inline void layout_ids(struct codec *codec, uint32_t *pid, uint32_t *tid)
{
	CODEC(codec, "pid", FIELD_SIGNED, *pid);
	CODEC(codec, "tid", FIELD_SIGNED, *tid);
}

/* Words in rows of `row_words`, with the number of rows before them. */
static inline void layout_word_rows(struct codec *codec, const char *name, size_t row_words,
				    part_fn *row, struct words *words)
{
	uint64_t count = codec_hidden(codec, sizeof(uint64_t), words->count / row_words);

	codec_words(codec, MIN(count, UINT32_MAX) * row_words, words);
	if (codec_describes(codec)) {
		struct codec part = codec_part(codec, words->count * sizeof(uint64_t));

		codec_rows(&part, name, count, row);
	}
}

/* Runs `describe` over all that is left, which the other modes keep as bytes. */
static inline void layout_rest(struct codec *codec, struct bytes *rest, part_fn *describe)
{
	codec_bytes(codec, NULL, codec->in.left, rest);
	if (codec_describes(codec)) {
		struct codec part = codec_part(codec, rest->size);

		describe(&part);
	}
}

static inline struct origin origin_unknown(uint32_t attr)
{
	return (struct origin){
		.attr = attr, .pid = RECORD_UNKNOWN, .tid = RECORD_UNKNOWN, .cpu = RECORD_UNKNOWN
	};
}
