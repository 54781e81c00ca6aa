#include "analysis/filters/function_match.h"

#include "analysis/filters/filter_syntax.h"
#include "analysis/view.h"
#include "base/parallel.h"
#include "base/pattern.h"
#include "base/stable_name.h"
#include "symbols/demangle.h"

#include <inttypes.h>

enum {
	FUNCTIONS_PER_JOB = 2048
};

struct matching {
	const struct profile *profile;
	struct pattern *pattern;
	const char *exact_name; /* instead of a pattern */
	bool with_parameters, with_address;
	bool *matches;
};

/* An inlined function has no address, so its label tells it from others in its object. */
static char *name_with_address(const struct function *function)
{
	g_autofree char *name =
		function->inlined ? function_label(function) : g_strdup(function->name);

	return g_strdup_printf("%s@%s+0x%" PRIx64, name, function->object->name, function->address);
}

static bool matches_name(const struct matching *matching, const char *name)
{
	return matching->exact_name ? strcmp(matching->exact_name, name) == 0
				    : pattern_matches(matching->pattern, name);
}

static bool matches_new(const struct matching *matching, char *name)
{
	g_autofree char *owned = name;

	return matches_name(matching, owned);
}

static bool matches_as_shown(const struct matching *matching, const struct function *function)
{
	return matches_name(matching, function->name) ||
	       (matching->with_parameters &&
		(matches_new(matching, function_full_name(matching->profile, function)) ||
		 matches_new(matching, function_label(function)))) ||
	       (matching->with_address && matches_new(matching, name_with_address(function)));
}

/* Matches the name that other tools show, such as scale.isra.0 or main::$_0::operator(). */
static bool matches_as_in_file(const struct matching *matching, const struct function *function)
{
	const char *symbol = function->symbol;

	if (!symbol)
		return false;
	if (g_str_has_prefix(symbol, "_Z") && !strstr(function->name, "{lambda"))
		return false;
	return strcmp(symbol, function->name) != 0 && !g_str_has_prefix(symbol, "_R") &&
	       matches_new(matching, demangle_short(symbol));
}

static void match_range(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct matching *matching = context;
	struct function *const *functions = matching->profile->names->functions;

	for (size_t id = begin; id < end && !parallel_cancelled(); id++)
		matching->matches[id] |=
			matches_as_shown(matching, functions[functions[id]->shown_as]) ||
			matches_as_in_file(matching, functions[id]);
}

/* A pasted name such as [libz.so+0x10] is a valid pattern too, but for something else. */
static bool match_literally(const struct names *names, const char *pattern, bool *matches)
{
	bool found = false;

	if (*pattern == '^' || !strpbrk(pattern, "[(*+|?$"))
		return false;
	for (uint32_t id = 0; id < names->function_count; id++) {
		const struct function *function = names->functions[names->functions[id]->shown_as];
		g_autofree char *label =
			g_str_has_prefix(pattern, function->name) ? function_label(function) : NULL;

		if (label && (strcmp(label, pattern) == 0 || strcmp(function->name, pattern) == 0))
			found = matches[id] = true;
	}
	return found;
}

/* Debug names can differ from symbols: read is __GI___libc_read there. */
static void match_debug_names(const struct matching *matching)
{
	const struct names *names = matching->profile->names;

	for (uint32_t id = 0; id < names->function_count && !parallel_cancelled(); id++) {
		const char *name = names->functions[id]->debug_name;

		if (name && !g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_R"))
			matching->matches[id] = matches_name(matching, name);
	}
}

/* A row of a comparison can have a name that lacks the line or the address. */
static void match_stable_names(const struct matching *matching, const char *text)
{
	const struct names *names = matching->profile->names;

	for (uint32_t id = 0; id < names->function_count && !parallel_cancelled(); id++) {
		const char *name = names->functions[id]->name;
		g_autofree char *shortest = name_stable(name, 1);

		matching->matches[id] = shortest && (matches_name(matching, shortest) ||
						     name_has_stable(name, text));
	}
}

bool match_functions(const struct profile *profile, const struct filter *filter, bool *matches,
		     GError **error)
{
	const char *text = filter->argument;
	OWNED(pattern) *pattern =
		filter->function_name ? NULL : pattern_new(parse_regex(text, NULL));
	uint32_t count = profile->names->function_count;
	struct matching matching = { .profile = profile,
				     .pattern = pattern,
				     .exact_name = filter->function_name,
				     .with_parameters = strstr(text, "\\(") != NULL,
				     .with_address = strstr(text, "\\+0x") != NULL,
				     .matches = matches };

	if (!match_literally(profile->names, text, matches))
		parallel_ranges(profile->options.jobs, count, FUNCTIONS_PER_JOB, match_range,
				&matching);
	if (!memchr(matches, true, count))
		match_debug_names(&matching);
	if (!memchr(matches, true, count))
		match_stable_names(&matching, pattern ? text : filter->function_name);
	return !pattern || !pattern->gave_up ||
	       error_set(error, ERROR_USAGE, "'%s' " PATTERN_TOO_HARD, text);
}

bool match_whole_functions(const struct profile *profile, const struct filter *filter,
			   bool *matches, GError **error)
{
	const struct names *names = profile->names;
	g_autofree bool *copies = big_new(bool, names->function_count);

	if (!match_functions(profile, filter, copies, error))
		return false;
	for (uint32_t id = 0; id < names->function_count; id++)
		copies[names->functions[id]->shown_as] &= copies[id];
	for (uint32_t id = 0; id < names->function_count; id++)
		matches[id] |= copies[names->functions[id]->shown_as];
	return true;
}

/* The shortest of its names that no other function has. */
static char *distinct_name(const struct profile *profile, const struct function *function)
{
	g_autofree char *full = function_full_name(profile, function);
	bool name_is_shared = false, full_is_shared = !strchr(full, '(');

	for (uint32_t id = 0; id < profile->names->function_count; id++) {
		const struct function *other = profile->names->functions[id];

		if (other->shown_as != function->shown_as &&
		    strcmp(other->name, function->name) == 0) {
			g_autofree char *other_full = function_full_name(profile, other);

			name_is_shared = true;
			full_is_shared |= strcmp(other_full, full) == 0;
		}
	}

	return !name_is_shared   ? g_strdup(function->name)
	       : !full_is_shared ? g_steal_pointer(&full)
				 : name_with_address(function);
}

void view_select_function(const struct view *view, const struct view *base,
			  const struct function *function, enum filter_kind kind,
			  struct selection *selection)
{
	g_autofree char *name = base && base->profile != view->profile
					? g_strdup(function->name)
					: distinct_name(view->profile, function);

	selection_add_function(selection, kind, name);
}
