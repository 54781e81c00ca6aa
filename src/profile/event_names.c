/* What an event's name says about it, so that events can be found, paired and compared. */
#include "profile/state.h"

static bool names_a_core(const char *pmu)
{
	return g_str_has_prefix(pmu, "cpu_") || g_str_has_prefix(pmu, "armv") ||
	       g_str_has_prefix(pmu, "apple_");
}

/* Terms that say how to sample, as opposed to what to count. */
static bool is_sampling_term(const char *term)
{
	static const char *const terms[] = { "period",     "freq",      "time", "call-graph",
					     "stack-size", "max-stack", NULL };
	g_autofree char *key = g_strndup(term, strcspn(term, "="));

	return !*term || g_strv_contains(terms, key);
}

/* Turns NAME/TERMS/MODIFIERS into NAME:MODIFIERS, keeping the terms that choose what is counted. */
static void append_without_slashes(GString *out, char **parts, char **core)
{
	g_auto(GStrv) terms = g_strsplit(parts[1], ",", -1);

	if (names_a_core(parts[0]))
		*core = g_strdup(parts[0]);
	else if (strcmp(parts[0], "cpu") != 0)
		g_string_append(out, parts[0]);
	for (char **term = terms; *term; term++)
		if (!is_sampling_term(*term))
			g_string_append_printf(out, "%s%s", out->len ? "/" : "", *term);
	if (parts[2][0])
		g_string_append_printf(out, "%s%s", parts[2][0] == ':' ? "" : ":", parts[2]);
}

void event_read_name(struct profile *profile, struct event *event)
{
	static const char *const synonyms[][2] = { { "cpu-cycles", "cycles" },
						   { "branch-instructions", "branches" },
						   { "cpu", "cpu-clock" } };
	g_auto(GStrv) parts = g_strsplit(event->name, "/", 3);
	g_autoptr(GString) quantity = g_string_new(NULL);
	g_autofree char *core = NULL;

	if (g_strv_length(parts) == 3)
		append_without_slashes(quantity, parts, &core);
	else
		g_string_append_len(quantity, event->name,
				    (gssize)strcspn(event->name, event->derived ? "/" : "#"));

	const char *colon = strrchr(quantity->str, ':');

	if (colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")]) {
		bool user = strchr(colon, 'u'), kernel = strchr(colon, 'k');

		event->side = user == kernel ? COUNTS_BOTH : user ? COUNTS_USER : COUNTS_KERNEL;
		g_string_truncate(quantity, (size_t)(colon - quantity->str));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
		if (strcmp(quantity->str, synonyms[i][0]) == 0)
			g_string_assign(quantity, synonyms[i][1]);
	event->quantity = profile_intern(profile, quantity->str);
	event->core = profile_intern(profile, core);
}

uint32_t profile_find_event(const struct profile *profile, const char *name)
{
	uint32_t found = NO_ID;

	for (uint32_t i = profile->event_count; i-- > 0;) {
		const char *known = profile->events[i].name;

		if (strcmp(known, name) == 0)
			return i;
		/* A union is the whole of what its members count. */
		if (g_str_has_prefix(known, name) && strchr(":/", known[strlen(name)]) &&
		    (found == NO_ID || !profile->events[found].is_union))
			found = i;
	}
	return found;
}

uint32_t profile_find_counterpart(const struct profile *profile, const struct event *wanted)
{
	uint32_t found = NO_ID;
	int best_fit = -1;

	for (uint32_t i = 0; i < profile->event_count; i++) {
		const struct event *event = &profile->events[i];
		/* Prefer the same kind of core, and then the union of all cores. */
		int fit = 4 * !strcmp(event->name, wanted->name) +
			  2 * !g_strcmp0(event->core, wanted->core) + !event->core;

		if (event->side == wanted->side && strcmp(event->quantity, wanted->quantity) == 0 &&
		    fit > best_fit) {
			found = i;
			best_fit = fit;
		}
	}
	return found;
}

uint32_t profile_find_derived_event(const struct profile *profile, const char *name)
{
	for (uint32_t id = profile->recorded_event_count; id < profile->event_count; id++)
		if (strcmp(profile->events[id].name, name) == 0)
			return id;
	return NO_ID;
}
