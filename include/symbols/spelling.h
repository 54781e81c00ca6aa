/*
 * One spelling for a function, whichever compiler, table or clone its symbol comes from. A clone is
 * a copy or a piece that the optimiser made, such as scale.isra.0 or scale.cold.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A function's declaration is a line number, or where it has none, a number from this one up. */
#define DECLARATION_WITHOUT_LINE ((uint32_t)1 << 31)

/* The length of a symbol without the endings that mark clones. */
size_t symbol_stem_length(const char *symbol);

bool symbol_is_rust(const char *symbol);

/* Whether other source files cannot have a different function with this symbol. */
bool symbol_is_unique(const char *symbol);

/*
 * Takes ownership of a demangled name, and returns it without the endings of clones and the C
 * library's internal prefixes, and with lambdas as {lambda(int)#1}. In a `dotted` name, as Go and
 * Java have them, only an ending with a number marks a clone.
 */
char *spell_plainly(char *name, bool dotted);
