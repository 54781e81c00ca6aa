/*
 * Names in recordings and binaries are arbitrary bytes. They are kept as they are and made
 * printable where they leave the program: valid UTF-8 with no control or bidirectional formatting
 * characters, each of which becomes U+FFFD.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* g_string_append_len without the call, for hot paths. */
static inline void text_append(GString *out, const void *bytes, size_t size)
{
	if (G_LIKELY(size < out->allocated_len - out->len)) {
		memcpy(out->str + out->len, bytes, size);
		out->len += size;
		out->str[out->len] = '\0';
	} else {
		g_string_append_len(out, bytes, (gssize)size);
	}
}

void text_append_printable(GString *out, const char *bytes, size_t length);

/* The caller frees the result. */
char *text_printable(const char *bytes);

/* Faster than printf. The base is 10 or 16. */
void text_append_number(GString *out, uint64_t value, unsigned base);

/* Two lower-case digits for each byte. */
void text_append_hex_bytes(GString *out, const uint8_t *bytes, size_t size);

/* The list ends with NULL. */
bool starts_with_any(const char *text, const char *const *prefixes);

/* Terminal cells that printable text takes. */
size_t text_width(const char *printable);

struct short_text {
	char text[40];
};

struct short_text text_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
struct short_text text_count(uint64_t count); /* 1,234,567 */
struct short_text text_duration(uint64_t ns); /* 12.3 ms */
struct short_text text_bytes(uint64_t bytes); /* 1.50 MiB */
