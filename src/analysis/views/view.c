#include "analysis/views/view_state.h"

#include "analysis/filters/filter_syntax.h"
#include "analysis/recipes.h"
#include "analysis/records/custom_events.h"
#include "base/parallel.h"
#include "base/sort.h"

#include <inttypes.h>

const char *advice_for_event(const struct profile *profile, const char *name)
{
	if ((strcmp(name, "off-cpu:blocked") == 0 || strcmp(name, "off-cpu:runnable") == 0) &&
	    profile_find_event(profile, "off-cpu:blocked+runnable") != NO_ID)
		return "no wake-ups were recorded, so use off-cpu:blocked+runnable, or record "
		       "with " WAKEUP_RECIPE;
	if (g_str_has_prefix(name, "off-cpu") || strcmp(name, "wall") == 0)
		return profile->wait_advice ? profile->wait_advice : "record with " WAITS_RECIPE;
	if (strcmp(name, "elapsed") == 0)
		return "record with " WAITS_RECIPE;
	if (strcmp(name, "syscall") == 0)
		return "record with perfdive record --syscalls, or perf trace record";
	if (strcmp(name, "lock-wait") == 0)
		return "record with " LOCK_RECIPE;
	if (g_str_has_prefix(name, "branch-stack"))
		return "record with perf record -b";
	return strcmp(name, "mem-latency") == 0 ? "record with perf mem record" : NULL;
}

bool selection_find_event(const struct selection *selection, const struct profile *profile,
			  uint32_t *event, GError **error)
{
	const char *name = selection->event;

	if (profile->event_count == 0)
		return error_set(error, ERROR_IO, "%s: describes no events", profile->title);
	*event = name ? profile_find_event(profile, name) : profile->default_event;
	if (!name || *event != NO_ID)
		return true;

	g_autoptr(GString) known = g_string_new(NULL);
	const char *advice = advice_for_event(profile, name);

	for (uint32_t i = 0; i < profile->event_count; i++)
		g_string_append_printf(known, "%s%s", i ? ", " : "", profile->events[i].name);
	return error_set(error, ERROR_USAGE, "%s has no event '%s', only %s%s%s", profile->title,
			 name, known->str, advice ? "; " : "", advice ? advice : "");
}

bool selection_match_event(struct selection *selection, const struct profile *base,
			   const struct selection *model, const struct profile *profile,
			   GError **error)
{
	uint32_t chosen; /* before --span or --weight, which the base's selection has too */

	if (!selection_find_event(model, profile, &chosen, error))
		return false;

	const struct event *event = &profile->events[chosen];
	uint32_t found = profile_find_counterpart(base, event);

	if (found == NO_ID)
		return error_set(error, ERROR_USAGE,
				 "%s has no event that counts what %s does; choose one with diff "
				 "--baseline 'event NAME'",
				 base->title, event->name);
	selection_set_event(selection, base->events[found].name);
	return true;
}

static void take_events(struct view *view)
{
	struct profile *profile = view->profile;
	const GArray *members = view_event(view)->members;
	bool all = view->selection->all_events && !view->selection->event;

	view->takes_event = g_new0(bool, profile->event_count);
	for (uint32_t i = 0; all && i < profile->recorded_event_count; i++)
		view->takes_event[i] =
			!(view->selection->skips_looks && profile->events[i].is_estimate);
	for (guint i = 0; i < members->len; i++)
		view->takes_event[g_array_index(members, uint32_t, i)] = true;
	for (uint32_t i = 0; i < profile->event_count; i++)
		if (view->takes_event[i])
			cost_add(&view->whole, profile->events[i].total);
	if (view_event(view)->skips_child_waits)
		view->whole = view_event(view)->total;
}

static bool choose_event(struct view *view, GError **error)
{
	const struct profile *profile = view->profile;
	uint32_t chosen = 0;

	if (!selection_find_event(view->selection, profile, &chosen, error))
		return false;
	view->event = custom_event_find(profile, view->selection, chosen);
	return (view->event != NO_ID && !view_event(view)->pending) ||
	       error_set(error, ERROR_USAGE, "choose the event %s first",
			 profile->events[chosen].name);
}

struct view *view_derive(struct profile *profile, const struct selection *selection,
			 struct stack_cache *cache, const struct view *parent, GError **error)
{
	OWNED(view) *view = g_new0(struct view, 1);
	struct view_state *state = view->state = g_new0(struct view_state, 1);

	view->profile = profile;
	view->cache = cache ? cache : &state->own_cache;
	view->selection = selection_copy(selection);
	profile_begin_reading(profile);
	if (!choose_event(view, error))
		return NULL;
	take_events(view);
	view->stack_count = profile->stacks->count;
	if (parent && parent->event != view->event)
		parent = NULL;
	if (!filter_set_init(&state->filter_set, view, parent ? &parent->state->filter_set : NULL,
			     error))
		return NULL;
	view->filtered = filter_set_drops_rows(&state->filter_set);
	view->range = state->filter_set.range;
	for (uint32_t i = 0; i < profile->event_count; i++)
		state->clips_rows |=
			(state->filter_set.has_time_filter || state->filter_set.windows->len) &&
			view->takes_event[i] && profile->events[i].lasts;
	view_choose_rows(view, parent);
	if (parallel_cancelled()) {
		error_set(error, ERROR_CANCELLED, "Stopped.");
		return NULL;
	}
	return g_steal_pointer(&view);
}

struct view *view_new(struct profile *profile, const struct selection *selection, GError **error)
{
	return view_derive(profile, selection, NULL, NULL, error);
}

void stack_cache_fini(struct stack_cache *cache)
{
	g_clear_pointer(&cache->trees, g_array_unref);
	g_clear_pointer(&cache->row_blocks, g_array_unref);
	g_clear_pointer(&cache->faults, g_ptr_array_unref);
}

void view_free(struct view *view)
{
	folded_paths_fini(&view->state->folded);
	filter_set_fini(&view->state->filter_set);
	view_release_rows(view);
	stack_cache_fini(&view->state->own_cache);
	profile_end_reading(view->profile);
	g_free(view->state);
	g_free(view->takes_event);
	selection_free(view->selection);
	g_free(view);
}

uint32_t *view_rows_by_time(const struct view *view)
{
	uint32_t *rows = big_new(uint32_t, view->row_count);

	memcpy(rows, view->rows, view->row_count * sizeof *rows);
	sort_ids_in_pieces(rows, view->row_count, view->profile->samples.time_ns,
			   view->profile->options.jobs);
	return rows;
}

bool view_shows_frame(const struct view *view, uint32_t location, uint32_t frame)
{
	return filter_set_shows_frame(&view->state->filter_set, location, frame);
}

const struct function *view_innermost_function(const struct view *view, uint32_t stack_id)
{
	const struct names *names = view->profile->names;
	const struct sequence *stack = sequences_get(view->profile->stacks, stack_id);

	for (const uint32_t *item = stack->items; item < stack->items + stack->length; item++)
		for (uint32_t frame = names->first_frame[*item];
		     frame < names->first_frame[*item + 1]; frame++)
			if (view_shows_frame(view, *item, frame))
				return names_shown_function(names, frame);
	return names->functions[HIDDEN_FUNCTION];
}

bool view_keeps_stack(const struct view *view, uint32_t row)
{
	const bool *drops = view->state->filter_set.drops_stack;

	return !drops || !drops[view->profile->samples.stack[row]];
}

bool view_keeps_activity(const struct view *view, const struct task *thread, uint32_t cpu,
			 uint64_t time_ns)
{
	const struct filter_set *filter_set = &view->state->filter_set;

	/* A time before the first sample or after the last counts as the time of that sample. */
	time_ns = CLAMP(time_ns, view->profile->first_ns, view->profile->last_ns);
	if (filter_set->has_time_filter &&
	    (time_ns < view->range.from_ns || time_ns >= view->range.to_ns ||
	     filter_set_leaves_out(filter_set, time_ns)))
		return false;
	return !(filter_set->drops_cpu && filter_set->drops_cpu[MIN(cpu, UNKNOWN_CPU)]) &&
	       filter_set_keeps_thread(filter_set, thread);
}

static void append_seconds(GString *out, uint64_t ns)
{
	g_string_append_printf(out, "%" PRIu64 ".%09" PRIu64, ns / 1000000000, ns % 1000000000);
	while (out->str[out->len - 1] == '0' && out->str[out->len - 2] != '.')
		g_string_truncate(out, out->len - 1);
}

char *filter_argument_for_range(const struct profile *profile, struct time_range range)
{
	GString *argument = g_string_new(NULL);

	append_seconds(argument, MAX(range.from_ns, profile->origin_ns) - profile->origin_ns);
	g_string_append_c(argument, ',');
	append_seconds(argument, MAX(range.to_ns, profile->origin_ns) - profile->origin_ns);
	return g_string_free(argument, false);
}

char *filter_argument_for_thread(const struct profile *profile, const struct task *task)
{
	bool shared = false;

	for (const struct task *other = profile->tasks;
	     other < profile->tasks + profile->task_count; other++)
		shared |= other->tid == task->tid && other->tid_use != task->tid_use;
	return format_id(task->tid, shared ? task->tid_use : NO_ID);
}

char *filter_argument_for_process(const struct profile *profile, const struct task *task)
{
	bool shared = false;

	for (const struct task *other = profile->tasks;
	     other < profile->tasks + profile->task_count; other++)
		shared |= other->pid == task->pid && other->pid_use != task->pid_use;
	return format_id(task->pid, shared ? task->pid_use : NO_ID);
}
