#include "import/pprof/drop_frames.h"

#include "base/qualified_name.h"
#include "symbols/demangle.h"

#include <string.h>

/* The expressions are written for an engine that never backtracks, so ours must be bounded. */
static struct pattern *compile(struct drop_frames *frames, const char *text)
{
	g_autofree char *whole = g_strdup_printf("(*LIMIT_MATCH=50000)^(?:%s)$", text);
	GRegex *regex = *text ? g_regex_new(whole, G_REGEX_RAW, 0, NULL) : NULL;

	frames->is_invalid |= *text && !regex;
	return regex ? pattern_new(regex) : NULL;
}

void drop_frames_init(struct drop_frames *frames, const char *drop, const char *keep)
{
	*frames = (struct drop_frames){ 0 };
	frames->drop = compile(frames, drop);
	frames->keep = frames->drop ? compile(frames, keep) : NULL;
}

void drop_frames_fini(struct drop_frames *frames)
{
	g_clear_pointer(&frames->drop, pattern_free);
	g_clear_pointer(&frames->keep, pattern_free);
}

/* The parenthesis of (anonymous namespace) or of Go's (*T) follows no name. */
static void cut_parameters(char *name)
{
	for (const char *at = name; *(at = name_find_outer(at, "(")) == '(';) {
		if (at > name && !strchr(":. ", at[-1])) {
			name[at - name] = '\0';
			return;
		}
		at = name_find_outer(at + 1, ")");
		at += *at != '\0';
	}
}

bool drop_frames_drops(struct drop_frames *frames, const char *name)
{
	if (!frames->drop || !drop_frames_worked(frames) || !name || !*name)
		return false;

	g_autofree char *plain = demangle_short(name);

	cut_parameters(plain);
	return pattern_matches(frames->drop, plain) &&
	       !(frames->keep && pattern_matches(frames->keep, plain));
}

bool drop_frames_worked(const struct drop_frames *frames)
{
	return !frames->is_invalid && !(frames->drop && frames->drop->gave_up) &&
	       !(frames->keep && frames->keep->gave_up);
}
