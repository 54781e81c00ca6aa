#include "format/cursor.h"

static uint64_t in_file_order(struct pen pen, uint64_t value, size_t size)
{
	if (order_is_big_endian(pen.swapped))
		return GUINT64_TO_BE(value << (64 - 8 * size));
	return GUINT64_TO_LE(value);
}

void pen_number(struct pen pen, uint64_t value, size_t size)
{
	uint64_t image = in_file_order(pen, value, size);

	g_string_append_len(pen.out, (const char *)&image, (gssize)size);
}

void pen_patch(struct pen pen, size_t offset, uint64_t value, size_t size)
{
	uint64_t image = in_file_order(pen, value, size);

	memcpy(pen.out->str + offset, &image, size);
}

void pen_bytes(struct pen pen, struct bytes bytes)
{
	g_string_append_len(pen.out, (const char *)bytes.data, (gssize)bytes.size);
}

void pen_words(struct pen pen, struct words words)
{
	if (words.swapped == pen.swapped) {
		pen_bytes(pen, (struct bytes){ words.bytes, words.count * sizeof(uint64_t) });
		return;
	}
	for (size_t i = 0; i < words.count; i++)
		pen_number(pen, words_get(words, i), sizeof(uint64_t));
}

void pen_string(struct pen pen, const char *text)
{
	g_string_append_len(pen.out, text, (gssize)strlen(text) + 1);
}

void pen_zeros(struct pen pen, size_t count)
{
	size_t start = pen.out->len;

	memset(g_string_set_size(pen.out, start + count)->str + start, 0, count);
}

void pen_align(struct pen pen, size_t start, size_t unit)
{
	pen_zeros(pen, (unit - (pen.out->len - start) % unit) % unit);
}
