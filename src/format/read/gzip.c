#include "format/gzip.h"

#include "format/spool.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
	PIECE_SIZE = 1 << 20,
	GZIP_WINDOW_BITS = 16 + MAX_WBITS,
};

bool gzip_recognise(struct bytes start)
{
	return start.size >= 3 && memcmp(start.data, "\x1f\x8b\x08", 3) == 0;
}

/* The format cannot grow more than a thousandfold, so it needs no limit of ours. */
static bool inflate_all(z_stream *stream, struct bytes rest, struct spool *spool, bool *is_cut,
			struct progress *progress, GError **error)
{
	for (;;) {
		if (progress_cancelled(progress))
			return error_set(error, ERROR_CANCELLED, "cancelled");
		if (!spool_reserve(spool, PIECE_SIZE, error))
			return false;
		stream->next_in = rest.data;
		stream->avail_in = (uInt)MIN(rest.size, PIECE_SIZE);
		stream->next_out = spool->data + spool->size;
		stream->avail_out = PIECE_SIZE;

		int status = inflate(stream, Z_NO_FLUSH);
		size_t taken = (size_t)(stream->next_in - rest.data);

		progress_add(progress, taken);
		rest = (struct bytes){ stream->next_in, rest.size - taken };
		spool->size += PIECE_SIZE - stream->avail_out;
		*is_cut = status == Z_BUF_ERROR && spool->size;
		if (*is_cut || (status == Z_STREAM_END && !gzip_recognise(rest)))
			return true;
		if (status == Z_STREAM_END)
			inflateReset(stream);
		else if (status != Z_OK)
			return error_set(error, ERROR_IO, "its gzip data is %s",
					 status == Z_BUF_ERROR ? "cut short" : "damaged");
	}
}

GBytes *gzip_inflate(struct bytes packed, bool *is_cut, struct progress *progress, GError **error)
{
	SCOPED(spool) spool = { 0 };
	z_stream stream = { 0 };

	if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
		g_error("out of memory");
	progress_begin(progress, "decompressing", packed.size);

	bool inflated = inflate_all(&stream, packed, &spool, is_cut, progress, error);

	inflateEnd(&stream);
	return inflated ? spool_detach(&spool, spool.size, error) : NULL;
}
