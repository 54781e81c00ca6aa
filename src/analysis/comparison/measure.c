#include "analysis/measure.h"

#include "analysis/selection.h"
#include "base/shell.h"

#include <math.h>

/* Beyond these, costs divided by the units would leave the range of ordinary numbers. */
#define FEWEST_UNITS 1e-9
#define MOST_UNITS 1e18

static const char *const names[] = {
	[MEASURE_COST] = "cost",
	[MEASURE_RATE] = "rate",
	[MEASURE_SHARE] = "share",
};

const char *measure_name(enum measure measure)
{
	return names[measure];
}

static bool read_measure(struct measure_choice *choice, const char *name, GError **error)
{
	for (choice->by = MEASURE_COST; choice->by <= MEASURE_SHARE; choice->by++)
		if (strcmp(name, names[choice->by]) == 0)
			return true;
	return error_set(error, ERROR_USAGE, "--by is '%s', not one of cost, rate, share", name);
}

static bool read_units(struct measure_choice *choice, const char *pair, GError **error)
{
	char *end;
	double base = g_ascii_strtod(pair, &end);
	double now = *end == ',' ? g_ascii_strtod(end + 1, &end) : 0;

	choice->units[BASE_SIDE] = base;
	choice->units[NEW_SIDE] = now;
	return (!*end && base >= FEWEST_UNITS && base <= MOST_UNITS && now >= FEWEST_UNITS &&
		now <= MOST_UNITS) ||
	       error_set(error, ERROR_USAGE,
			 "--per takes the units of work in a run of each side, such as 1000,2000");
}

bool measure_choose(struct measure_choice *choice, const char *by, const char *per, GError **error)
{
	struct measure_choice chosen = *choice;

	if ((by && !read_measure(&chosen, by, error)) || (per && !read_units(&chosen, per, error)))
		return false;
	if (by && per && chosen.by == MEASURE_SHARE)
		return error_set(error, ERROR_USAGE, "--per divides a cost or a rate, not a share");
	if (per && chosen.by == MEASURE_SHARE)
		chosen.by = MEASURE_UNSET;
	*choice = chosen;
	return true;
}

/* Whether the next word is the argument of this one, as in `comm by`. */
static bool takes_argument(const char *name)
{
	for (enum filter_kind kind = 0; kind < FILTER_KIND_COUNT; kind++)
		if (strcmp(name, filter_option(kind)->name) == 0)
			return filter_option(kind)->argument != NULL;
	return strcmp(name, "event") == 0;
}

char *measure_take_words(struct measure_choice *choice, const char *line, GError **error)
{
	g_auto(GStrv) words = NULL;
	g_autoptr(GPtrArray) rest = g_ptr_array_new();
	const char *by = NULL, *per = NULL;

	if (!g_shell_parse_argv(line, NULL, &words, NULL))
		return g_strdup(line);
	for (char **word = words; *word; word++) {
		const char *name = *word + strspn(*word, "-"), *equals = strchr(name, '=');
		g_autofree char *option = g_strndup(name, strcspn(name, "="));
		const char **value = strcmp(option, "by") == 0    ? &by
				     : strcmp(option, "per") == 0 ? &per
								  : NULL;

		if (value) {
			*value = equals ? equals + 1 : word[1] ? *++word : "";
			continue;
		}
		g_ptr_array_add(rest, *word);
		if (takes_argument(name) && word[1])
			g_ptr_array_add(rest, *++word);
	}
	return measure_choose(choice, by, per, error) ? shell_join(rest) : NULL;
}

void measure_append_words(const struct measure_choice *choice, GPtrArray *words)
{
	char base[G_ASCII_DTOSTR_BUF_SIZE], now[G_ASCII_DTOSTR_BUF_SIZE];

	if (choice->by) {
		g_ptr_array_add(words, g_strdup("--by"));
		g_ptr_array_add(words, g_strdup(names[choice->by]));
	}
	if (choice->units[NEW_SIDE] == 0 || choice->by == MEASURE_SHARE)
		return;
	g_ascii_formatd(base, sizeof base, "%.15g", choice->units[BASE_SIDE]);
	g_ascii_formatd(now, sizeof now, "%.15g", choice->units[NEW_SIDE]);
	g_ptr_array_add(words, g_strdup("--per"));
	g_ptr_array_add(words, g_strconcat(base, ",", now, NULL));
}

/* To three digits, like a duration. */
static struct short_text rounded_count(double value)
{
	static const char *const prefixes[] = { "", " k", " M", " G", " T", " P" };
	size_t prefix = 0;

	for (; value >= 999.5 && prefix + 1 < G_N_ELEMENTS(prefixes); prefix++)
		value /= 1000;
	return text_printf("%.3g%s", value, prefixes[prefix]);
}

struct short_text amount_text(enum event_unit unit, double value)
{
	if (unit == UNIT_COUNT)
		return rounded_count(value);
	if (value < 100 || value >= 0x1p62)
		return text_printf("%.3g %s", value, unit == UNIT_BYTES ? "B" : "ns");
	return (unit == UNIT_BYTES ? text_bytes : text_duration)((uint64_t)llround(value));
}

struct short_text measure_text(enum measure measure, const struct view *view, double value)
{
	if (measure == MEASURE_SHARE)
		return text_printf("%.2f%%", 100 * value);

	struct short_text text = amount_text(view_event(view)->unit, value);

	return measure == MEASURE_RATE ? text_printf("%s/s", text.text) : text;
}
