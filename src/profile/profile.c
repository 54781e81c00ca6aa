#include "profile/state.h"

#include "profile/listed_code.h"

struct load_options load_options_copy(const struct load_options *options)
{
	struct load_options copy = *options;

	copy.jobs = MAX(options->jobs, 1);
	copy.symbols = symbol_options_copy(&options->symbols);
	return copy;
}

void load_options_fini(struct load_options *options)
{
	symbol_options_fini(&options->symbols);
}

static struct profile_state *state_new(void)
{
	struct profile_state *state = g_new0(struct profile_state, 1);

	state->users = 1;
	state->strings = g_string_chunk_new(4096);
	state->kept = g_array_new(false, false, sizeof(struct kept));
	state->event_names = g_hash_table_new(g_str_hash, g_str_equal);
	state->joining_source = NO_ID;
	state->shares_event = g_array_new(false, true, sizeof(enum sharing));
	return state;
}

struct profile *profile_new(const struct load_options *options)
{
	static const struct object unknown = { .path = "[unknown]", .name = "[unknown]" };
	struct profile *profile = g_new0(struct profile, 1);

	profile->options = load_options_copy(options);
	profile->state = state_new();
	profile->stacks = sequences_new();
	profile->default_event = NO_ID;
	profile->faults.damage = g_array_new(false, false, sizeof(struct damage));
	profile->stack_ends = g_byte_array_new();
	profile->faults.incidents = g_array_new(false, false, sizeof(struct damage));
	profile->faults.loss_times = g_array_new(false, false, sizeof(struct loss_time));
	profile_add_object(profile, (struct profile_object){ .object = &unknown });
	return profile;
}

#define COPY_ARRAY(array, count) g_memdup2((array), (count) * sizeof *(array))

/* With the room that grow_array expects. */
static void *copy_to_grow(const void *array, size_t count, size_t size)
{
	return count ? memcpy(big_realloc(NULL, 2 * count, size), array, count * size) : NULL;
}

struct profile *profile_copy(struct profile *profile, uint32_t first_row)
{
	struct profile *copy = g_memdup2(profile, sizeof *profile);

	copy->options = load_options_copy(&profile->options);
	copy->partial = true;
	copy->state = state_new();
	copy->state->original = profile;
	copy->state->listed_code = profile->state->listed_code;
	g_array_append_vals(copy->state->shares_event, profile->state->shares_event->data,
			    profile->state->shares_event->len);
	profile->state->users++;

	copy->sources = COPY_ARRAY(profile->sources, profile->source_count);
	copy->faults.damage = g_array_copy(profile->faults.damage);
	copy->faults.incidents = g_array_copy(profile->faults.incidents);
	copy->faults.loss_times = g_array_copy(profile->faults.loss_times);
	copy->samples = samples_copy(&profile->samples, first_row);
	copy->sources[0].row_count -= first_row;
	copy->stacks = sequences_borrow(profile->stacks);
	if (first_row)
		sequences_keep_only(copy->stacks, copy->samples.stack, copy->samples.count);
	copy->stack_ends = g_byte_array_append(g_byte_array_new(), profile->stack_ends->data,
					       profile->stack_ends->len);
	copy->locations = COPY_ARRAY(profile->locations, profile->location_count);
	copy->objects = COPY_ARRAY(profile->objects, profile->object_count);
	copy->names = names_copy(profile->names);
	copy->threads =
		copy_to_grow(profile->threads, profile->thread_count, sizeof *copy->threads);
	copy->tasks = copy_to_grow(profile->tasks, profile->task_count, sizeof *copy->tasks);
	copy->events = COPY_ARRAY(profile->events, profile->event_count);
	for (uint32_t i = 0; i < copy->event_count; i++)
		copy->events[i].members = g_array_copy(profile->events[i].members);
	return copy;
}

static void state_free(struct profile_state *state)
{
	for (guint i = state->kept->len; i-- > 0;) {
		const struct kept *kept = &g_array_index(state->kept, struct kept, i);

		kept->destroy(kept->data);
	}
	if (state->original)
		profile_free(state->original);
	else
		g_clear_pointer(&state->listed_code, listed_code_free);
	g_array_unref(state->kept);
	g_array_unref(state->shares_event);
	g_free(state->event_taken);
	g_hash_table_unref(state->event_names);
	g_string_chunk_free(state->strings);
	g_free(state);
}

void profile_free(struct profile *profile)
{
	if (--profile->state->users > 0)
		return;
	for (uint32_t i = 0; i < profile->event_count; i++)
		g_array_unref(profile->events[i].members);
	g_free(profile->events);
	g_free(profile->tasks);
	g_free(profile->threads);
	g_clear_pointer(&profile->names, names_free);
	g_free(profile->objects);
	g_free(profile->locations);
	sequences_free(profile->stacks);
	g_byte_array_unref(profile->stack_ends);
	samples_fini(&profile->samples);
	g_array_unref(profile->faults.damage);
	g_array_unref(profile->faults.incidents);
	g_array_unref(profile->faults.loss_times);
	g_free(profile->sources);
	g_free(profile->title);
	state_free(profile->state);
	load_options_fini(&profile->options);
	g_free(profile);
}

void profile_begin_reading(const struct profile *profile)
{
	profile->state->readers++;
}

void profile_end_reading(const struct profile *profile)
{
	profile->state->readers--;
}

void profile_replace_names(struct profile *profile, struct names *names)
{
	profile_assert_unread(profile);
	g_assert(names->location_count == profile->location_count);
	if (profile->state->users > 1)
		profile_keep(profile, profile->names, (GDestroyNotify)names_free);
	else
		names_free(profile->names);
	profile->names = names;
}
