#include "analysis/objects.h"

#include "analysis/views/view_state.h"
#include "base/text.h"
#include "profile/code.h"
#include "unwind/chain_fixer.h"

/* The last stack that counted towards each of a row's totals, so that each counts once. */
struct object_sums {
	struct object_row row;
	uint32_t last_stack, last_unnamed_stack;
};

/* It stands for frames that were not recorded, so it is no unmapped code. */
static bool is_placeholder(struct location location)
{
	return location.object == UNKNOWN_OBJECT && location.offset != 0;
}

/* By location: its object's id, doubled, plus one if it has no name. NO_ID if it is left out. */
static uint32_t *classify_locations(const struct view *view)
{
	const struct profile *profile = view->profile;
	g_autofree bool *shown = filter_set_shown_locations(&view->state->filter_set);
	uint32_t *kinds = big_new(uint32_t, profile->location_count);

	for (uint32_t id = 0; id < profile->location_count; id++)
		kinds[id] = (shown && !shown[id]) || is_placeholder(profile->locations[id])
				    ? NO_ID
				    : 2 * profile->locations[id].object +
					      !names_function_at(profile->names, id)->symbol;
	return kinds;
}

static void add_stack(struct object_sums *all_sums, const uint32_t *kinds, const struct view *view,
		      uint32_t id)
{
	const struct sequence *stack = sequences_get(view->profile->stacks, id);
	struct cost cost = view_stack_cost(view, id);

	for (uint32_t i = 0, before = NO_ID; i < stack->length; i++) {
		uint32_t kind = kinds[stack->items[i]];

		if (kind == before || kind == NO_ID)
			continue;

		struct object_sums *sums = &all_sums[kind / 2];
		bool is_leaf = before == NO_ID;

		before = kind;
		cost_add_once(&sums->row.total, &sums->last_stack, id, cost);
		if (is_leaf)
			cost_add(&sums->row.self, cost);
		if (kind % 2 == 0)
			continue;
		cost_add_once(&sums->row.unnamed_total, &sums->last_unnamed_stack, id, cost);
		if (is_leaf)
			cost_add(&sums->row.unnamed, cost);
	}
}

static int compare_rows(const void *first, const void *second)
{
	const struct object_row *a = first, *b = second;
	const int orders[] = {
		COMPARE(b->unnamed.period, a->unnamed.period),
		COMPARE(b->unnamed_total.period, a->unnamed_total.period),
		COMPARE(b->self.period, a->self.period),
		COMPARE(b->total.period, a->total.period),
		strcmp(a->object->path, b->object->path),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
		if (orders[i])
			return orders[i];
	return COMPARE(a->object_id, b->object_id);
}

struct object_list *object_list_new(struct view *view)
{
	const struct profile *profile = view->profile;
	g_autofree struct object_sums *all_sums = g_new0(struct object_sums, profile->object_count);
	g_autofree uint32_t *kinds = classify_locations(view);
	struct object_list *list = g_new0(struct object_list, 1);

	for (uint32_t stack = 0; stack < view->stack_count; stack++)
		if (view_stack_cost(view, stack).samples)
			add_stack(all_sums, kinds, view, stack);
	list->view = view;
	list->rows = g_new(struct object_row, profile->object_count);
	for (uint32_t id = 0; id < profile->object_count; id++) {
		struct object_row *row = &all_sums[id].row;

		if (!row->total.samples)
			continue;
		row->object = profile_object(profile, id);
		row->object_id = id;
		list->rows[list->row_count++] = *row;
		cost_add(&list->unnamed, row->unnamed);
	}
	qsort(list->rows, list->row_count, sizeof *list->rows, compare_rows);
	return list;
}

void object_list_free(struct object_list *list)
{
	g_free(list->rows);
	g_free(list);
}

struct search_log *object_row_log(const struct object_list *list, const struct object_row *row)
{
	struct search_log *log = profile_explain_object(list->view->profile, row->object_id);

	if (!row->unnamed_total.samples)
		log->fix = NULL;
	return log;
}

const char *object_row_status(const struct object_row *row, const struct search_log *log)
{
	if (row->object->kind == OBJECT_UNKNOWN)
		return "unmapped";
	if (log->trust == TRUST_NO_FILE && log->in_container)
		return "container";
	if (log->trust == TRUST_NO_FILE)
		return search_log_has_refusal(log) ? "refused" : "missing";
	if (!log->has_symbols && row->unnamed_total.samples)
		return "stripped";
	return trust_text(log->trust);
}

static void add_detail(GArray *details, const char *label, const char *text)
{
	g_array_append_vals(details, &(struct object_detail){ label, text_printable(text) }, 1);
}

static void clear_detail(void *detail)
{
	g_free(((struct object_detail *)detail)->text);
}

static void add_build_ids(GArray *details, const struct object *object,
			  const struct search_log *log)
{
	if (log->found.size || object->build_id.size)
		add_detail(details, "wanted",
			   object->build_id.size ? build_id_text(&object->build_id).text
						 : "no build ID was recorded");
	if (log->found.size)
		add_detail(details, "found", build_id_text(&log->found).text);
}

GArray *object_row_details(const struct object_row *row, const struct search_log *log)
{
	GArray *details = g_array_new(false, false, sizeof(struct object_detail));

	g_array_set_clear_func(details, clear_detail);
	add_detail(details, "path", row->object->path);
	add_build_ids(details, row->object, log);
	for (size_t i = 0; i < log->attempts->len; i++) {
		const struct attempt *attempt = &g_array_index(log->attempts, struct attempt, i);
		g_autofree char *text = g_strconcat(attempt->path, *attempt->reason ? ": " : "",
						    attempt->reason, NULL);

		add_detail(details, verdict_text(attempt->verdict), text);
	}
	if (log->trust == TRUST_UNVERIFIED)
		add_detail(details, "note",
			   "unverified: there is no build ID to check against, but the other "
			   "checks passed");
	for (size_t i = 0; i < log->notes->len; i++)
		add_detail(details, "note", log->notes->pdata[i]);
	if (log->fix)
		add_detail(details, "fix", log->fix);
	return details;
}
