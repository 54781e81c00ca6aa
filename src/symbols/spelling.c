#include "symbols/spelling.h"

#include "base/qualified_name.h"

#include <glib.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const struct symbol_ending {
	const char *word;
	bool needs_number;
	bool tells_statics_apart; /* so it is no part of the name, but marks no clone either */
} endings[] = {
	{ "isra", true, false },     { "constprop", true, false },   { "part", true, false },
	{ "llvm", true, false },     { "clone", true, false },       { "specialized", true, false },
	{ "cold", false, false },    { "localalias", false, false }, { "warm", false, false },
	{ "argprom", false, false }, { "argelim", false, false },    { "lto_priv", true, true },
	{ "__uniq", true, true },
};

static size_t last_dot(const char *symbol, size_t length)
{
	const char *dot = memrchr(symbol, '.', length);

	return dot ? (size_t)(dot - symbol) : 0;
}

/* Where the last ending of the first `length` bytes starts; 0 if they have none. */
static size_t find_ending(const char *symbol, size_t length, bool of_statics)
{
	size_t dot = last_dot(symbol, length);
	bool numbered = dot && g_ascii_isdigit(symbol[dot + 1]);

	if (numbered) {
		length = dot;
		dot = last_dot(symbol, length);
	}
	for (size_t i = 0; dot && i < G_N_ELEMENTS(endings); i++)
		if (strlen(endings[i].word) == length - dot - 1 &&
		    memcmp(endings[i].word, symbol + dot + 1, length - dot - 1) == 0 &&
		    (numbered || !endings[i].needs_number) &&
		    (of_statics || !endings[i].tells_statics_apart))
			return dot;
	return 0;
}

static size_t length_without_endings(const char *symbol, bool of_statics)
{
	size_t length = strlen(symbol);

	for (size_t start; (start = find_ending(symbol, length, of_statics));)
		length = start;
	return length;
}

size_t symbol_stem_length(const char *symbol)
{
	return length_without_endings(symbol, false);
}

/* The older scheme is that of C++, with a hash as the last part. */
bool symbol_is_rust(const char *symbol)
{
	if (g_str_has_prefix(symbol, "_R"))
		return g_ascii_isupper(symbol[2]);
	if (!g_str_has_prefix(symbol, "_ZN"))
		return false;
	for (const char *at = symbol; (at = strstr(at, "17h")); at++)
		if (strspn(at + 3, "0123456789abcdef") == 16 && at[3 + 16] == 'E')
			return true;
	return false;
}

bool symbol_is_unique(const char *symbol)
{
	if (symbol_is_rust(symbol))
		return true;
	if (!g_str_has_prefix(symbol, "_Z") || strstr(symbol, "_GLOBAL__N_") ||
	    strstr(symbol, "$_"))
		return false;

	/* L before a name marks it as static. */
	for (const char *at = symbol; (at = strchr(at, 'L')); at++)
		if (g_ascii_isdigit(at[1]))
			return false;
	return true;
}

/* If another tool's lambda starts here, appends ours and says where that one ends; else NULL. */
static const char *respell_lambda(const char *name, const char *at, GString *out)
{
	const char *parameters = NULL;
	char *end;
	unsigned long number = 0;

	if (g_str_has_prefix(at, "$_") && g_ascii_isdigit(at[2]) && (at == name || at[-1] != '.')) {
		g_string_append_printf(out, "{lambda#%lu}", strtoul(at + 2, &end, 10) + 1);
		return end;
	}
	if (g_str_has_prefix(at, "(lambda at ") && strchr(at, ')')) {
		g_string_append(out, "{lambda}");
		return strchr(at, ')') + 1;
	}
	if (g_str_has_prefix(at, "<lambda(")) {
		parameters = at + strlen("<lambda");
	} else if (g_str_has_prefix(at, "'lambda")) {
		end = (char *)at + strlen("'lambda");
		number = g_ascii_isdigit(*end) ? strtoul(end, &end, 10) + 2 : 1;
		parameters = g_str_has_prefix(end, "'(") ? end + 1 : NULL;
	}

	const char *close = parameters ? name_find_outer(parameters + 1, ")") : "";

	if (*close != ')' || (!number && close[1] != '>'))
		return NULL;
	g_string_append_len(g_string_append(out, "{lambda"), parameters, close + 1 - parameters);
	if (number)
		g_string_append_printf(out, "#%lu", number);
	g_string_append_c(out, '}');
	return close + (number ? 1 : 2);
}

static char *respell_lambdas(const char *name)
{
	GString *out = g_string_new(NULL);

	for (const char *at = name, *end; *at; at = end) {
		end = respell_lambda(name, at, out);
		if (!end) {
			end = at + name_token_length(at);
			g_string_append_len(out, at, end - at);
		}
	}
	return g_string_free(out, false);
}

char *spell_plainly(char *name, bool dotted)
{
	static const char *const internal[] = { "__GI___libc_", "__GI_" };

	if (!dotted || (*name && g_ascii_isdigit(name[strlen(name) - 1])))
		name[length_without_endings(name, true)] = '\0';
	for (size_t i = 0; name[0] == '_' && i < G_N_ELEMENTS(internal); i++) {
		size_t length = strlen(internal[i]);

		if (g_str_has_prefix(name, internal[i]) && name[length])
			return memmove(name, name + length, strlen(name + length) + 1);
	}
	if (!strstr(name, "lambda") && !strstr(name, "$_"))
		return name;

	g_autofree char *old = name;

	return respell_lambdas(old);
}
