/*
 * The compressed forms that binaries come in: whole modules, MiniDebugInfo and debug sections. Data
 * that would grow beyond 64 MiB plus a hundred times its size is refused.
 */
#pragma once

#include "base/error.h"
#include "format/cursor.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZLIB,
	COMPRESSION_GZIP,
	COMPRESSION_XZ,
	COMPRESSION_ZSTD,
};

/* By the magic number of a whole file. */
enum compression compression_of(struct bytes file);

/* `size` is that of the result, or 0 where it is not known. */
MUST_CHECK GBytes *decompress(enum compression compression, struct bytes input, uint64_t size,
			      GError **error);
