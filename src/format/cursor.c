#include "format/cursor.h"

#include "base/text.h"

static uint64_t in_file_order(struct packer packer, uint64_t value, size_t size)
{
	if (order_is_big_endian(packer.swapped))
		return GUINT64_TO_BE(value << (64 - 8 * size));
	return GUINT64_TO_LE(value);
}

void packer_number(struct packer packer, uint64_t value, size_t size)
{
	uint64_t image = in_file_order(packer, value, size);

	text_append(packer.out, &image, size);
}

void packer_patch(struct packer packer, size_t offset, uint64_t value, size_t size)
{
	uint64_t image = in_file_order(packer, value, size);

	memcpy(packer.out->str + offset, &image, size);
}

void packer_bytes(struct packer packer, struct bytes bytes)
{
	g_string_append_len(packer.out, (const char *)bytes.data, (gssize)bytes.size);
}

void packer_words(struct packer packer, struct words words)
{
	if (words.swapped == packer.swapped) {
		packer_bytes(packer, (struct bytes){ words.bytes, words.count * sizeof(uint64_t) });
		return;
	}
	for (size_t i = 0; i < words.count; i++)
		packer_number(packer, words_get(words, i), sizeof(uint64_t));
}

void packer_string(struct packer packer, const char *text)
{
	g_string_append_len(packer.out, text, (gssize)strlen(text) + 1);
}

void packer_zeros(struct packer packer, size_t count)
{
	size_t start = packer.out->len;

	memset(g_string_set_size(packer.out, start + count)->str + start, 0, count);
}

void packer_align(struct packer packer, size_t start, size_t unit)
{
	packer_zeros(packer, (unit - (packer.out->len - start) % unit) % unit);
}
