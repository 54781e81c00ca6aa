#include "analysis/columns.h"

#include <math.h>

struct column_kind {
	double (*value)(const struct column *column, const struct table_row *row);
	struct short_text (*text)(const struct column *column, double value);
	bool by_magnitude; /* a large fall sorts as high as a large rise */
};

static struct cost whole_of(const struct column *column, size_t view)
{
	return column->of_file ? column->table->views[view]->whole
			       : column->table->views[view]->total;
}

static double self_share(const struct column *column, const struct table_row *row)
{
	return cost_share(row->costs[column->view].self, whole_of(column, column->view));
}

static double total_share(const struct column *column, const struct table_row *row)
{
	return cost_share(row->costs[column->view].total, whole_of(column, column->view));
}

static double self_samples(const struct column *column, const struct table_row *row)
{
	return (double)row->costs[column->view].self.samples;
}

static double self_period(const struct column *column, const struct table_row *row)
{
	return (double)row->costs[column->view].self.period;
}

static double total_period(const struct column *column, const struct table_row *row)
{
	return (double)row->costs[column->view].total.period;
}

static double total_samples(const struct column *column, const struct table_row *row)
{
	return (double)row->costs[column->view].total.samples;
}

#define LENGTH_VALUE(member) \
	static double member##_length(const struct column *column, const struct table_row *row) \
	{ \
		const struct lengths *lengths = table_row_lengths(column->table, row); \
\
		return lengths->count ? (double)lengths->member : -1; \
	}

LENGTH_VALUE(max)
LENGTH_VALUE(p50)
LENGTH_VALUE(p99)

/* Negative where there is nothing to divide by. */
static double ratio(const struct column *column, const struct table_row *row)
{
	uint64_t divisor = row->costs[column->other_view].self.period;

	return divisor ? self_period(column, row) / (double)divisor : -1;
}

static const struct row_change *change_of(const struct column *column, const struct table_row *row)
{
	return &column->table->changes[row - column->table->rows];
}

static double self_change(const struct column *column, const struct table_row *row)
{
	return change_of(column, row)->self.amount;
}

static double total_change(const struct column *column, const struct table_row *row)
{
	return change_of(column, row)->total.amount;
}

static double self_margin(const struct column *column, const struct table_row *row)
{
	return change_of(column, row)->self.margin;
}

static double compared_value(const struct column *column, const struct table_row *row)
{
	const struct change *change = &change_of(column, row)->self;

	return column->view == BASE_SIDE ? change->base : change->now;
}

static struct short_text as_percent(const struct column *column G_GNUC_UNUSED, double value)
{
	return value < 0 ? text_printf("-") : text_printf("%.2f%%", 100 * value);
}

static struct short_text as_margin(const struct column *column, double value)
{
	return isfinite(value) ? as_percent(column, value) : text_printf("?");
}

static struct short_text as_signed_percent(const struct column *column G_GNUC_UNUSED, double value)
{
	return text_printf("%+.2f%%", 100 * value);
}

static struct short_text as_decimal(const struct column *column G_GNUC_UNUSED, double value)
{
	return value < 0 ? text_printf("-") : text_printf("%.2f", value);
}

static uint64_t to_integer(double value)
{
	return value < 0x1p64 ? (uint64_t)value : UINT64_MAX;
}

static struct short_text as_count(const struct column *column G_GNUC_UNUSED, double value)
{
	return text_count(to_integer(value));
}

static const struct event *event_of(const struct table *table, size_t view)
{
	return &table->views[view]->profile->events[table->views[view]->event];
}

static struct short_text as_period(const struct column *column, double value)
{
	return event_period_text(event_of(column->table, column->view), to_integer(value));
}

static struct short_text as_length(const struct column *column, double value)
{
	return value < 0 ? text_printf("-") : as_period(column, value);
}

static struct short_text as_measure(const struct column *column, double value)
{
	return measure_text(column->table->comparison->by, column->table->views[column->view],
			    value);
}

static const struct column_kind self_share_kind = { self_share, as_percent, false },
				total_share_kind = { total_share, as_percent, false },
				samples_kind = { self_samples, as_count, false },
				self_period_kind = { self_period, as_period, false },
				total_time_kind = { total_period, as_period, false },
				quotient_kind = { ratio, as_decimal, false },
				rate_kind = { ratio, as_percent, false },
				self_change_kind = { self_change, as_signed_percent, true },
				total_change_kind = { total_change, as_signed_percent, true },
				margin_kind = { self_margin, as_margin, false },
				compared_kind = { compared_value, as_measure, false };

static const struct {
	const char *dividend, *divisor, *title;
	const struct column_kind *kind;
} ratios[] = {
	{ "instructions", "cycles", "IPC", &quotient_kind },
	{ "cache-misses", "cache-references", "Cache miss", &rate_kind },
	{ "branch-misses", "branches", "Branch miss", &rate_kind },
	{ "branch-stack:mispredicted", "branch-stack", "Mispredicted", &rate_kind },
	{ "branch-stack:cycles", "branch-stack", "Cycles each", &quotient_kind },
};

/* Two views whose events count these quantities, on the same side and the same kind of core. */
static bool find_pair(struct column *column, const char *dividend, const char *divisor)
{
	const struct table *table = column->table;

	for (column->view = 0; column->view < table->view_count; column->view++) {
		for (column->other_view = 0; column->other_view < table->view_count;
		     column->other_view++) {
			const struct event *above = event_of(table, column->view),
					   *below = event_of(table, column->other_view);

			if (strcmp(above->quantity, dividend) == 0 &&
			    strcmp(below->quantity, divisor) == 0 && above->side == below->side &&
			    g_strcmp0(above->core, below->core) == 0 &&
			    g_strcmp0(below->core, event_of(table, 0)->core) == 0)
				return true;
		}
	}
	return false;
}

static void clear_column(void *column)
{
	g_free(((struct column *)column)->title);
}

static void add_column(GArray *columns, struct column like, const char *title,
		       const struct column_kind *kind)
{
	like.title = g_strdup(title);
	like.kind = kind;
	g_array_append_val(columns, like);
}

static void add_comparison_columns(GArray *columns, struct column like)
{
	struct column base = like;

	base.view = BASE_SIDE;
	add_column(columns, like, "Change", &self_change_kind);
	add_column(columns, like, "±", &margin_kind);
	add_column(columns, base, "Base", &compared_kind);
	add_column(columns, like, "New", &compared_kind);
	if (like.table->has_totals)
		add_column(columns, like, "Total change", &total_change_kind);
}

/* These columns describe the samples behind the row's total. */
static void add_length_columns(GArray *columns, struct column like)
{
	static const struct column_kind count = { .value = total_samples, .text = as_count },
					max = { .value = max_length, .text = as_length },
					median = { .value = p50_length, .text = as_length },
					p99 = { .value = p99_length, .text = as_length };

	add_column(columns, like, "Count", &count);
	add_column(columns, like, "Max", &max);
	add_column(columns, like, "Median", &median);
	add_column(columns, like, "p99", &p99);
}

static void add_total_time(GArray *columns, struct column like, const char *what)
{
	g_autofree char *title = g_strconcat(like.table->has_totals ? "Total " : "", what, NULL);

	title[0] = g_ascii_toupper(title[0]);
	add_column(columns, like, title, &total_time_kind);
}

static void add_event_columns(GArray *columns, struct column like)
{
	static const char *const period_titles[] = {
		[UNIT_COUNT] = "Weight", [UNIT_NANOSECONDS] = "Time", [UNIT_BYTES] = "Bytes"
	};
	const struct table *table = like.table;
	const struct event *chosen = event_of(table, 0);
	bool shows_time = chosen->unit == UNIT_NANOSECONDS &&
			  (chosen->derived || chosen->lasts || chosen->traits & EVENT_HAS_FIELDS);

	add_column(columns, like, table->has_totals ? "Self" : "Share", &self_share_kind);
	if (table->has_totals)
		add_column(columns, like, "Total", &total_share_kind);
	if (!event_shows_samples(chosen) && !chosen->is_estimate)
		add_column(columns, like, period_titles[chosen->unit], &self_period_kind);
	else if (!chosen->lasts && event_shows_samples(chosen))
		add_column(columns, like, chosen->of_branches ? "Branches" : "Samples",
			   &samples_kind);
	if (shows_time || chosen->custom)
		add_total_time(columns, like, shows_time ? "time" : "weight");
	if (event_has_lengths(chosen))
		add_length_columns(columns, like);
	for (like.view = 1; like.view < table->view_count; like.view++) {
		const struct event *event = event_of(table, like.view);

		/* The parts of a time add up to it, so they are shown as times too. */
		if (chosen->derived && shows_time)
			add_total_time(columns, like,
				       event->part_of != NO_ID ? strchr(event->name, ':') + 1
							       : event->name);
		else if (event->detail_of == NO_ID)
			add_column(columns, like, event->name, &self_share_kind);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(ratios); i++)
		if (find_pair(&like, ratios[i].dividend, ratios[i].divisor))
			add_column(columns, like, ratios[i].title, ratios[i].kind);
}

GArray *columns_new(const struct table *table, enum table_purpose purpose, bool of_file)
{
	GArray *columns = g_array_new(false, false, sizeof(struct column));
	struct column like = { .table = table, .of_file = of_file };

	g_array_set_clear_func(columns, clear_column);
	if (purpose == TABLE_COMPARISON)
		add_comparison_columns(columns, like);
	else
		add_event_columns(columns, like);
	return columns;
}

double column_value(const struct column *column, const struct table_row *row)
{
	double value = column->kind->value(column, row);

	return column->kind->by_magnitude ? fabs(value) : value;
}

struct short_text column_text(const struct column *column, const struct table_row *row)
{
	return column->kind->text(column, column->kind->value(column, row));
}
