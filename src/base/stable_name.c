#include "base/stable_name.h"

#include <glib.h>
#include <string.h>

#define PYTHON_PREFIX "py::"
#define SEPARATORS "/\\"

/* The start of the ":12" or ":12:3" that ends at `end`; `end` if there is none. */
static size_t find_line(const char *name, size_t end)
{
	for (size_t at = end; at > 0 && g_ascii_isdigit(name[at - 1]); at = end) {
		while (at > 0 && g_ascii_isdigit(name[at - 1]))
			at--;
		if (at < 2 || name[at - 1] != ':' || name[at - 2] == ':')
			break;
		end = at - 1;
	}
	return end;
}

/* A path runs from after the last `mark` to the line. */
static bool find_path_after(const char *name, const char *mark, struct name_place *place)
{
	const char *found = g_strrstr_len(name, (gssize)place->line_start, mark);

	if (!found)
		return false;
	place->start = (size_t)(found - name);
	place->path_start = place->start + strlen(mark);
	place->path_end = place->line_start;
	return true;
}

static bool find_path_before_function(const char *name, struct name_place *place)
{
	const char *colon = memrchr(name, ':', place->line_start);

	place->path_end = colon ? (size_t)(colon - name) : 0;
	place->end = place->path_end + 1;
	return place->path_end > strlen(".py") &&
	       (colon[-1] == '>' || !strncmp(colon - 3, ".py", 3));
}

static bool path_has(const char *name, const struct name_place *place, const char *any)
{
	return strcspn(name + place->path_start, any) < place->path_end - place->path_start;
}

bool name_find_place(const char *name, struct name_place *place)
{
	size_t length = strlen(name);
	bool in_parentheses = length && name[length - 1] == ')';

	*place = (struct name_place){ .end = length, .line_end = length - in_parentheses };
	place->line_start = find_line(name, place->line_end);
	if (g_str_has_prefix(name, PYTHON_PREFIX)) {
		place->start = strlen(PYTHON_PREFIX) + strcspn(name + strlen(PYTHON_PREFIX), ":");
		place->path_start = place->start + 1;
		place->path_end = place->line_start = place->line_end = length;
		return place->path_start < length && name[place->path_start] != ':';
	}

	bool has_line = place->line_start < place->line_end;

	if (in_parentheses)
		return find_path_after(name, " (", place) &&
		       (has_line ||
			(path_has(name, place, SEPARATORS) && path_has(name, place, ".")));
	if (!has_line)
		return false;
	if (find_path_before_function(name, place))
		return true;
	place->end = length;
	return (find_path_after(name, " - ", place) || find_path_after(name, " ", place)) &&
	       path_has(name, place, "./:");
}

bool name_is_anonymous(const char *name, const struct name_place *place)
{
	return place->start > 0 && strchr(":~*^+", name[place->start - 1]);
}

size_t name_find_path_parts(const char *name, const struct name_place *place, unsigned parts)
{
	for (size_t at = place->path_end; parts != WHOLE_PATH && at > place->path_start; at--)
		if (strchr(SEPARATORS, name[at - 1]) && --parts == 0)
			return at;
	return place->path_start;
}

static char *without_place(const char *name, const struct name_place *place, unsigned path_parts)
{
	GString *stable = g_string_new(name);

	if (!name_is_anonymous(name, place))
		g_string_erase(stable, (gssize)place->line_start,
			       (gssize)(place->line_end - place->line_start));
	g_string_erase(stable, (gssize)place->path_start,
		       (gssize)(name_find_path_parts(name, place, path_parts) - place->path_start));
	return g_string_free(stable, false);
}

/* Each alternative matches what is to be erased, after the \K. */
static const GRegex *run_details(void)
{
	static const char text[] =
		/* The JVM's generated classes */
		"\\$\\$Lambda\\K(?:\\$\\d+)?(?:[/.+](?:0x[[:xdigit:]]+|\\d+))*"
		"|LambdaForm\\$[A-Z]+\\K[/.+](?:0x[[:xdigit:]]+|\\d+)"
		"|(?:\\$Proxy|Generated(?:Method|Constructor)Accessor)\\K\\d+"
		/* Processes and threads as frames: Austin's, py-spy's and async-profiler's */
		"|^P\\K\\d{3,}$|^T\\K(?:\\d+:[[:xdigit:]]+|\\d[[:xdigit:]]{2,})$"
		"|^process\\K \\d+(?=:)|^thread\\K \\((?:0x[[:xdigit:]]+|\\d+)\\)"
		"|\\K tid=\\d+(?=\\]$)";
	static GRegex *regex;

	if (g_once_init_enter(&regex))
		g_once_init_leave(&regex, g_regex_new(text, G_REGEX_RAW, 0, NULL));
	return regex;
}

/* Spares nearly all native functions the expression. */
static bool may_have_run_details(const char *name)
{
	return strchr(name, '$') || ((*name == 'P' || *name == 'T') && g_ascii_isdigit(name[1])) ||
	       g_str_has_prefix(name, "process ") || g_str_has_prefix(name, "thread (") ||
	       (*name == '[' && strstr(name, " tid=")) || strstr(name, "Accessor");
}

char *name_stable(const char *name, unsigned path_parts)
{
	struct name_place place;

	if (name_find_place(name, &place))
		return without_place(name, &place, path_parts);
	return may_have_run_details(name)
		       ? g_regex_replace_literal(run_details(), name, -1, 0, "", 0, NULL)
		       : NULL;
}

bool name_has_stable(const char *name, const char *stable)
{
	g_autofree char *shorter = NULL;

	for (unsigned parts = 1; parts <= MOST_PATH_PARTS + 1; parts++) {
		g_free(shorter);
		shorter = name_stable(name, parts <= MOST_PATH_PARTS ? parts : WHOLE_PATH);
		if (!shorter || strcmp(shorter, stable) == 0)
			return shorter;
	}
	return false;
}
