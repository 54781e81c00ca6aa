/* The files that a recording's names may come from, whether or not they have been opened yet. */
#pragma once

#include "symbols/symbolizer.h"

/* ELF files are not looked for, since no output replaces one. */
bool named_files_include(const struct recording *recording, const struct symbol_options *options,
			 const char *path);
