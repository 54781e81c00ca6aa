#include "import/pprof/values.h"

#include "profile/builder.h"

#include <math.h>

#define SAMPLES_SUFFIX "_samples"

static const struct known_unit {
	const char *name, *symbol;
	enum event_unit unit;
	uint64_t scale;
} units[] = {
	{ .name = "nanosecond", .symbol = "ns", .unit = UNIT_NANOSECONDS, .scale = 1 },
	{ .name = "microsecond", .symbol = "us", .unit = UNIT_NANOSECONDS, .scale = 1000 },
	{ .name = "millisecond", .symbol = "ms", .unit = UNIT_NANOSECONDS, .scale = 1000000 },
	{ .name = "second", .symbol = "s", .unit = UNIT_NANOSECONDS, .scale = 1000000000 },
	{ .name = "byte", .symbol = "B", .unit = UNIT_BYTES, .scale = 1 },
	{ .name = "kilobyte", .symbol = "kB", .unit = UNIT_BYTES, .scale = 1 << 10 },
	{ .name = "megabyte", .symbol = "MB", .unit = UNIT_BYTES, .scale = 1 << 20 },
	{ .name = "gigabyte", .symbol = "GB", .unit = UNIT_BYTES, .scale = 1 << 30 },
};

/* Any other is a count. */
static struct known_unit find_unit(const char *text)
{
	for (const struct known_unit *known = units; known < units + G_N_ELEMENTS(units); known++) {
		size_t length = strlen(known->name);

		if (g_ascii_strcasecmp(text, known->symbol) == 0 ||
		    (g_ascii_strncasecmp(text, known->name, length) == 0 &&
		     (!text[length] || g_ascii_strcasecmp(text + length, "s") == 0)))
			return *known;
	}
	return (struct known_unit){ .unit = UNIT_COUNT, .scale = 1 };
}

void pprof_values_init(struct pprof_values *values, const struct pprof_message *message)
{
	values->count = message->value_types->len;
	values->columns = g_new(struct value_column, values->count);
	for (size_t i = 0; i < values->count; i++) {
		struct value_type type = g_array_index(message->value_types, struct value_type, i);
		struct known_unit known = find_unit(type.unit);

		values->columns[i] = (struct value_column){ .type = type,
							    .unit = known.unit,
							    .scale = known.scale,
							    .event = NO_ID,
							    .counted_by = NO_ID };
	}
}

void pprof_values_fini(struct pprof_values *values)
{
	g_free(values->columns);
}

bool pprof_values_note(struct value_column *column, uint64_t value, GError **error)
{
	uint64_t scaled;

	column->has_negatives |= value > INT64_MAX;
	return column->has_negatives ||
	       (!__builtin_mul_overflow(value, column->scale, &scaled) &&
		weights_add(&column->weights, scaled)) ||
	       error_set(error, ERROR_IO, "its values add up to more than 2^64");
}

static bool is_our_count(const struct value_column *count, const struct value_column *column)
{
	return g_str_has_prefix(count->type.name, column->type.name) &&
	       strcmp(count->type.name + strlen(column->type.name), SAMPLES_SUFFIX) == 0;
}

/*
 * "samples" goes before Go's "cpu", and "cycles_samples" before the "cycles" that we export. If
 * only the count can be read and has values, it is an event itself.
 */
static bool counts_next_column(const struct pprof_values *values, size_t index)
{
	const struct value_column *count = &values->columns[index], *next = count + 1;

	return index + 1 < values->count && !next->has_negatives &&
	       (next->weights.total || !count->weights.total) &&
	       (strcmp(count->type.name, "samples") == 0 || is_our_count(count, next));
}

/* Our export writes an underscore for the colon before an event's modifiers. */
static char *event_name(const struct pprof_values *values, size_t index)
{
	const struct value_column *column = &values->columns[index];
	char *name = g_strdup(*column->type.name ? column->type.name : "samples"),
	     *last = strrchr(name, '_');

	if (last && last[1] && !last[1 + strspn(last + 1, "ukhpP")] && index > 0 &&
	    is_our_count(column - 1, column))
		*last = ':';
	return name;
}

/*
 * The profile's period is that of the columns of its type, as "space" is of "inuse_space". Beside
 * bytes, a count of objects was scaled by their size, and so does not tell the samples.
 */
static double find_period(const struct pprof_message *message, const struct value_column *column)
{
	struct known_unit known = find_unit(message->period_type.unit);
	double period = (double)message->period * (double)known.scale;
	bool is_stated = period > 1 || (period == 1 && known.unit == UNIT_BYTES);

	if (is_stated && known.unit == column->unit && *message->period_type.name &&
	    strstr(column->type.name, message->period_type.name) &&
	    strcmp(column->type.name, "samples") != 0)
		return period;
	if (strcmp(column->type.name, "samples") != 0 && known.unit == UNIT_BYTES && period > 1)
		return 0;

	uint64_t found = weights_period(&column->weights);

	return found > column->scale || column->unit == UNIT_COUNT ? (double)found : 0;
}

static bool add_event(struct pprof_values *values, size_t index, struct profile *profile,
		      uint32_t source, unsigned traits)
{
	struct value_column *column = &values->columns[index];
	g_autofree char *name = event_name(values, index);
	bool is_counted =
		column->counted_by != NO_ID || column->period > 0 || !column->weights.total;

	column->event = profile_add_event(
		profile, source,
		(struct event){ .name = name,
				.unit = column->unit,
				.traits = traits | (is_counted ? 0 : EVENT_HAS_WEIGHTS_ONLY) });
	return column->event != NO_ID;
}

/* pprof takes the last where the profile names none. One without costs would show nothing. */
static uint32_t choose_default(const struct pprof_values *values, const char *wanted)
{
	uint32_t last = NO_ID;

	for (const struct value_column *column = values->columns;
	     column < values->columns + values->count; column++) {
		if (column->event == NO_ID || !column->weights.total)
			continue;
		if (*wanted && strcmp(column->type.name, wanted) == 0)
			return column->event;
		last = column->event;
	}
	return last;
}

/* A cost cannot be negative, and leaving out only the negative values would give a wrong sum. */
static bool check_negatives(const struct pprof_values *values, struct profile *profile,
			    uint32_t source, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	bool has_others = false;

	for (size_t i = 0; i < values->count; i++) {
		const struct value_column *column = &values->columns[i];

		if (column->has_negatives)
			g_string_append_printf(text, "%s%s", text->len ? ", " : "",
					       column->type.name);
		else
			has_others |= column->weights.total > 0;
	}
	if (!text->len)
		return true;
	if (!has_others)
		return error_set(
			error, ERROR_IO,
			"it has negative values, as a difference of two profiles has; give "
			"the two to perfdive diff");
	profile_add_damage(profile, source,
			   g_string_prepend(text, "not read, for their negative values: ")->str,
			   "To see what grew and shrank, take two whole profiles and give them to "
			   "perfdive diff.");
	return true;
}

bool pprof_values_add_events(struct pprof_values *values, const struct pprof_message *message,
			     struct profile *profile, uint32_t source, unsigned traits,
			     GError **error)
{
	if (!check_negatives(values, profile, source, error))
		return false;
	for (size_t i = 0; i < values->count; i++) {
		struct value_column *column = &values->columns[i];

		if (column->has_negatives || counts_next_column(values, i))
			continue;
		if (i > 0 && counts_next_column(values, i - 1) && column[-1].weights.total &&
		    !column[-1].has_negatives)
			column->counted_by = (uint32_t)i - 1;
		else if (i == 0 || !is_our_count(column - 1, column))
			column->period = find_period(message, column);
		if (!add_event(values, i, profile, source, traits))
			return error_set(error, ERROR_IO,
					 "together the files have too many events");
	}
	if (source == 0)
		profile->default_event = choose_default(values, message->default_type);
	return true;
}

struct cost pprof_values_cost(const struct pprof_values *values, size_t index,
			      const uint64_t *numbers)
{
	const struct value_column *column = &values->columns[index];
	struct cost cost = { numbers[index] * column->scale, 0 };

	if (column->counted_by != NO_ID)
		cost.samples = numbers[column->counted_by];
	else if (column->period == 1 || (column->period == 0 && column->unit == UNIT_COUNT))
		cost.samples = cost.period;
	else if (column->period > 0)
		cost.samples = (uint64_t)round((double)cost.period / column->period);
	cost.samples = MAX(cost.samples, cost.period > 0);
	return cost;
}
