#include "live/kernel/collector.h"

#include "base/placeholders.h"
#include "base/text.h"
#include "live/kernel/clock_pause.h"
#include "live/observer/observer.h"
#include "live/registers.h"
#include "live/stack_tops.h"
#include "live/unsampled.h"
#include "symbols/held_files.h"

#define WORD sizeof(uint64_t)

void collector_init(struct collector *collector)
{
	collector->out = g_string_new(NULL);
	collector->scratch = g_malloc(UINT16_MAX);
	collector->ring_states = g_array_new(false, true, sizeof(struct ring_state));
}

void collector_fini(struct collector *collector)
{
	if (!collector->out)
		return;
	g_string_free(g_steal_pointer(&collector->out), true);
	g_free(collector->scratch);
	g_array_unref(collector->ring_states);
}

static struct packer packer_of(const struct collector *collector)
{
	return (struct packer){ .out = collector->out };
}

static bool has_ids(const struct collector *collector)
{
	return collector->header->attr_count > 1;
}

static uint32_t attr_by_id_at(const struct collector *collector, const uint8_t *id)
{
	return has_ids(collector) ? event_set_find_attr(collector->set,
							words_get((struct words){ .bytes = id }, 0))
				  : 0;
}

static uint64_t needed_part(const struct collector *collector, const struct sample *sample)
{
	struct words registers = sample->user_registers.values;

	return registers.count > STACK_REGISTER_INDEX
		       ? MIN(sample->user_stack_valid,
			     stack_tops_needed(collector->stack_tops, sample->origin.tid,
					       words_get(registers, STACK_REGISTER_INDEX)))
		       : sample->user_stack_valid;
}

/* One word stays unused, by which readers tell a stack that ended from a copy that was too small.
 */
static void append_sample(struct collector *collector, const struct record *record,
			  const struct sample *sample)
{
	GString *out = collector->out;
	struct bytes copy = sample->user_stack;
	uint64_t valid = needed_part(collector, sample);
	size_t start = out->len, kept = MIN(copy.size, (valid / WORD + 1) * WORD);
	size_t before = copy.size ? (size_t)(copy.data - record->bytes) : record->size;
	size_t after = before + copy.size;

	text_append(out, record->bytes, before + kept);
	text_append(out, record->bytes + after, record->size - after);
	if (valid < copy.size) {
		packer_patch(packer_of(collector), start + before + kept, valid, WORD);
		packer_patch(packer_of(collector), start + before - WORD, kept, WORD);
		packer_patch(packer_of(collector), start + offsetof(struct perf_event_header, size),
			     out->len - start, sizeof(uint16_t));
	}
	if (has_ids(collector))
		packer_patch(packer_of(collector), start + sizeof(struct perf_event_header),
			     sample->origin.attr + 1, WORD);
}

/* These two return false, and take nothing, if the record is newer than the limit. */
static bool take_sample(struct collector *collector, const struct record *record, uint64_t limit_ns,
			struct ring_state *state)
{
	size_t header_size = sizeof(struct perf_event_header);
	uint32_t attr = collector->takes_samples && record->size > header_size
				? attr_by_id_at(collector, record->bytes + header_size)
				: NO_ID;
	struct sample sample;

	if (attr == NO_ID || !sample_decode_as(collector->header, attr, record, &sample))
		return true;
	if (sample.origin.time_ns > limit_ns)
		return false;
	if (collector->python && attr == collector->clock &&
	    python_sampling_replaces(collector->python, sample.origin))
		return true;
	append_sample(collector, record, &sample);
	collector->newest_ns = MAX(collector->newest_ns, sample.origin.time_ns);
	collector->sampled_ns += attr == collector->clock ? sample.period : 0;
	if (attr == collector->switch_attr)
		state->switching = sample.origin.tid;
	return true;
}

/* A wait needs a sample just before its start, and the idle task does not wait. */
static void note_switch_out(struct collector *collector, const struct record_body *body,
			    struct ring_state *state)
{
	struct origin origin = body->origin;

	collector->switch_count++;
	origin.attr = collector->switch_attr;
	origin.time_ns--;
	if (collector->adds_switches && origin.tid && state->switching != origin.tid)
		placeholder_add(collector->out, collector->header->attrs, origin, NO_STACK_ADDRESS,
				1);
	state->switching = 0;
}

static bool take_side_record(struct collector *collector, const struct record *record,
			     uint64_t limit_ns, struct ring_state *state)
{
	bool is_switch =
		record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	struct record_body body;

	/* An id that the header lacks reads as the first event's, and all have one trailer. */
	if ((is_switch && !collector->takes_samples) ||
	    !record_decode(collector->header, record, &body))
		return true;
	if (body.origin.time_ns > limit_ns)
		return false;
	collector->saw_change = true;
	if (is_switch && record->misc & PERF_RECORD_MISC_SWITCH_OUT)
		note_switch_out(collector, &body, state);
	if (record->type == PERF_RECORD_LOST)
		state->lost += body.lost.count;
	if (record->type == PERF_RECORD_MMAP2 && collector->held_files)
		held_files_add(collector->held_files, &body.mmap);
	if (record->type == PERF_RECORD_MMAP2 && collector->python)
		python_sampling_note_mapping(collector->python, &body.mmap);
	if (record->type == PERF_RECORD_FORK)
		stack_tops_forget(collector->stack_tops, body.task.tid);
	if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		stack_tops_forget(collector->stack_tops, body.comm.tid);
	if (record->type == PERF_RECORD_FORK && collector->clock_pause)
		clock_pause_add_process(collector->clock_pause, (pid_t)body.task.pid);
	if (record->type == PERF_RECORD_FORK && collector->forked)
		g_hash_table_add(collector->forked, GUINT_TO_POINTER(body.task.tid));
	if (collector->observer)
		observer_note(collector->observer, record);
	collector->newest_ns = MAX(collector->newest_ns, body.origin.time_ns);
	text_append(collector->out, record->bytes, record->size);
	if (has_ids(collector))
		packer_patch(packer_of(collector), collector->out->len - WORD, 1, WORD);
	return true;
}

static void drain_up_to(struct collector *collector, uint64_t limit_ns)
{
	const GArray *rings = collector->set->rings;

	g_array_set_size(collector->ring_states, MAX(rings->len, collector->ring_states->len));
	for (guint i = 0; i < rings->len; i++) {
		struct ring_reader reader =
			ring_read(&g_array_index(rings, struct ring, i), collector->scratch);
		struct ring_state *state =
			&g_array_index(collector->ring_states, struct ring_state, i);
		uint64_t first = reader.tail;

		collector->was_half_full |= reader.head - reader.tail > reader.ring->size / 2;
		for (struct record record;
		     ring_peek(&reader, &record) &&
		     (record.type == PERF_RECORD_SAMPLE ? take_sample : take_side_record)(
			     collector, &record, limit_ns, state);)
			ring_drop(&reader, record.size);

		/* It can also have filled while it was read. */
		uint64_t head = ring_read(reader.ring, NULL).head;

		if (head - first + UINT16_MAX <= reader.ring->size)
			continue;
		state->full_at = head;
		if (collector->clock_pause)
			clock_pause_note_loss(collector->clock_pause);
	}
}

void collector_drain(struct collector *collector)
{
	if (collector->python)
		python_sampling_receive(collector->python, false);
	drain_up_to(collector, UINT64_MAX);
	if (collector->python && collector->takes_samples)
		python_sampling_move_records(collector->python, collector->out);
}

void collector_discard(struct collector *collector)
{
	collector_drain(collector);
	g_string_truncate(collector->out, 0);
	g_array_set_size(collector->ring_states, 0);
}

void collector_add_losses(struct collector *collector, const GArray *losses, uint64_t time_ns)
{
	for (guint i = 0; i < losses->len; i++) {
		uint64_t counted = g_array_index(losses, uint64_t, i);
		const struct ring *ring = &g_array_index(collector->set->rings, struct ring, i);
		struct ring_state state =
			g_array_index(collector->ring_states, struct ring_state, i);
		struct origin origin = {
			.id = 1,
			.pid = RECORD_UNKNOWN,
			.tid = RECORD_UNKNOWN,
			.cpu = (uint32_t)ring->cpu,
			.time_ns = time_ns,
		};

		if (counted > state.lost && state.full_at == ring->control->data_tail)
			(void)!record_encode(
				collector->header->attrs,
				&(struct record_body){ .type = PERF_RECORD_LOST,
						       .origin = origin,
						       .lost = { .id = origin.id,
								 .count = counted - state.lost } },
				packer_of(collector));
	}
}

GBytes *collector_end_round(struct collector *collector)
{
	drain_up_to(collector, collector->newest_ns);
	if (!collector->out->len)
		return NULL;
	(void)!record_encode(NULL, &(struct record_body){ .type = RECORD_FINISHED_ROUND },
			     packer_of(collector));

	/* The next round is likely as large, and growing it would copy it. */
	GString *round = collector->out;

	collector->out = g_string_sized_new(round->len);
	return g_string_free_to_bytes(round);
}
