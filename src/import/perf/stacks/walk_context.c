#include "import/perf/stacks/walk_context.h"

#include "import/perf/stacks/first_samples.h"

struct deferred_key {
	uint64_t tid, cookie;
};

struct walk_context *walk_context_new(const struct recording *recording, const struct model *model,
				      struct symbolizer *symbolizer)
{
	struct walk_context *context = g_new(struct walk_context, 1);

	*context = (struct walk_context){ recording, model, symbolizer,
					  .deferred_chains =
						  g_array_new(false, false, sizeof(struct words)) };
	index_init(&context->deferred_keys, sizeof(struct deferred_key));
	return context;
}

struct walk_context *walk_context_copy(const struct walk_context *context,
				       const struct recording *recording, const struct model *model,
				       struct symbolizer *symbolizer)
{
	struct walk_context *copy = g_memdup2(context, sizeof *context);

	copy->recording = recording;
	copy->model = model;
	copy->symbolizer = symbolizer;
	copy->seen_calls.calls = g_memdup2(context->seen_calls.calls,
					   context->seen_calls.count * sizeof(struct seen_call));
	copy->callers = (struct caller_cache){ 0 };
	caller_cache_reserve(&copy->callers, 0);
	copy->deferred_keys = index_copy(&context->deferred_keys);
	copy->deferred_chains = g_array_copy(context->deferred_chains);
	return copy;
}

void walk_context_free(struct walk_context *context)
{
	index_fini(&context->deferred_keys);
	g_array_unref(context->deferred_chains);
	seen_calls_fini(&context->seen_calls);
	caller_cache_clear(&context->callers);
	g_free(context);
}

static void index_deferred_chains(struct walk_context *context)
{
	for (struct record_body body;
	     recording_next_body(context->recording, RECORD_CALLCHAIN_DEFERRED,
				 &context->records_read, &body);) {
		struct deferred_key key = { body.origin.tid, body.deferred.cookie };

		if (index_intern(&context->deferred_keys, &key, sizeof key) ==
		    context->deferred_chains->len)
			g_array_append_val(context->deferred_chains, body.deferred.callchain);
	}
}

/* perf was told to copy stacks, and no sample has one: some tool has made chains of them. */
static bool was_unwound(const struct recording *recording)
{
	struct cursor words = recording_feature(recording, FEATURE_COMMAND_LINE);
	bool after_option = false;

	for (uint32_t i = 0; i < recording->attr_count; i++)
		if (recording->attrs[i].sample_type & PERF_SAMPLE_STACK_USER)
			return false;
	for (uint32_t left = cursor_u32(&words); left > 0 && !words.failed; left--) {
		g_autofree char *word = bytes_to_string(feature_read_string(&words));

		if (strcmp(word, "--") == 0)
			break;
		if (after_option ? g_str_has_prefix(word, "dwarf")
				 : strstr(word, "call-graph=dwarf") != NULL)
			return true;
		after_option = strcmp(word, "--call-graph") == 0;
	}
	return false;
}

void walk_context_add_batch(struct walk_context *context, size_t first_block, size_t end_block)
{
	const struct recording *recording = context->recording;

	index_deferred_chains(context);
	if (first_block == 0)
		caller_cache_clear(&context->callers);
	caller_cache_reserve(&context->callers, recording->sample_count);
	if (context->scanned)
		return;
	context->unwound_chains = recording->quirks.unwound_chains || was_unwound(recording);
	context->x86_64 = g_strcmp0(recording->arch, "x86_64") == 0;
	context->powerpc = recording->arch && g_str_has_prefix(recording->arch, "ppc");
	context->plain_chains = !context->powerpc && !recording->quirks.callers_in_calls &&
				!recording->quirks.unmarked_chains;
	context->corrects_uprobes = context->x86_64 && recording_kernel_is_from(recording, "6.12");
	context->scanned = scan_first_samples(context, first_block, end_block);
}

struct words walk_context_deferred_chain(const struct walk_context *context, uint32_t tid,
					 uint64_t cookie)
{
	struct deferred_key key = { tid, cookie };
	uint32_t id = index_find(&context->deferred_keys, &key, sizeof key);

	return id == NO_ID ? (struct words){ 0 }
			   : g_array_index(context->deferred_chains, struct words, id);
}
