/* Describes the fields of a sample that decoding leaves as words or bytes. */
#include "format/data_source.h"
#include "format/layout/branch.h"
#include "format/layout/layouts.h"
#include "format/registers.h"
#include "format/tracepoint.h"

#include <inttypes.h>

static void describe_times(struct codec *part)
{
	if (part->attr->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		codec_u64(part, "time_enabled", FIELD_NUMBER);
	if (part->attr->read_format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		codec_u64(part, "time_running", FIELD_NUMBER);
}

static void describe_counter(struct codec *part)
{
	uint64_t format = part->attr->read_format;

	codec_u64(part, "value", FIELD_NUMBER);
	if (!(format & PERF_FORMAT_GROUP))
		describe_times(part);
	if (format & PERF_FORMAT_ID)
		codec_u64(part, "id", FIELD_NUMBER);
	if (format & READ_LOST)
		codec_u64(part, "lost", FIELD_NUMBER);
}

void describe_counters(struct codec part)
{
	codec_open(&part, "read", FIELD_GROUP);
	if (part.attr->read_format & PERF_FORMAT_GROUP) {
		uint64_t count = cursor_u64(&part.in);

		describe_times(&part);
		codec_rows(&part, "counters", count, describe_counter);
	} else {
		describe_counter(&part);
	}
	codec_close(&part);
}

void describe_raw(struct codec part, const struct sample *sample)
{
	if (attr_is_own(part.attr))
		describe_sleep(&part);
	else
		tracepoint_describe(part.recording, sample, codec_offset(&part), part.description);
}

static void explain_branch(struct description *description, uint64_t flags)
{
	static vocabulary outcomes = { "mispredicted", "predicted", "in_tx", "abort", NULL };
	static vocabulary kinds = {
		"",       "cond",      "uncond",   "ind",  "call", "ind_call", "ret",   "syscall",
		"sysret", "cond_call", "cond_ret", "eret", "irq",  "serror",   "no_tx", NULL,
	};
	static vocabulary new_kinds = { "fault_align", "fault_data", "fault_inst", NULL };
	static vocabulary speculation = { "", "wrong_path", "non_spec", "spec", NULL };
	static vocabulary privileges = { "", "user", "kernel", "hypervisor", NULL };
	uint64_t kind = flags >> 20 & 15, cycles = flags >> 4 & 0xffff;
	const char *more[] = {
		kind == 15 ? vocabulary_word(new_kinds, flags >> 26 & 15)
			   : vocabulary_word(kinds, kind),
		vocabulary_word(speculation, flags >> 24 & 3),
		vocabulary_word(privileges, flags >> 30 & 7),
	};
	GString *words = description_compose(description);

	vocabulary_append_flags(outcomes, flags & 15, words);
	for (size_t i = 0; i < G_N_ELEMENTS(more); i++)
		if (more[i])
			g_string_append_printf(words, "%s%s", words->len ? " " : "", more[i]);
	if (cycles)
		g_string_append_printf(words, "%scycles=%" PRIu64, words->len ? " " : "", cycles);
	description_explain(description, description_keep(description));
}

static void describe_branch(struct codec *part)
{
	codec_u64(part, "from", FIELD_HEX);
	codec_u64(part, "to", FIELD_HEX);

	uint64_t flags = branch_flags_convert(cursor_u64(&part->in), part->in.swapped, false);

	codec_note(part, "flags", FIELD_HEX, sizeof flags)->number = flags;
	explain_branch(part->description, flags);
}

void describe_branches(struct codec part)
{
	codec_rows(&part, "branches", part.in.left / (BRANCH_WORDS * sizeof(uint64_t)),
		   describe_branch);
}

void describe_registers(struct codec part, uint64_t mask)
{
	for (; mask; mask &= mask - 1) {
		unsigned number = (unsigned)__builtin_ctzll(mask);
		const char *name = register_name(part.recording->arch, number);

		if (!name) {
			g_string_printf(description_compose(part.description), "reg%u", number);
			name = description_keep(part.description);
		}
		codec_u64(&part, name, FIELD_HEX);
	}
}

void describe_weights(struct codec part)
{
	uint64_t all = cursor_u64(&part.in);

	codec_note(&part, "weight", FIELD_NUMBER, sizeof all)->number = (uint32_t)all;
	codec_note(&part, "ins_latency", FIELD_NUMBER, sizeof all)->number = (uint16_t)(all >> 32);
	codec_note(&part, "weight3", FIELD_NUMBER, sizeof all)->number = all >> 48;
}

void explain_data_source(struct description *description, uint64_t data_src)
{
	GString *words = description_compose(description);

	data_source_append_operation(data_src, words);
	data_source_append_level(data_src, g_string_append(words, ", level "));
	data_source_append_snoop(data_src, g_string_append(words, ", snoop "));
	data_source_append_tlb(data_src, g_string_append(words, ", TLB "));
	data_source_append_lock(data_src, g_string_append(words, ", locked "));
	description_explain(description, description_keep(description));
}

void explain_transaction(struct description *description, uint64_t transaction)
{
	static vocabulary flags = { "elision",  "transaction",    "sync",          "async", "retry",
				    "conflict", "capacity_write", "capacity_read", NULL };
	GString *words = description_compose(description);

	vocabulary_append_flags(flags, (uint32_t)transaction, words);
	if (transaction >> 32)
		g_string_append_printf(words, " abort_code=%" PRIu64, transaction >> 32);
	description_explain(description, description_keep(description));
}
