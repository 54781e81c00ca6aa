#include "profile/code.h"

#include "base/placeholders.h"
#include "profile/listed_code.h"
#include "profile/state.h"
#include "symbols/binary.h"

uint64_t profile_list_frames(struct profile *profile, const struct source_frame *frames,
			     size_t count)
{
	if (!profile->state->listed_code)
		profile->state->listed_code = listed_code_new();
	return listed_code_add(profile->state->listed_code, frames, count);
}

static struct symbol unknown_symbol(uint64_t offset)
{
	static const char *const names[] = { [MISSING_FRAME_OFFSET] = "[missing frame]",
					     [NOT_SAMPLED_OFFSET] = NOT_SAMPLED_NAME,
					     [NO_STACK_OFFSET] = NO_STACK_NAME,
					     [RUNNABLE_OFFSET] = RUNNABLE_NAME };

	return (struct symbol){ .name = offset < G_N_ELEMENTS(names) ? names[offset] : NULL,
				.start = offset };
}

void profile_find_functions(const struct profile *profile, uint32_t object, const uint64_t *offsets,
			    size_t count, struct symbol *symbols)
{
	const struct profile_object *known = &profile->objects[object];

	if (object == UNKNOWN_OBJECT)
		for (size_t i = 0; i < count; i++)
			symbols[i] = unknown_symbol(offsets[i]);
	else if (known->symbolizer)
		symbolizer_find_functions(known->symbolizer, known->id, offsets, count, symbols);
	else
		for (size_t i = 0; i < count; i++)
			symbols[i] = listed_code_function(profile->state->listed_code, offsets[i]);
}

void profile_find_source(const struct profile *profile, uint32_t object, const uint64_t *offsets,
			 size_t count, enum source_detail detail, unsigned jobs, source_fn *found,
			 void *context)
{
	const struct profile_object *known = &profile->objects[object];

	if (known->symbolizer)
		symbolizer_find_source(known->symbolizer, known->id, offsets, count, detail, jobs,
				       found, context);
	else if (object != UNKNOWN_OBJECT)
		listed_code_find_source(profile->state->listed_code, offsets, count, found,
					context);
}

static void keep_outermost(void *context, size_t index G_GNUC_UNUSED,
			   const struct source_frame *frames, size_t count)
{
	if (count)
		*(struct source_line *)context =
			(struct source_line){ frames[count - 1].file, frames[count - 1].line };
}

struct source_line profile_first_line(const struct profile *profile,
				      const struct function *function, enum source_detail detail)
{
	struct source_line line = { 0 };

	profile_find_source(profile, function->object_id, &function->start, 1, detail, 1,
			    keep_outermost, &line);
	return line;
}

struct search_log *profile_explain_object(const struct profile *profile, uint32_t object)
{
	const struct profile_object *known = &profile->objects[object];

	if (known->symbolizer)
		return symbolizer_explain(known->symbolizer, known->id);

	struct search_log *log = g_new0(struct search_log, 1);
	struct attempt source = { profile->sources[known->source].path, VERDICT_USED,
				  .reason = "the names that it lists" };

	log->trust = TRUST_VERIFIED;
	log->attempts = g_array_new(false, false, sizeof source);
	log->notes = g_ptr_array_new();
	log->has_symbols = true;
	g_array_append_val(log->attempts, source);
	return log;
}

enum trust profile_object_trust(const struct profile *profile, uint32_t object)
{
	const struct profile_object *known = &profile->objects[object];

	return known->symbolizer ? symbolizer_trust(known->symbolizer, known->id) : TRUST_VERIFIED;
}

struct build_id profile_object_build_id(const struct profile *profile, uint32_t object)
{
	const struct profile_object *known = &profile->objects[object];

	return known->symbolizer ? symbolizer_build_id(known->symbolizer, known->id)
				 : known->object->build_id;
}

struct binary *profile_lock_binary(const struct profile *profile, uint32_t object)
{
	return symbolizer_lock_binary(profile->objects[object].symbolizer,
				      profile->objects[object].id);
}
