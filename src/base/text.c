#include "base/text.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

static const char hex_digits[] = "0123456789abcdef";

static bool is_plain_ascii(const char *bytes, size_t length)
{
	bool plain = true;

	for (size_t i = 0; i < length; i++)
		plain &= bytes[i] >= ' ' && bytes[i] <= '~';
	return plain;
}

static bool is_printable(gunichar c)
{
	GUnicodeType type = g_unichar_type(c);

	return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
	       type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR &&
	       (c & 0xfffe) != 0xfffe; /* noncharacters, which XML forbids */
}

void text_append_printable(GString *out, const char *bytes, size_t length)
{
	if (is_plain_ascii(bytes, length)) {
		text_append(out, bytes, length);
		return;
	}

	g_autofree char *valid = g_utf8_make_valid(bytes, (gssize)length);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		g_string_append_unichar(out, is_printable(c) ? c : 0xfffd);
	}
}

char *text_printable(const char *bytes)
{
	GString *out = g_string_new(NULL);

	text_append_printable(out, bytes, strlen(bytes));
	return g_string_free(out, false);
}

void text_append_number(GString *out, uint64_t value, unsigned base)
{
	char digits[20];
	size_t start = sizeof digits;

	do {
		uint64_t rest = base == 16 ? value / 16 : value / 10;

		digits[--start] = hex_digits[value - rest * base];
		value = rest;
	} while (value);
	text_append(out, digits + start, sizeof digits - start);
}

void text_append_hex_bytes(GString *out, const uint8_t *bytes, size_t size)
{
	size_t start = out->len;
	char *digits = g_string_set_size(out, start + 2 * size)->str + start;

	for (size_t i = 0; i < size; i++) {
		digits[2 * i] = hex_digits[bytes[i] >> 4];
		digits[2 * i + 1] = hex_digits[bytes[i] & 15];
	}
}

size_t text_width(const char *printable)
{
	size_t width = 0;

	while ((unsigned char)printable[width] - 1U < 0x7f) /* most text is all ASCII */
		width++;
	for (const char *at = printable + width; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		width += c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
	}
	return width;
}

struct short_text text_printf(const char *format, ...)
{
	struct short_text result;
	va_list arguments;

	va_start(arguments, format);
	g_vsnprintf(result.text, sizeof result.text, format, arguments);
	va_end(arguments);
	return result;
}

struct short_text text_count(uint64_t count)
{
	struct short_text result = { "" };
	char digits[24];
	int length = g_snprintf(digits, sizeof digits, "%" PRIu64, count);
	char *out = result.text;

	for (int i = 0; i < length; i++) {
		if (i > 0 && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return result;
}

/* To three digits, in the first of the units that leaves less than 1,000. */
static struct short_text text_scaled(uint64_t amount, double step, const char *const *units)
{
	double value = (double)amount;
	size_t unit = 0;

	for (; value >= 999.5 && units[unit + 1]; unit++)
		value /= step;

	int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;

	return text_printf("%.*f %s", decimals, value, units[unit]);
}

struct short_text text_duration(uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s", NULL };

	return text_scaled(ns, 1000, units);
}

struct short_text text_bytes(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL };

	return text_scaled(bytes, 1024, units);
}

bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !g_str_has_prefix(text, *prefixes))
		prefixes++;
	return *prefixes;
}
