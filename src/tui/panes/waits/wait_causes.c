/* For a row of waits: which threads ended them and from where, and which had the CPU meanwhile. */
#include "analysis/wait_causes.h"
#include "tui/panes/panes.h"
#include "tui/tabs.h"
#include "tui/widgets.h"

enum {
	STACKS_PER_WAIT_CAUSE = 3,
	SMALLEST_SHARE = 2000, /* one part in so many would read as 0.0% */
};

struct cause_line {
	const struct wait_cause *wait_cause;
	const struct wait_cause_stack *stack; /* NULL in the wait_cause's own line */
};

struct wait_causes {
	struct pane pane;
	struct view *narrowed; /* to the leader's row */
	GArray *wait_causes, *lines;
	uint64_t period;
};

static const struct cause_line *line_at(const struct pane *pane, size_t row)
{
	return &g_array_index(((const struct wait_causes *)pane)->lines, struct cause_line, row);
}

static bool is_wanted(const struct pane *pane)
{
	return pane->session->view && !pane->session->base &&
	       view_has_wait_causes(pane->session->view);
}

static bool shows_only_queueing(const struct view *view)
{
	enum wait_state state = view_event(view)->state;

	return state == WAIT_RUNNABLE || state == WAIT_PREEMPTED;
}

static void rebuild(struct pane *pane)
{
	struct wait_causes *self = (struct wait_causes *)pane;

	pane_set_title(pane, shows_only_queueing(pane->session->view) ? "CPU held by" : "Woken by");
	self->narrowed = is_wanted(pane) ? pane_narrowed_view(pane->leader) : NULL;
	if (!self->narrowed)
		return;
	pane_set_empty_text(pane, "It did not wait.");
	self->wait_causes = wait_causes_new(self->narrowed);
	self->lines = g_array_new(false, false, sizeof(struct cause_line));
	self->period = 0;
	for (guint i = 0; i < self->wait_causes->len; i++)
		self->period += g_array_index(self->wait_causes, struct wait_cause, i).period;
	for (guint i = 0; i < self->wait_causes->len; i++) {
		struct cause_line line = { &g_array_index(self->wait_causes, struct wait_cause, i),
					   NULL };

		if (line.wait_cause->period < self->period / SMALLEST_SHARE)
			break;
		g_array_append_val(self->lines, line);
		for (guint j = 0; j < MIN(line.wait_cause->stacks->len, STACKS_PER_WAIT_CAUSE);
		     j++) {
			line.stack =
				&g_array_index(line.wait_cause->stacks, struct wait_cause_stack, j);
			g_array_append_val(self->lines, line);
		}
	}
	pane->row_count = self->lines->len;
	pane->cursor = pane->top = 0;
}

static void release(struct pane *pane)
{
	struct wait_causes *self = (struct wait_causes *)pane;

	g_clear_pointer(&self->lines, g_array_unref);
	g_clear_pointer(&self->wait_causes, g_array_unref);
	g_clear_pointer(&self->narrowed, view_free);
}

static void append_label(struct pane *pane, size_t row, GString *out)
{
	const struct cause_line *line = line_at(pane, row);

	g_string_append(out, line->stack ? line->stack->text : line->wait_cause->label);
}

static void draw_row(struct pane *pane, size_t row, struct brush *brush)
{
	const struct cause_line *line = line_at(pane, row);
	uint64_t period = line->stack ? line->stack->period : line->wait_cause->period;
	enum wait_state state = pane->session->profile->events[line->wait_cause->part].state;

	brush_printf(brush, line->stack ? STYLE_DIM : STYLE_NORMAL, "%5.1f%% ",
		     100 * (double)period / (double)((struct wait_causes *)pane)->period);
	if (line->stack) {
		brush->x += 2;
		draw_findable(brush, pane->app, STYLE_NORMAL, line->stack->text);
		return;
	}
	if (line->wait_cause->held_cpu && !shows_only_queueing(pane->session->view))
		brush_text(brush, STYLE_WAIT, state == WAIT_PREEMPTED ? "preempted: " : "queued: ");
	draw_findable(brush, pane->app, STYLE_STRONG, line->wait_cause->label);
	brush_printf(brush, STYLE_DIM, "  %s", text_duration(period).text);
}

static void draw_status(struct pane *pane, struct brush *brush)
{
	const struct cause_line *line = line_at(pane, pane->cursor);

	if (line->stack)
		brush_clipped(brush, STYLE_NORMAL, line->stack->text);
	else
		brush_printf(brush, STYLE_NORMAL,
			     line->wait_cause->held_cpu
				     ? "%s had the CPU while this row was runnable for %s"
				     : "%s ended waits of %s",
			     line->wait_cause->label, text_duration(line->wait_cause->period).text);
}

static void follow(struct pane *pane)
{
	struct app *app = pane->app;
	const struct wait_cause *wait_cause = line_at(pane, pane->cursor)->wait_cause;
	const char *label = wait_cause->label; /* which outlives the pane's rows */
	g_autoptr(GError) error = NULL;
	OWNED(selection) *selection =
		wait_cause_select(wait_cause, ((struct wait_causes *)pane)->narrowed, &error);
	OWNED(view) *view =
		selection ? query_new_view(pane->session->engine, selection, &error) : NULL;

	if (!view) {
		app_say(app, "%s", error->message);
	} else if (!view->total.samples) {
		app_say(app, "Nothing of %s was recorded in those waits%s.", label,
			profile_find_cpu_event(view->profile) == NO_ID
				? "; -e cpu-clock shows what it ran"
				: "");
	} else {
		page_set_focus(app_page(app), pane->leader);
		app_advance_to_tab(app, session_state_new(selection, DEFAULT_KEYS), TAB_FUNCTIONS);
		app_forget_cursor(app);
		app_say(app, "What %s did during those waits.",
			label[0] == '[' ? "other threads" : label);
	}
}

static bool act(struct pane *pane, enum action action)
{
	if (action != ACTION_DRILL || !pane->row_count)
		return false;
	follow(pane);
	return true;
}

static const struct hint hints[] = {
	{ ACTION_DRILL, "what it did meanwhile" },
	{ ACTION_BACK, "back" },
	{ ACTION_MAXIMIZE, "maximise" },
	{ ACTION_NEXT_PANE, "pane" },
	{ 0 },
};

static const struct pane_ops ops = {
	.hints = hints,
	.scans_samples = true,
	.is_wanted = is_wanted,
	.rebuild = rebuild,
	.release = release,
	.draw_row = draw_row,
	.append_label = append_label,
	.draw_status = draw_status,
	.act = act,
};

void wait_causes_add_follower(struct pane *leader)
{
	pane_set_title(pane_new(sizeof(struct wait_causes), &ops, leader->app, leader), "Woken by");
}
