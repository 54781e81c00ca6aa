/* Reading flags that are written for perf record. */
#pragma once

#include <glib.h>
#include <string.h>

/*
 * The value in "-e X", "-eX", "--event X" or "--event=X", if `*word` begins one; else NULL. It then
 * leaves `*word` at the last word that it read.
 */
static inline const char *perf_flag_value(char ***word, const char *letter, const char *name)
{
	const char *flag = **word;

	if (strcmp(flag, letter) == 0 || strcmp(flag, name) == 0)
		return (*word)[1] ? *++*word : NULL;
	if (g_str_has_prefix(flag, name))
		return flag[strlen(name)] == '=' ? flag + strlen(name) + 1 : NULL;
	return g_str_has_prefix(flag, letter) ? flag + strlen(letter) : NULL;
}
