#include "rewrite/callchains.h"

#include "unwind/chain_end.h"

struct attr attr_with_callchain(const struct attr *attr)
{
	struct attr changed = *attr;

	changed.sample_type = (attr->sample_type & ~STACK_COPY_FIELDS) | PERF_SAMPLE_CALLCHAIN;
	changed.flags &= ~((uint64_t)1 << ATTR_EXCLUDE_CALLCHAIN_USER);
	changed.sample_regs_user = 0;
	/* sample_stack_user stays: without its field it marks the chains as already unwound. */
	return changed;
}

void callchain_from_trace(const struct recording *recording, uint16_t misc, struct trace trace,
			  GArray *words)
{
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	uint64_t context = 0;
	guint count = 0;
	uint64_t *chain = (void *)g_array_set_size(words, 2 * (guint)trace.count)->data;

	for (size_t i = 0; i < trace.count; i++) {
		const struct traced_frame *frame = &trace.frames[i];
		bool in_kernel = i == 0 && mode != PERF_RECORD_MISC_CPUMODE_UNKNOWN
					 ? mode == PERF_RECORD_MISC_KERNEL
					 : frame->space == KERNEL_SPACE;
		uint64_t marker = in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
		uint64_t address = frame->address - !frame->exact;

		/*
		 * Readers subtract one from every address except the first of a context, even from
		 * an exact address that a signal interrupted. In the kernel, they recognize such an
		 * address by the entry frame before it.
		 */
		if (marker != context)
			chain[count++] = marker;
		else if (!recording->simpleperf && !(in_kernel && frame->exact))
			address++;
		context = marker;
		/* A damaged stack must not pass for a marker. */
		chain[count++] = MIN(address, (uint64_t)PERF_CONTEXT_MAX - 1);
	}
	chain_add_end(g_array_set_size(words, count), trace.end);
}

void callchain_replace(const struct recording *recording, struct trace trace,
		       struct record_body *body, GArray *words)
{
	if (trace.end != UNWIND_NOT_TRIED) {
		callchain_from_trace(recording, body->misc, trace, words);
		body->sample.callchain = words_of((const uint64_t *)words->data, words->len);
	}
}

bool callchain_shorten(struct sample *sample, GArray *words)
{
	struct words *chain = &sample->callchain;
	bool is_unwound = chain->count && chain->bytes == (const uint8_t *)words->data;

	if (is_unwound)
		chain_take_end(chain);
	if (!chain->count)
		return false;
	chain->count -= chain->count / 16 + 1;
	if (is_unwound) {
		chain_take_end(chain);
		chain_add_end(g_array_set_size(words, (guint)chain->count), UNWIND_TOO_DEEP);
		*chain = words_of((const uint64_t *)words->data, words->len);
	}
	return true;
}
