/*
 * A limit on the text does not limit libiberty's C++ demangler. It parses some conversion operators
 * twice at each level, searches the patterns of packs and prints empty packs without any output,
 * and takes stack by the product of two counts. These estimate that work before it starts.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct demangle_component;

bool cxx_is_cheap_to_parse(const char *mangled);

/* True for most names. The others need the next function. */
bool cxx_is_plain(const char *mangled);

/* `array` holds the components of `tree`, which was parsed from `mangled`. */
bool cxx_is_safe_to_print(const char *mangled, const struct demangle_component *tree,
			  const struct demangle_component *array);
