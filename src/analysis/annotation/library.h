/* A shared library that is loaded when first needed and then stays, unless it is linked in. */
#pragma once

#include "base/error.h"

#ifdef PERFDIVE_STATIC

#define library_open(name, error) ((void)(error), (void *)(name))
#define LIBRARY_FUNCTION(library, function) ((void)(library), (function))

#else

#include <dlfcn.h>

static inline void *library_open(const char *name, GError **error)
{
	void *library = dlopen(name, RTLD_LAZY);

	if (!library)
		error_set(error, ERROR_IO, "%s", dlerror());
	return library;
}

#define LIBRARY_FUNCTION(library, function) ((__typeof__(function) *)dlsym(library, #function))

#endif
