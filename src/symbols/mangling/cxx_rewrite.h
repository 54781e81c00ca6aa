/*
 * Rewrites a mangled C++ name in the part of the Itanium ABI that every libiberty reads. Newer
 * compilers add constraints and the declarations of template parameters, which are no part of a
 * function's name. Taking them out would shift the numbers of substitutions, so each substitution
 * is replaced with what it stands for.
 */
#pragma once

#include <stdbool.h>

/* NULL if the name is malformed or too large. Without `full`, it may lack the parameters. */
char *cxx_rewrite(const char *mangled, bool full);
