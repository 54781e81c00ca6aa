/* Processes and their threads. A process with one thread takes one row. */
#include "analysis/process_tree.h"
#include "tui/panes/panes.h"
#include "tui/tabs.h"
#include "tui/widgets.h"

enum {
	ID_CELLS = 9,
	COUNT_CELLS = 11,
	PERIOD_CELLS = 16,
	BAR_CELLS = 12,
	WIDTH_FOR_PERIOD = 90,
	WIDTH_FOR_BAR = 76,
	TIME_CELLS = 9,
	DEEPEST_INDENT = 8,
	COMMAND_CELLS = 36, /* which the optional columns leave free */
};

/* Where a thread's time went. */
enum time_column {
	TIME_RUNNING,
	TIME_RUNNABLE,
	TIME_BLOCKED,
	TIME_UNSPLIT,
	TIME_COLUMN_COUNT,
};

struct thread_row {
	const struct task *task;
	struct cost cost;
	size_t thread_count; /* of a process's row; 0 in a thread's */
	bool indented, idles;
	uint32_t depth; /* of its process in the tree */
	uint64_t times[TIME_COLUMN_COUNT];
};

struct threads_pane {
	struct pane pane;
	GArray *rows;
	bool by_id;
	uint64_t sums[TIME_COLUMN_COUNT];
	bool shows_time[TIME_COLUMN_COUNT];
	struct task cursor_task; /* only its ids are valid */
	bool cursor_on_process;
};

static const struct thread_row *row_at(const struct pane *pane, size_t row)
{
	return &g_array_index(((const struct threads_pane *)pane)->rows, struct thread_row, row);
}

static int compare_ids(const void *left, const void *right)
{
	const struct thread_row *a = left, *b = right;
	uint64_t ours[] = { a->task->pid, a->task->pid_use, !a->thread_count, a->task->tid };
	uint64_t theirs[] = { b->task->pid, b->task->pid_use, !b->thread_count, b->task->tid };
	size_t i = 0;

	while (i + 1 < G_N_ELEMENTS(ours) && ours[i] == theirs[i])
		i++;
	return COMPARE(ours[i], theirs[i]);
}

static void add_times(struct threads_pane *self, struct thread_row *row,
		      const struct thread_times *times)
{
	const uint64_t amounts[TIME_COLUMN_COUNT] = {
		times->running, times->waiting[WAIT_RUNNABLE] + times->waiting[WAIT_PREEMPTED],
		times->waiting[WAIT_BLOCKED] + times->waiting[WAIT_FOR_CHILD],
		times->waiting[WAIT_UNSPLIT]
	};

	for (size_t i = 0; i < TIME_COLUMN_COUNT; i++) {
		row->times[i] += amounts[i];
		self->sums[i] += row->thread_count ? 0 : amounts[i];
	}
}

/* `times` may be NULL. */
static void add_process(struct threads_pane *self, const struct process_cost *process,
			uint32_t depth, const struct thread_times *times)
{
	bool several = process->thread_count > 1;
	struct thread_row row = { process->task, process->cost, process->thread_count,
				  .idles = process->rank == TASK_IDLES, .depth = depth };

	for (size_t i = 0; times && i < process->thread_count; i++)
		add_times(self, &row, &times[process->threads[i].task]);
	if (several)
		g_array_append_val(self->rows, row);
	for (size_t i = 0; i < process->thread_count; i++) {
		const struct thread_cost *thread = &process->threads[i];

		row = (struct thread_row){ &self->pane.session->profile->tasks[thread->task],
					   thread->cost, .indented = several,
					   .idles = thread->rank == TASK_IDLES, .depth = depth };
		if (times)
			add_times(self, &row, &times[thread->task]);
		g_array_append_val(self->rows, row);
	}
}

static void add_tree(struct threads_pane *self, const struct thread_times *times)
{
	const struct session *session = self->pane.session;
	g_autoptr(GArray) nodes = process_tree_new(session->view);

	for (guint i = 0; i < nodes->len; i++) {
		const struct process_node *node = &g_array_index(nodes, struct process_node, i);
		struct thread_cost only = { .task = (uint32_t)(node->task -
							       session->profile->tasks) };
		struct process_cost costless = { .task = node->task,
						 .threads = &only,
						 .thread_count = 1 };

		add_process(self, node->cost ? node->cost : &costless, node->depth, times);
	}
}

/* A machine's busiest processes would be lost in its tree. */
static bool shows_tree(const struct profile *profile)
{
	return profile->has_commands && !(profile->spans && profile->spans->whole_machine);
}

static bool had_cursor(const struct threads_pane *self, const struct thread_row *row)
{
	const struct task *task = &self->cursor_task;

	if (self->cursor_on_process)
		return row->task->pid == task->pid && row->task->pid_use == task->pid_use;
	return !row->thread_count && row->task->tid == task->tid &&
	       row->task->tid_use == task->tid_use;
}

static void rebuild(struct pane *pane)
{
	struct threads_pane *self = (struct threads_pane *)pane;
	const struct thread_costs *costs = view_threads(pane->session->view);
	bool has_threads = view_event(pane->session->view)->traits & EVENT_HAS_THREADS;

	g_autofree struct thread_times *times = thread_times_new(pane->session->view);

	memset(self->sums, 0, sizeof self->sums);
	pane_set_title(pane, "Threads");
	if (!has_threads)
		pane_set_empty_text(pane, "These samples have no thread IDs.");
	else if (shows_tree(pane->session->profile))
		add_tree(self, times);
	else
		for (size_t i = 0; i < costs->process_count; i++)
			add_process(self, &costs->processes[i], 0, times);
	for (size_t i = 0; i < TIME_COLUMN_COUNT; i++)
		self->shows_time[i] =
			times && ((i != TIME_RUNNING && i != TIME_BLOCKED) || self->sums[i]) &&
			(i != TIME_UNSPLIT || self->sums[i] > self->sums[TIME_BLOCKED] / 100);
	if (self->by_id)
		g_array_sort(self->rows, compare_ids);
	pane->row_count = self->rows->len;
	pane->cursor = 0;
	for (size_t row = pane->row_count; row-- > 0;)
		pane->cursor = had_cursor(self, row_at(pane, row)) ? row : pane->cursor;
}

static void release(struct pane *pane)
{
	struct threads_pane *self = (struct threads_pane *)pane;

	if (pane->row_count) {
		self->cursor_task = *row_at(pane, pane->cursor)->task;
		self->cursor_on_process = row_at(pane, pane->cursor)->thread_count > 0;
	}
	g_array_set_size(self->rows, 0);
}

static void fini(struct pane *pane)
{
	g_array_unref(((struct threads_pane *)pane)->rows);
}

/* The times come first, and the others get what room they leave. */
enum {
	SHARE_COLUMN,
	SAMPLES_COLUMN,
	COST_COLUMN,
	FIRST_TIME_COLUMN,
	BAR_COLUMN = FIRST_TIME_COLUMN + TIME_COLUMN_COUNT,
	START_COLUMN,
	LIFE_COLUMN,
	PID_COLUMN,
	TID_COLUMN,
	NAME_COLUMN,
};

static void describe_columns(struct pane *pane, const struct brush *line,
			     struct list_column *columns)
{
	static const char *const titles[TIME_COLUMN_COUNT] = { "Running", "Runnable", "Blocked",
							       "Waiting" };
	const struct threads_pane *self = (struct threads_pane *)pane;
	bool has_commands = pane->session->profile->has_commands;
	int life_cells = shows_tree(pane->session->profile) ? TIME_CELLS : 0;
	int room = line->right - line->left - (has_commands ? COMMAND_CELLS : 0) - life_cells;

	for (size_t i = 0; i < TIME_COLUMN_COUNT; i++) {
		columns[FIRST_TIME_COLUMN + i] =
			number_column(titles[i], self->shows_time[i] ? TIME_CELLS : 0);
		room -= columns[FIRST_TIME_COLUMN + i].width;
	}

	bool cramped = (self->shows_time[TIME_RUNNING] || has_commands) && room < WIDTH_FOR_BAR;

	columns[SHARE_COLUMN] = number_column("Share", SHARE_CELLS);
	columns[SAMPLES_COLUMN] = number_column("Samples", cramped ? 0 : COUNT_CELLS);
	columns[COST_COLUMN] = number_column("Cost", room >= WIDTH_FOR_PERIOD ? PERIOD_CELLS : 0);
	columns[BAR_COLUMN] = text_column(NULL, cramped ? 0 : BAR_CELLS, 2);
	columns[START_COLUMN] = number_column("Start", room >= COMMAND_CELLS ? life_cells : 0);
	columns[LIFE_COLUMN] = number_column("Lived", life_cells);
	columns[PID_COLUMN] = number_column("Pid", ID_CELLS - cramped);
	columns[TID_COLUMN] = number_column("Tid", ID_CELLS - cramped);
	columns[NAME_COLUMN] = text_column("Name", REST_OF_LINE, 2);
	columns[self->by_id ? PID_COLUMN : SHARE_COLUMN].order =
		self->by_id ? SORTED_RISING : SORTED_FALLING;
}

/* A process goes by its command. */
static const char *name_of(const struct thread_row *row)
{
	const struct task *task = row->task;

	return row->thread_count || (!row->indented && task->tid == task->pid && task->command)
		       ? (task->command ? task->command : task->process_name)
		       : task->name;
}

static void draw_lifetime(struct list_line *line, enum style style, const struct profile *profile,
			  const struct task *task)
{
	struct time_range life = task->lifetime;

	if (life.from_ns)
		list_line_text(
			line, START_COLUMN, style,
			text_duration(MAX(life.from_ns, profile->origin_ns) - profile->origin_ns)
				.text);
	list_line_text(line, LIFE_COLUMN, style,
		       life.from_ns && life.to_ns ? text_duration(time_range_length(life)).text
						  : "-");
}

static void append_label(struct pane *pane, size_t index, GString *out)
{
	const struct thread_row *row = row_at(pane, index);

	g_string_append_printf(out, "%d\n%s",
			       (int32_t)(row->thread_count ? row->task->pid : row->task->tid),
			       name_of(row));
}

static void draw_row(struct pane *pane, size_t index, struct brush *brush)
{
	const struct thread_row *row = row_at(pane, index);
	const struct view *view = pane->session->view;
	struct list_line line = pane_line(pane, brush);
	struct brush *name = &line.cells[NAME_COLUMN];
	enum style style = row->idles ? STYLE_DIM : STYLE_NORMAL;

	list_line_share(&line, SHARE_COLUMN, cost_share(row->cost, app_whole(pane->app, view)));
	list_line_text(&line, SAMPLES_COLUMN, style,
		       event_shows_samples(view_event(view)) ? text_count(row->cost.samples).text
							     : "-");
	list_line_text(&line, COST_COLUMN, style, text_period(view, row->cost.period).text);
	for (size_t i = 0; i < TIME_COLUMN_COUNT; i++)
		list_line_text(&line, FIRST_TIME_COLUMN + i, style,
			       row->times[i] ? text_duration(row->times[i]).text : "-");
	list_line_bar(&line, BAR_COLUMN, row->idles ? STYLE_DIM : STYLE_BAR,
		      cost_share(row->cost, view->total));
	list_line_text(&line, PID_COLUMN, row->indented ? STYLE_DIM : style,
		       text_printf("%d", (int32_t)row->task->pid).text);
	if (!row->indented)
		draw_lifetime(&line, style, view->profile, row->task);
	name->x += (int)MIN(row->depth, DEEPEST_INDENT) * 2;
	if (row->thread_count) {
		draw_findable(name, pane->app, STYLE_STRONG, name_of(row));
		brush_printf(name, STYLE_DIM, "  %s threads", text_count(row->thread_count).text);
	} else {
		list_line_text(&line, TID_COLUMN, style,
			       text_printf("%d", (int32_t)row->task->tid).text);
		name->x += row->indented ? 2 : 0;
		draw_findable(name, pane->app, style, name_of(row));
	}
	brush_text(name, STYLE_DIM, row->idles ? "  only idles" : "");
}

static struct row_subject subject(struct pane *pane)
{
	const struct thread_row *row = row_at(pane, pane->cursor);

	return (struct row_subject){ .task = row->task,
				     .whole_process = row->thread_count > 0,
				     .all_of_view = row->cost.samples ==
						    pane->session->view->total.samples };
}

static void narrow(struct pane *pane, struct selection *selection)
{
	struct row_subject row = subject(pane);

	selection_add_task(selection, pane->session->profile, row.task, row.whole_process);
}

static void draw_status(struct pane *pane, struct brush *brush)
{
	const struct thread_row *row = row_at(pane, pane->cursor);

	if (!row->thread_count)
		brush_printf(brush, STYLE_NORMAL, "thread %d (%s) of ", (int32_t)row->task->tid,
			     row->task->name);
	brush_printf(brush, STYLE_NORMAL, "process %d (%s): %s %s", (int32_t)row->task->pid,
		     row->task->process_name,
		     text_period(pane->session->view, row->cost.period).text,
		     view_event(pane->session->view)->name);
	if (row->task->command)
		brush_printf(brush, STYLE_NORMAL, "; %s", row->task->command);
}

/* Uses the row under the cursor, so that comparing two threads takes two keys. */
static void compare_row(struct pane *pane, enum action action)
{
	struct session_state *state = action == ACTION_COMPARE
					      ? session_draft(pane->session)
					      : session_draft_baseline(pane->session);

	if (action == ACTION_COMPARE) {
		state->comparing = true;
		narrow(pane, state->selection);
		app_advance_to_tab(pane->app, state, TAB_FUNCTIONS);
		app_forget_cursor(pane->app);
		return;
	}

	narrow(pane, state->baseline);
	if (app_advance(pane->app, state))
		app_say(pane->app, "This row is the baseline now. Move to another, and compare.");
}

static bool act(struct pane *pane, enum action action)
{
	struct threads_pane *self = (struct threads_pane *)pane;

	if (!pane->row_count)
		return false;
	if (action == ACTION_DRILL) {
		struct session_state *state = session_draft(pane->session);

		narrow(pane, state->selection);
		mark_set(&pane->app->mark, NULL);
		app_advance_to_tab(pane->app, state, TAB_TREE);
	} else if (pane->row_count > 1 && (action == ACTION_BASELINE ||
					   (action == ACTION_COMPARE && !pane->session->base))) {
		compare_row(pane, action);
	} else if (action == ACTION_SORT) {
		self->by_id = !self->by_id;
		pane_release(pane);
	} else if (action == ACTION_LEFT || action == ACTION_RIGHT) {
		page_set_focus(app_page(pane->app), calls_follower_at(pane, action));
	} else {
		return false;
	}
	return true;
}

static const struct hint hints[] = {
	{ ACTION_DRILL, "call chains" },
	{ ACTION_THREAD, "zoom" },
	{ ACTION_FIND, "find" },
	{ ACTION_BASELINE, "baseline" },
	{ ACTION_COMPARE, "compare" },
	{ ACTION_UNDO, "undo" },
	{ ACTION_MAPS, "maps" },
	{ ACTION_RECORDS, "records" },
	{ ACTION_SORT, "sort" },
	{ ACTION_RANGE, "range" },
	{ 0 },
};

static const struct pane_ops ops = {
	.hints = hints,
	.rebuild = rebuild,
	.release = release,
	.fini = fini,
	.describe_columns = describe_columns,
	.draw_row = draw_row,
	.append_label = append_label,
	.subject = subject,
	.narrow = narrow,
	.draw_status = draw_status,
	.act = act,
};

struct page *threads_page_new(struct app *app)
{
	struct threads_pane *self = pane_new(sizeof *self, &ops, app, NULL);

	self->rows = g_array_new(false, false, sizeof(struct thread_row));
	self->cursor_task.tid_use = NO_ID;
	calls_add_followers(&self->pane);
	return page_new(&self->pane, PAGE_TIMELINE);
}
