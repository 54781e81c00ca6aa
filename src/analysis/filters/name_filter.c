#include "analysis/filters/name_filter.h"

#include <fnmatch.h>
#include <string.h>

/* People write "!a,!b" for "!a,b". */
static const char *skip_negation(const struct name_filter *filter, const char *item)
{
	return item + (filter->negated && *item == '!');
}

static bool begins_with_name(const struct name_filter *filter, const char *list, const char *name)
{
	size_t length = strlen(name);

	return strncmp(list, name, length) == 0 &&
	       (!list[length] || (filter->is_list && list[length] == ','));
}

/* A name may hold commas itself, so it is looked for between commas and not split at them. */
static const char *find_name(const struct name_filter *filter, const char *list, const char *name)
{
	for (const char *at = list;; at++) {
		if (begins_with_name(filter, at, name) ||
		    (at != list && begins_with_name(filter, skip_negation(filter, at), name)))
			return at;
		if (!filter->is_list || !(at = strchr(at, ',')))
			return NULL;
	}
}

/* Names are full of brackets, so only the star is special. */
static char *to_pattern(const char *text)
{
	GString *pattern = g_string_new(NULL);

	for (; *text; text++)
		g_string_append_c(g_string_append(pattern, strchr("\\[?", *text) ? "\\" : ""),
				  *text);
	return g_string_free(pattern, false);
}

static void find_patterns(struct name_filter *filter)
{
	g_auto(GStrv) items =
		g_strsplit(filter->argument + filter->negated, ",", filter->is_list ? -1 : 1);

	g_ptr_array_set_size(filter->patterns, 0);
	for (char **item = items; *item; item++)
		if (strchr(*item, '*'))
			g_ptr_array_add(filter->patterns, to_pattern(skip_negation(filter, *item)));
}

void name_filter_init(struct name_filter *filter, const char *argument, bool is_list)
{
	*filter = (struct name_filter){ argument, is_list, argument[0] == '!',
					g_ptr_array_new_with_free_func(g_free) };
	find_patterns(filter);
}

void name_filter_fini(struct name_filter *filter)
{
	g_clear_pointer(&filter->patterns, g_ptr_array_unref);
}

void name_filter_note_name(struct name_filter *filter, const char *name)
{
	if (filter->negated && find_name(filter, filter->argument, name) == filter->argument) {
		filter->negated = false;
		find_patterns(filter);
	}
	if (!strchr(name, '*') || !find_name(filter, filter->argument + filter->negated, name))
		return;

	g_auto(GStrv) items = g_strsplit(name, ",", filter->is_list ? -1 : 1);

	for (char **item = items; *item; item++) {
		g_autofree char *pattern = to_pattern(*item);
		guint index;

		if (g_ptr_array_find_with_equal_func(filter->patterns, pattern, g_str_equal,
						     &index))
			g_ptr_array_remove_index(filter->patterns, index);
	}
}

bool name_filter_matches(const struct name_filter *filter, const char *name)
{
	for (guint i = 0; i < filter->patterns->len; i++)
		if (fnmatch(filter->patterns->pdata[i], name, 0) == 0)
			return true;
	return find_name(filter, filter->argument + filter->negated, name);
}
