#include "symbols/demangle.h"

#include "symbols/mangling/schemes.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* The schemes are tried in order until one accepts the symbol. */
static const struct scheme {
	const char *prefix;
	char *(*demangle)(const char *mangled, bool full);
} schemes[] = {
	/* Rust goes first, since its legacy names are valid C++ names too. */
	{ "_Z", demangle_rust },           { "_Z", demangle_cxx },
	{ "_R", demangle_rust },           { "_D", demangle_d },
	{ "caml", demangle_ocaml },        { "L", demangle_jvm_signature },
	{ "", demangle_java_declaration },
};

static char *demangle(const char *symbol, bool full)
{
	/* "@plt", a symbol version and a remark in brackets are no part of the mangling. */
	const char *remark = strstr(symbol, " (");
	size_t length = MIN(strcspn(symbol, "@"), remark ? (size_t)(remark - symbol) : SIZE_MAX);
	g_autofree char *mangled = g_strndup(symbol, length);

	for (size_t i = 0; i < G_N_ELEMENTS(schemes) && length <= MAX_MANGLED_LENGTH; i++) {
		if (!g_str_has_prefix(mangled, schemes[i].prefix))
			continue;

		g_autofree char *name = schemes[i].demangle(mangled, full);

		if (name)
			return g_strconcat(name, symbol + length, NULL);
	}
	return g_strdup(symbol);
}

char *demangle_short(const char *symbol)
{
	return demangle(symbol, false);
}

char *demangle_full(const char *symbol)
{
	return demangle(symbol, true);
}
