#include "symbols/generated_name.h"

#include "symbols/mangling/schemes.h"
#include "symbols/symbolizer.h"

#include <stdlib.h>

/* "JS:*", and "JS:o+" or "JS:*'" for code that was entered in a loop or is specialised. */
#define V8_TIER "(?:JS|LazyCompile|(?:Interpreted)?Function|Script|Eval):(?:o?[~^+*]'?)?"
/* The groups of each are the path, the file and the line. */
#define V8_FULL_PLACE " (?:file://)?((?|(node:.*?)|/(?:.*/)?(.*?))):(\\d+)(?::\\d+)?"
#define V8_OTHER_PLACE " ((.+?)):(\\d+)(?::\\d+)?"

/* The first pattern that matches the whole symbol counts. The other members refer to its groups. */
static const struct form {
	const char *pattern, *name, *full_name, *file, *path, *line;
} forms[] = {
	/* JS:*made :3:4, from eval */
	{ V8_TIER " :\\d+(?::\\d+)?", "(anonymous)", "(anonymous)", "[eval]", "[eval]", "" },
	{ V8_TIER "(.+) :\\d+(?::\\d+)?", "\\1", "\\1", "[eval]", "[eval]", "" },
	/* JS:*total /srv/cart.js:12:3 */
	{ V8_TIER "(" V8_FULL_PLACE ")", "(anonymous:\\4)", "(anonymous)\\1", "\\3", "\\2", "\\4" },
	{ V8_TIER "((.+)" V8_FULL_PLACE ")", "\\2", "\\1", "\\4", "\\3", "\\5" },
	/* JS:*total my cart.js:12:3, of a script that a program has named */
	{ V8_TIER "(" V8_OTHER_PLACE ")", "(anonymous:\\4)", "(anonymous)\\1", "\\3", "\\2",
	  "\\4" },
	{ V8_TIER "(((?:[gs]et )?\\S+)" V8_OTHER_PLACE ")", "\\2", "\\1", "\\4", "\\3", "\\5" },
	{ "JS:(.+)-\\d+-(?:liftoff|turbofan)", "\\1", "\\1", "[wasm]", "[wasm]", "" },
	/* long shop.Mill.grind(int[]) */
	{ "[^ (]+ (((?:[^ (./]+\\.)*([^ (./]+))\\.[^ (./]+)\\([^()]*\\)", "\\1", "\\0", "\\3.class",
	  "\\2", "" },
	/* long shop.Mill$$Lambda$1/0x00007f4c.applyAsLong(long) */
	{ "[^ (]+ ((?:[^ (./]+\\.)*([^ (./$]+))(\\$[^ (./]*)/0x[0-9a-f]+(\\.[^ (./]+)\\([^()]*\\)",
	  "\\1\\3\\4", "\\0", "\\2.class", "\\1", "" },
	/* instance void [Shop] Shop.Cart`1[System.Int32]::Add(!0)[OptimizedTier1] */
	{ ".+? \\[([^][ ]+)\\] ([^[(]+?)(?:\\[.*?\\])?::([^(]+)(\\(.*\\))(?:\\[[\\w-]+\\])?",
	  "\\2.\\3", "\\2.\\3\\4", "\\1.dll", "\\1.dll", "" },
	/* $mill:grind/2 */
	{ "\\$?('?([\\w.@]+)'?:[^:].*/\\d+)(?:-CodeInfoPrologue)?", "\\1", "\\1", "\\2.beam",
	  "\\2.beam", "" },
};

static const GRegex *regex_of(size_t form)
{
	static GRegex *regexes[G_N_ELEMENTS(forms)];

	if (g_once_init_enter(&regexes[form])) {
		g_autofree char *whole = g_strconcat("^", forms[form].pattern, "$", NULL);

		g_once_init_leave(&regexes[form], g_regex_new(whole, G_REGEX_RAW, 0, NULL));
	}
	return regexes[form];
}

static char *expand(const GMatchInfo *match, const char *text, const char *suffix)
{
	g_autofree char *expanded = g_match_info_expand_references(match, text, NULL);

	return g_strconcat(expanded, suffix, NULL);
}

bool generated_name_parse(const char *symbol, struct generated_name *parsed)
{
	const char *suffix = g_str_has_suffix(symbol, UNCERTAIN_SUFFIX) ? UNCERTAIN_SUFFIX : "";
	size_t length = strlen(symbol) - strlen(suffix);

	for (size_t i = 0; i < G_N_ELEMENTS(forms) && length <= MAX_MANGLED_LENGTH; i++) {
		g_autoptr(GMatchInfo) match = NULL;

		if (!g_regex_match_full(regex_of(i), symbol, (gssize)length, 0, 0, &match, NULL))
			continue;

		g_autofree char *line = expand(match, forms[i].line, "");

		*parsed = (struct generated_name){ expand(match, forms[i].name, suffix),
						   expand(match, forms[i].full_name, suffix),
						   expand(match, forms[i].file, ""),
						   expand(match, forms[i].path, ""),
						   (uint32_t)strtoul(line, NULL, 10) };
		return true;
	}
	return false;
}

void generated_name_fini(struct generated_name *parsed)
{
	g_free(parsed->name);
	g_free(parsed->full_name);
	g_free(parsed->file);
	g_free(parsed->path);
}
