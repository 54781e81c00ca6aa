#include "profile/state.h"

void profile_keep(struct profile *profile, void *data, GDestroyNotify destroy)
{
	g_array_append_vals(profile->state->kept, &(struct kept){ data, destroy }, 1);
}

const char *profile_intern(struct profile *profile, const char *text)
{
	return text ? g_string_chunk_insert_const(profile->state->strings, text) : NULL;
}

uint32_t profile_add_source(struct profile *profile, const char *path, const char *format)
{
	uint32_t id = profile->source_count++;

	grow_array(profile->sources, id)[id] = (struct source){
		.path = profile_intern(profile, path), .format = format, .run = id
	};
	g_array_set_size(profile->state->shares_event, profile->source_count);
	return id;
}

uint32_t profile_add_object(struct profile *profile, struct profile_object object)
{
	uint32_t id = profile->object_count++;

	grow_array(profile->objects, id)[id] = object;
	return id;
}

uint32_t profile_add_task(struct profile *profile, struct task task)
{
	uint32_t id = profile->task_count++;

	grow_array(profile->tasks, id)[id] = task;
	return id;
}

uint32_t profile_add_thread(struct profile *profile, struct sampled_thread thread)
{
	uint32_t id = profile->thread_count++;

	grow_array(profile->threads, id)[id] = thread;
	return id;
}

void profile_add_damage(struct profile *profile, uint32_t source, const char *text,
			const char *advice)
{
	struct damage damage = { profile->sources[source].path, profile_intern(profile, text),
				 advice };

	g_array_append_val(profile->faults.damage, damage);
}

void profile_set_stack_end(struct profile *profile, uint32_t stack, enum unwind_end end)
{
	GByteArray *ends = profile->stack_ends;
	guint known = ends->len;

	if (stack >= known)
		memset(g_byte_array_set_size(ends, stack + 1)->data + known, UNWIND_NOT_TRIED,
		       stack + 1 - known);
	ends->data[stack] = (uint8_t)MAX(ends->data[stack], end);
}

struct location *profile_append_locations(struct profile *profile, size_t count)
{
	profile_assert_unread(profile);
	big_renew(profile->locations, profile->location_count + count);
	profile->location_count += (uint32_t)count;
	return profile->locations + profile->location_count - count;
}

void profile_add_locations(struct profile *profile, const struct location *locations, size_t count)
{
	if (count)
		memcpy(profile_append_locations(profile, count), locations,
		       count * sizeof *locations);
}

void profile_name_locations(struct profile *profile, bool inlines, struct progress *progress)
{
	if (!profile->names)
		profile->names = names_new(profile, inlines, progress);
	else if (profile->names->inlines != inlines)
		profile_replace_names(profile, names_new(profile, inlines, progress));
	else
		names_extend(profile->names, profile, progress);
}

void profile_end_recorded_rows(struct profile *profile)
{
	profile->recorded_rows = profile->samples.count;
	profile_count_rows(profile, 0);
	events_add_unions(profile);
	events_choose_default(profile);
}

bool profile_seal(struct profile *profile, GError **error)
{
	const char *path = profile->sources[0].path;

	profile->title = profile->source_count == 1 ? g_strdup(path)
						    : g_strdup_printf("%s and %u more", path,
								      profile->source_count - 1);
	clocks_align(profile);
	return events_check_shared(profile, error);
}
