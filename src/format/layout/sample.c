/* The layout of a SAMPLE and of the trailer of other records, which both follow the attr. */
#include "format/layout/branch.h"
#include "format/layout/layouts.h"
#include "format/own_records.h"
#include "format/state.h"

#define WORD sizeof(uint64_t)

enum {
	/* Those that a sample can have after its callchain. */
	LATE_FIELDS = ~(PERF_SAMPLE_IDENTIFIER | (PERF_SAMPLE_RAW - 1)),
};

static size_t words_for(uint64_t fields)
{
	size_t count = 0;

	for (; fields; fields &= fields - 1)
		count++;
	return count;
}

/* What samples and trailers both have after the time and the address. */
static void layout_source(struct codec *codec, uint64_t type, struct origin *origin)
{
	if (type & PERF_SAMPLE_ID)
		CODEC(codec, "id", FIELD_NUMBER, origin->id);
	if (type & PERF_SAMPLE_STREAM_ID)
		CODEC(codec, "stream_id", FIELD_NUMBER, origin->stream_id);
	if (type & PERF_SAMPLE_CPU) {
		CODEC(codec, "cpu", FIELD_SIGNED, origin->cpu);
		origin->reserved = (uint32_t)codec_hidden(codec, 4, origin->reserved);
	}
}

size_t trailer_size(const struct attr *attr)
{
	uint64_t fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
			  PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

	return attr_has_flag(attr, ATTR_SAMPLE_ID_ALL)
		       ? WORD * words_for(attr->sample_type & fields)
		       : 0;
}

void layout_trailer(struct codec *codec, struct origin *origin)
{
	uint64_t type = codec->attr->sample_type;

	codec_open(codec, "sample_id", FIELD_GROUP);
	if (type & PERF_SAMPLE_TID)
		layout_ids(codec, &origin->pid, &origin->tid);
	if (type & PERF_SAMPLE_TIME)
		CODEC(codec, "time", FIELD_NUMBER, origin->time_ns);
	layout_source(codec, type, origin);
	if (type & PERF_SAMPLE_IDENTIFIER)
		CODEC(codec, "identifier", FIELD_NUMBER, origin->id);
	codec_close(codec);
}

/* A READ field is a count if it is of a group, then the times, then the counters. */
struct read_shape {
	bool group;
	size_t time_words, counter_words;
};

static struct read_shape read_shape(uint64_t format)
{
	return (struct read_shape){
		format & PERF_FORMAT_GROUP,
		words_for(format &
			  (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)),
		1 + words_for(format & (PERF_FORMAT_ID | READ_LOST)),
	};
}

void layout_counters(struct codec *codec, struct words *words)
{
	struct read_shape shape = read_shape(codec->attr->read_format);
	struct cursor ahead = codec->in;
	uint64_t count = shape.group ? cursor_u64(&ahead) : 1;

	codec_words(codec,
		    shape.group + shape.time_words + MIN(count, UINT32_MAX) * shape.counter_words,
		    words);
	if (codec_describes(codec))
		describe_counters(codec_part(codec, words->count * WORD));
}

size_t sample_counter_count(const struct recording *recording, const struct sample *sample)
{
	if (!sample->read.count)
		return 0;
	return recording->attrs[sample->origin.attr].read_format & PERF_FORMAT_GROUP
		       ? (size_t)words_get(sample->read, 0)
		       : 1;
}

struct counter sample_counter(const struct recording *recording, const struct sample *sample,
			      size_t index)
{
	uint64_t format = recording->attrs[sample->origin.attr].read_format;
	struct read_shape shape = read_shape(format);
	size_t time = 1,
	       word = shape.group ? 1 + shape.time_words + index * shape.counter_words : 0;
	size_t more = word + 1 + (shape.group ? 0 : shape.time_words);
	struct counter counter = { words_get(sample->read, word), sample->origin.id, .word = word };

	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		counter.time_enabled = words_get(sample->read, time++);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		counter.time_running = words_get(sample->read, time);
	if (format & PERF_FORMAT_ID)
		counter.id = words_get(sample->read, more++);
	if (format & READ_LOST)
		counter.lost = words_get(sample->read, more);
	return counter;
}

struct branch sample_branch(const struct sample *sample, size_t index)
{
	struct words words = sample->branches;
	size_t first = index * BRANCH_WORDS;
	uint64_t flags = branch_flags_convert(words_get(words, first + 2), words.swapped, false);

	return (struct branch){
		.from = words_get(words, first),
		.to = words_get(words, first + 1),
		.cycles = (uint16_t)(flags >> 4),
		.mispredicted = flags & 1,
		.predicted = flags & 2,
		.flags = flags,
	};
}

static void encode_branches(struct packer packer, const struct sample *sample)
{
	for (size_t i = 0; i < sample->branches.count / BRANCH_WORDS; i++) {
		struct branch branch = sample_branch(sample, i);

		packer_number(packer, branch.from, WORD);
		packer_number(packer, branch.to, WORD);
		packer_number(packer, branch_flags_convert(branch.flags, packer.swapped, true),
			      WORD);
	}
}

static void layout_branches(struct codec *codec, struct sample *sample)
{
	uint64_t count = codec_hidden(codec, WORD, sample->branches.count / BRANCH_WORDS);

	if (codec->attr->branch_sample_type & BRANCH_HW_INDEX)
		CODEC(codec, "hw_idx", FIELD_SIGNED, sample->branch_hw_index);
	if (codec_encodes(codec))
		encode_branches(codec->packer, sample);
	else
		codec_words(codec, MIN(count, UINT32_MAX) * BRANCH_WORDS, &sample->branches);
	if (codec_describes(codec))
		describe_branches(codec_part(codec, sample->branches.count * WORD));
	if (!codec->attr->branch_counters)
		return;
	codec_words(codec, count, &sample->branch_counters);
	if (codec_describes(codec))
		codec_word_list(codec_part(codec, count * WORD), "branch_counters", FIELD_HEX);
}

/* False for an ABI with blocks of unknown size, behind which nothing can be found. */
static bool layout_registers(struct codec *codec, const char *name, uint64_t mask,
			     struct registers *registers)
{
	static vocabulary abis = { "none", "32-bit", "64-bit", NULL };

	codec_open(codec, name, FIELD_GROUP);
	CODEC(codec, "abi", FIELD_NUMBER, registers->abi);
	codec_explain(codec, abis, registers->abi);
	registers->mask = mask;
	if (registers->abi) {
		codec_words(codec, (uint64_t)__builtin_popcountll(mask), &registers->values);
		if (codec_describes(codec))
			describe_registers(codec_part(codec, registers->values.count * WORD), mask);
	}
	codec_close(codec);
	return registers->abi <= PERF_SAMPLE_REGS_ABI_64;
}

static void layout_user_stack(struct codec *codec, struct sample *sample)
{
	uint64_t size = codec_hidden(codec, WORD, sample->user_stack.size);

	codec_bytes(codec, "user_stack", size, &sample->user_stack);
	if (size)
		CODEC(codec, "user_stack_valid", FIELD_NUMBER, sample->user_stack_valid);
	sample->user_stack_valid = MIN(sample->user_stack_valid, sample->user_stack.size);
}

static void layout_memory_access(struct codec *codec, uint64_t type, struct sample *sample)
{
	if (type & SAMPLE_WEIGHT_STRUCT) {
		sample->weight = codec_hidden(codec, WORD, sample->weight);
		if (codec_describes(codec))
			describe_weights(codec_part(codec, WORD));
	} else if (type & PERF_SAMPLE_WEIGHT) {
		CODEC(codec, "weight", FIELD_NUMBER, sample->weight);
	}
	if (type & PERF_SAMPLE_DATA_SRC) {
		CODEC(codec, "data_src", FIELD_HEX, sample->data_src);
		if (codec_describes(codec))
			explain_data_source(codec->description, sample->data_src);
	}
	if (type & PERF_SAMPLE_TRANSACTION) {
		CODEC(codec, "transaction", FIELD_HEX, sample->transaction);
		if (codec_describes(codec))
			explain_transaction(codec->description, sample->transaction);
	}
}

static void layout_late_fields(struct codec *codec, uint64_t type, struct sample *sample)
{
	const struct attr *attr = codec->attr;

	if (type & PERF_SAMPLE_RAW) {
		codec_bytes(codec, "raw", codec_hidden(codec, 4, sample->raw.size), &sample->raw);
		if (codec_describes(codec))
			describe_raw(codec_part(codec, sample->raw.size), sample);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		layout_branches(codec, sample);
	if (type & PERF_SAMPLE_REGS_USER &&
	    !layout_registers(codec, "user_regs", attr->sample_regs_user, &sample->user_registers))
		return;
	if (type & PERF_SAMPLE_STACK_USER)
		layout_user_stack(codec, sample);
	layout_memory_access(codec, type, sample);
	if (type & PERF_SAMPLE_REGS_INTR &&
	    !layout_registers(codec, "intr_regs", attr->sample_regs_intr,
			      &sample->interrupt_registers))
		return;
	if (type & PERF_SAMPLE_PHYS_ADDR)
		CODEC(codec, "phys_addr", FIELD_HEX, sample->phys_addr);
	if (type & PERF_SAMPLE_CGROUP)
		CODEC(codec, "cgroup", FIELD_NUMBER, sample->cgroup);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		CODEC(codec, "data_page_size", FIELD_NUMBER, sample->data_page_size);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		CODEC(codec, "code_page_size", FIELD_NUMBER, sample->code_page_size);
	if (type & PERF_SAMPLE_AUX)
		codec_bytes(codec, "aux", codec_hidden(codec, WORD, sample->aux.size),
			    &sample->aux);
}

/* The order is the kernel's, which is not that of the bits. */
static void layout_fields(struct codec *codec, struct sample *sample)
{
	uint64_t type = codec->attr->sample_type;

	if (G_UNLIKELY(attr_is_own(codec->attr))) {
		codec_hidden(codec, sizeof(uint64_t), OWN_SAMPLE_KIND);
		codec_hidden(codec, sizeof(uint64_t), 0);
	}
	if (type & PERF_SAMPLE_IDENTIFIER)
		CODEC(codec, "identifier", FIELD_NUMBER, sample->origin.id);
	if (type & PERF_SAMPLE_IP)
		CODEC(codec, "ip", FIELD_CODE, sample->ip);
	if (type & PERF_SAMPLE_TID)
		layout_ids(codec, &sample->origin.pid, &sample->origin.tid);
	if (type & PERF_SAMPLE_TIME)
		CODEC(codec, "time", FIELD_NUMBER, sample->origin.time_ns);
	if (type & PERF_SAMPLE_ADDR)
		CODEC(codec, "addr", FIELD_HEX, sample->addr);
	layout_source(codec, type, &sample->origin);
	if (type & PERF_SAMPLE_PERIOD)
		CODEC(codec, "period", FIELD_NUMBER, sample->period);
	else
		sample->period =
			attr_has_flag(codec->attr, ATTR_FREQ) ? 1 : codec->attr->sample_period;
	if (type & PERF_SAMPLE_READ)
		layout_counters(codec, &sample->read);
	if (type & PERF_SAMPLE_CALLCHAIN)
		codec_counted_words(codec, "callchain", FIELD_CODE, &sample->callchain);
	if (type & (uint64_t)LATE_FIELDS)
		layout_late_fields(codec, type, sample);
}

void layout_sample(struct codec *codec, struct record_body *body)
{
	if (!codec_encodes(codec))
		body->sample.origin = body->origin;
	layout_fields(codec, &body->sample);
	body->origin = body->sample.origin;
}

uint32_t record_find_attr(const struct recording *recording, const struct record *record)
{
	const struct recording_state *state = recording->state;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	size_t distance = is_sample ? state->sample_id_offset : state->trailer_id_offset;

	if (G_UNLIKELY(record->misc & MISC_OWN_SAMPLE) && is_sample &&
	    recording_has_sleepers(recording))
		return recording->attr_count - 1;
	if (!distance)
		return 0;
	if (distance + RECORD_HEADER_SIZE > record->size)
		return NO_ID;

	struct words word = { record->bytes + (is_sample ? distance : record->size - distance), 1,
			      recording->swapped };
	uint64_t id = words_get(word, 0);

	/* perf gives id 0 to the records that it synthesizes. */
	return id ? recording_find_attr(recording, id) : 0;
}

__attribute__((flatten)) struct origin trailer_decode(const struct recording *recording,
						      uint32_t attr, const struct record *record)
{
	size_t size = trailer_size(&recording->attrs[attr]);
	struct origin origin = origin_unknown(attr);

	if (!size || size + RECORD_HEADER_SIZE > record->size)
		return origin;

	struct codec codec = {
		.mode = CODEC_DECODE,
		.in = cursor_over((struct bytes){ record->bytes + record->size - size, size },
				  recording->swapped),
		.attr = &recording->attrs[attr],
	};

	layout_trailer(&codec, &origin);
	return origin;
}

/* One large memset becomes a string instruction, which takes longer than all the decoding. */
static void clear_sample(struct sample *sample)
{
#pragma GCC unroll 16
	for (size_t done = 0; done < sizeof *sample; done += 64)
		memset((char *)sample + done, 0, MIN(64, sizeof *sample - done));
}

/* With all of the layout inlined, the mode is a constant and only the reads remain. */
__attribute__((flatten)) bool sample_decode_as(const struct recording *recording, uint32_t attr,
					       const struct record *record, struct sample *sample)
{
	struct bytes body = { record->bytes + RECORD_HEADER_SIZE,
			      record->size - RECORD_HEADER_SIZE };
	struct codec codec = {
		.mode = CODEC_DECODE,
		.in = cursor_over(body, recording->swapped),
		.attr = &recording->attrs[attr],
	};

	clear_sample(sample);
	sample->origin.attr = attr;
	sample->origin.pid = sample->origin.tid = sample->origin.cpu = RECORD_UNKNOWN;
	layout_fields(&codec, sample);
	return !codec.in.failed;
}

__attribute__((flatten)) bool sample_decode(const struct recording *recording,
					    const struct record *record, struct sample *sample)
{
	uint32_t attr = record_find_attr(recording, record);

	return attr != NO_ID && sample_decode_as(recording, attr, record, sample);
}
