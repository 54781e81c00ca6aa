/*
 * The callers and callees of the function that the main pane is on. For a row that is no function,
 * such as a thread, they become its hottest functions and its stacks from the top.
 */
#include "tui/panes/panes.h"
#include "tui/panes/tree/outline.h"
#include "tui/tabs.h"
#include "tui/widgets.h"

/* Opening a level visits each path through it. A cursor move may cost this many visits. */
enum {
	MAX_AUTOMATIC_VISITS = 150000
};

enum {
	WIDTH_FOR_THREE = 130
};

/* The followers. */
enum {
	CALLERS,
	CALLEES,
	WAIT_CAUSES,
};

struct calls_pane {
	struct tree_outline outline;
	enum tree_direction direction;
	struct view *narrowed; /* limited to the leader's row; NULL if the whole view is used */
};

/* Opens what nearly all of the cost goes through, as far as there is room to show it. */
static void open_dominant_path(struct tree_outline *outline)
{
	const struct tree_node *node = tree_root(outline->tree);
	double steps = (double)tree_level_steps(node);
	int levels = (int)MIN(outline->pane.area.height - 2, MAX_AUTOMATIC_VISITS / (steps + 1));
	size_t count;

	for (; node->has_children && levels > 0; levels--) {
		const struct tree_node *hottest = tree_children(outline->tree, node, &count)[0];

		if (cost_share(hottest->total, node->total) < 0.9)
			break;
		folds_set(&outline->folds, hottest, true);
		node = hottest;
	}
}

static void rebuild(struct pane *pane)
{
	struct calls_pane *self = (struct calls_pane *)pane;
	struct tree_outline *outline = &self->outline;
	struct session *session = pane->session;
	struct row_subject subject = pane_subject(pane->leader);
	bool callers = self->direction == TREE_CALLERS,
	     whole = subject.function ? subject.all_of_function : subject.all_of_view;

	if (subject.function || !pane->leader->row_count)
		pane_set_title(pane, callers ? "Called by" : "Calls");
	else
		pane_set_title(pane, callers ? "Hottest functions" : "Call tree");
	self->narrowed = whole ? NULL : pane_narrowed_view(pane->leader);
	if (!whole && !self->narrowed)
		return;
	outline->tree = tree_new(
		whole ? session->view : self->narrowed, whole ? session->comparison : NULL,
		self->direction,
		whole || session_has_function(session, subject.function) ? subject.function : NULL);
	outline->root_label = !tree_root(outline->tree)->self.samples ? NULL
			      : callers                               ? "(no caller recorded)"
								      : "(self)";
	if (subject.function || !callers)
		open_dominant_path(outline);
	pane->cursor = pane->top = outline_reveal(outline, tree_root(outline->tree));
}

static void release(struct pane *pane)
{
	struct calls_pane *self = (struct calls_pane *)pane;

	g_byte_array_set_size(self->outline.folds.open, 0);
	g_clear_pointer(&self->outline.tree, tree_free);
	g_clear_pointer(&self->narrowed, view_free);
}

static void draw_row(struct pane *pane, size_t row, struct brush *brush)
{
	const struct calls_pane *self = (struct calls_pane *)pane;
	const struct tree_node *node = outline_node(&self->outline, row);
	const struct session *session = pane->session;
	struct cost cost = node->parent ? node->total : node->self;

	if (session->base && !self->narrowed)
		draw_change(brush, (node->parent ? tree_change
						 : tree_self_change)(self->outline.tree, node));
	brush_printf(brush, STYLE_NORMAL, "%*.1f%% ", session->base ? 6 : 5,
		     100 * cost_share(cost, tree_root(self->outline.tree)->total));
	outline_draw_name(&self->outline, row, brush, 1);
}

static void go_to_function(struct pane *pane)
{
	struct app *app = pane->app;
	struct page *table = app->pages->pdata[TAB_FUNCTIONS];
	struct session_state *state = session_draft(pane->session);
	bool whole = pane_subject(pane->leader).function && !((struct calls_pane *)pane)->narrowed;

	mark_set(&app->mark, outline_subject(pane).function);
	page_set_focus(app_page(app), pane->leader);
	if (whole) {
		pane_release(table->main);
		session_state_free(state);
		return;
	}
	pane->leader->ops->narrow(pane->leader, state->selection);
	session_state_set_keys(state, DEFAULT_KEYS);
	app_advance_to_tab(app, state, TAB_FUNCTIONS);
}

static bool act(struct pane *pane, enum action action)
{
	if (action != ACTION_DRILL || !pane->row_count)
		return outline_act(pane, action);
	go_to_function(pane);
	return true;
}

static const struct hint hints[] = {
	{ ACTION_DRILL, "go to" },
	{ ACTION_RIGHT, "expand" },
	{ ACTION_HOTTEST, "hottest" },
	{ ACTION_BACK, "back" },
	{ ACTION_MAXIMIZE, "maximise" },
	{ ACTION_FOCUS, "focus" },
	{ ACTION_ANNOTATE, "annotate" },
	{ ACTION_RECORDS, "records" },
	{ 0 },
};

/* On a narrow screen, the wakers replace the callees. */
static bool is_wanted(const struct pane *pane)
{
	return pane != pane->leader->followers[CALLEES] || pane->app->width >= WIDTH_FOR_THREE ||
	       !pane_is_wanted(pane->leader->followers[WAIT_CAUSES]);
}

struct pane *calls_follower_at(struct pane *leader, enum action side)
{
	return leader->followers[side == ACTION_LEFT                              ? CALLERS
				 : pane_is_wanted(leader->followers[WAIT_CAUSES]) ? WAIT_CAUSES
										  : CALLEES];
}

static const struct pane_ops ops = {
	.hints = hints,
	.is_wanted = is_wanted,
	.scans_samples = true,
	.rebuild = rebuild,
	.release = release,
	.fini = outline_fini,
	.draw_row = draw_row,
	.append_label = outline_append_label,
	.subject = outline_subject,
	.sample_rows = outline_sample_rows,
	.act = act,
};

void calls_add_followers(struct pane *leader)
{
	static const enum tree_direction directions[] = { TREE_CALLERS, TREE_CALLEES };

	for (size_t i = 0; i < G_N_ELEMENTS(directions); i++) {
		struct calls_pane *self = outline_new(sizeof *self, &ops, leader->app, leader);

		self->direction = directions[i];
		pane_set_title(&self->outline.pane, i ? "Calls" : "Called by");
	}
	wait_causes_add_follower(leader);
}
