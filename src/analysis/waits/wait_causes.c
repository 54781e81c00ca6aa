#include "analysis/wait_causes.h"

#include "analysis/keys/contexts.h"
#include "base/index.h"
#include "base/sort.h"
#include "profile/spans.h"

enum {
	NAMED_STACKS = 256, /* of all causes together; the lighter ones are not shown */
	NAMED_FRAMES = 12,
};

/* Waits that have a cause and its stack in common. */
struct share_key {
	uint32_t part, label;
	uint32_t stack; /* NO_ID without a wake-up */
};

struct share {
	struct share_key key;
	uint64_t period;
	uint32_t row; /* of one such part */
};

struct gathering {
	const struct view *view;
	struct index keys;
	GArray *shares;
};

bool view_has_wait_causes(const struct view *view)
{
	const struct profile *profile = view->profile;
	bool has_wakeups = false;

	for (uint32_t id = 0; id < profile->event_count; id++)
		has_wakeups |= profile->events[id].state == WAIT_RUNNABLE;
	return view_event(view)->traits & EVENT_HAS_WAKER && !view_event(view)->custom &&
	       (has_wakeups || profile->spans->cpu_count);
}

static void add_part(struct gathering *gathering, uint32_t row)
{
	const struct profile *profile = gathering->view->profile;
	const struct row_link *link = profile_row_link(profile, row);
	uint32_t part = profile->samples.event[row];
	bool queues = event_is_queueing(&profile->events[part]);
	struct share_key key = { part, link->labels[queues],
				 queues || link->closer == NO_ID
					 ? NO_ID
					 : profile->samples.stack[link->closer] };
	uint32_t id = index_intern(&gathering->keys, &key, sizeof key);

	if (id == gathering->shares->len)
		g_array_append_vals(gathering->shares, &(struct share){ key, 0, row }, 1);
	g_array_index(gathering->shares, struct share, id).period +=
		view_row_period(gathering->view, row);
}

static void gather(struct gathering *gathering)
{
	const struct view *view = gathering->view;
	const struct samples *samples = &view->profile->samples;
	const struct event *events = view->profile->events;

	for (uint32_t i = 0; i < view->row_count; i++) {
		uint32_t row = view->rows[i], event = samples->event[row];

		if (events[event].part_of != NO_ID)
			add_part(gathering, row);
		while (events[event].waiting && ++row < samples->count &&
		       events[samples->event[row]].part_of == event)
			add_part(gathering, row);
	}
}

/* Every wake-up passes through these functions, so they are not shown. */
static bool is_wakeup_function(const struct function *function)
{
	return object_in_kernel(function->object) &&
	       (strstr(function->name, "wake_up") || strstr(function->name, "wake_function") ||
		g_str_has_prefix(function->name, "ttwu") ||
		g_str_has_prefix(function->name, "perf_"));
}

/* The frames beyond an interrupt's entry are those of the task that it interrupted. */
static uint32_t interrupt_depth(const struct profile *profile, const struct sequence *stack)
{
	for (uint32_t i = 0; i < stack->length; i++)
		if (function_enters_interrupt(names_function_at(profile->names, stack->items[i])))
			return i + 1;
	return 0;
}

/* Without a view, hidden frames are named too. */
static void append_frames(const struct names *names, const struct view *view,
			  const uint32_t *locations, uint32_t count, GString *out)
{
	unsigned named = 0;

	for (uint32_t i = 0; i < count; i++) {
		for (uint32_t frame = names->first_frame[locations[i]];
		     frame < names->first_frame[locations[i] + 1] && named < NAMED_FRAMES;
		     frame++) {
			const struct function *function =
				names->functions[names->frame_functions[frame]];

			if ((!view || view_shows_frame(view, locations[i], frame)) &&
			    (named || !is_wakeup_function(function)))
				g_string_append(g_string_append(out, named++ ? " ← " : ""),
						function->name);
		}
	}
}

static char *name_stack(const struct view *view, uint32_t id, bool of_interrupt)
{
	const struct sequence *stack = sequences_get(view->profile->stacks, id);
	uint32_t count = of_interrupt ? interrupt_depth(view->profile, stack) : stack->length;
	GString *text = g_string_new(NULL);

	append_frames(view->profile->names, view, stack->items, count, text);
	if (!text->len)
		append_frames(view->profile->names, NULL, stack->items, count, text);
	return g_string_free(text, false);
}

/* Takes the text over. */
static void add_stack(GArray *stacks, char *text, uint64_t period)
{
	guint at = 0;

	while (at < stacks->len &&
	       strcmp(g_array_index(stacks, struct wait_cause_stack, at).text, text) != 0)
		at++;
	if (at == stacks->len && *text) {
		g_array_append_vals(stacks, &(struct wait_cause_stack){ text, period }, 1);
		return;
	}
	if (at < stacks->len)
		g_array_index(stacks, struct wait_cause_stack, at).period += period;
	g_free(text);
}

static void clear_stack(void *stack)
{
	g_free(((struct wait_cause_stack *)stack)->text);
}

static void clear_wait_cause(void *wait_cause)
{
	g_array_unref(((struct wait_cause *)wait_cause)->stacks);
}

#define HEAVIER_FIRST(type) \
	static int heavier_##type##_first(const void *left, const void *right) \
	{ \
		return COMPARE(((const struct type *)right)->period, \
			       ((const struct type *)left)->period); \
	}

HEAVIER_FIRST(wait_cause)
HEAVIER_FIRST(wait_cause_stack)

static struct wait_cause wait_cause_of(const struct profile *profile, const struct share *share)
{
	struct wait_cause wait_cause = {
		.label = profile->spans->labels->pdata[share->key.label],
		.part = share->key.part,
		.held_cpu = event_is_queueing(&profile->events[share->key.part]),
		.stacks = g_array_new(false, false, sizeof(struct wait_cause_stack))
	};

	wait_cause.is_thread = wait_cause.held_cpu
				       ? wait_cause.label[0] != '['
				       : profile_row_waker(profile, share->row) != NO_ID;
	g_array_set_clear_func(wait_cause.stacks, clear_stack);
	return wait_cause;
}

static uint32_t *order_heaviest_first(const GArray *shares)
{
	g_autofree uint64_t *keys = big_new(uint64_t, shares->len);

	for (guint i = 0; i < shares->len; i++)
		keys[i] = ~g_array_index(shares, struct share, i).period;
	return sort_order(keys, shares->len);
}

GArray *wait_causes_new(const struct view *view)
{
	GArray *wait_causes = g_array_new(false, false, sizeof(struct wait_cause));
	g_autoptr(GArray) shares = g_array_new(false, false, sizeof(struct share));
	struct gathering gathering = { view, .shares = shares };
	SCOPED(index) known = { 0 };

	g_array_set_clear_func(wait_causes, clear_wait_cause);
	index_init(&gathering.keys, sizeof(struct share_key));
	gather(&gathering);
	index_fini(&gathering.keys);

	g_autofree uint32_t *order = order_heaviest_first(shares);

	index_init(&known, 2 * sizeof(uint32_t));
	for (guint i = 0; i < shares->len && g_array_index(shares, struct share, order[i]).period;
	     i++) {
		const struct share *share = &g_array_index(shares, struct share, order[i]);
		const uint32_t key[] = { share->key.part, share->key.label };
		uint32_t id = index_intern(&known, key, sizeof key);

		if (id == wait_causes->len) {
			struct wait_cause wait_cause = wait_cause_of(view->profile, share);

			g_array_append_val(wait_causes, wait_cause);
		}

		struct wait_cause *wait_cause = &g_array_index(wait_causes, struct wait_cause, id);

		wait_cause->period += share->period;
		if (i < NAMED_STACKS && share->key.stack != NO_ID)
			add_stack(wait_cause->stacks,
				  name_stack(view, share->key.stack, !wait_cause->is_thread),
				  share->period);
	}
	for (guint i = 0; i < wait_causes->len; i++)
		g_array_sort(g_array_index(wait_causes, struct wait_cause, i).stacks,
			     heavier_wait_cause_stack_first);
	g_array_sort(wait_causes, heavier_wait_cause_first);
	return wait_causes;
}

/* The words for those of the view's waits that are the cause's. */
static char *describe_waits(const struct wait_cause *wait_cause, const struct view *view,
			    GError **error)
{
	OWNED(selection) *waits = selection_copy(view->selection);
	g_autofree char *pair = g_strconcat(
		wait_cause->held_cpu ? "cpu_holder=" : "waker=", wait_cause->label, NULL);
	const struct event *events = view->profile->events;

	/* A filter of lengths is about whole waits. */
	selection_set_event(waits, events[wait_cause->is_thread && !wait_cause->held_cpu &&
							  events[view->event].part_of == NO_ID
						  ? events[wait_cause->part].part_of
						  : wait_cause->part]
					   .name);
	return selection_add(waits, FILTER_WHERE, pair, error) ? selection_to_line(waits) : NULL;
}

struct selection *wait_cause_select(const struct wait_cause *wait_cause, const struct view *view,
				    GError **error)
{
	const struct profile *profile = view->profile;
	uint32_t wall = profile_find_event(profile, "wall"), cpu = profile_find_cpu_event(profile);
	uint32_t event = wait_cause->held_cpu ? cpu
			 : wall != NO_ID      ? wall
					      : profile->events[wait_cause->part].part_of;
	OWNED(selection) *selection = selection_new();
	g_autofree char *words = NULL;

	if (!wait_cause->is_thread && strcmp(wait_cause->label, UNRECORDED_LABEL) != 0)
		error_set(error, ERROR_USAGE, "%s is no thread, so the chain ends here.",
			  wait_cause->label);
	else if (event == NO_ID)
		error_set(error, ERROR_USAGE,
			  "To see what %s was running, record -e cpu-clock too.",
			  wait_cause->label);
	else
		words = describe_waits(wait_cause, view, error);
	if (!words)
		return NULL;
	selection_set_event(selection, profile->events[event].name);
	selection->no_inline = view->selection->no_inline;
	selection_change_stacks_like(selection, view->selection);
	if (!selection_add(selection,
			   wait_cause->is_thread && !wait_cause->held_cpu ? FILTER_WAKERS
									  : FILTER_MEANWHILE,
			   words, error) ||
	    (wait_cause->is_thread &&
	     !selection_add(selection, FILTER_COMM, wait_cause->label, error)))
		return NULL;
	return g_steal_pointer(&selection);
}
