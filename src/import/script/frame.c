#include "import/script/frame.h"

enum {
	ADDRESS_DIGITS = 16
};

/* Empty unless the text begins with a word of hexadecimal digits. */
static struct substring address_of(struct substring text)
{
	const char *end = text.start;

	while (end < text.end && g_ascii_isxdigit(*end))
		end++;
	if (end - text.start > ADDRESS_DIGITS || (end < text.end && !g_ascii_isspace(*end)))
		end = text.start;
	return (struct substring){ text.start, end };
}

bool frame_begins(struct substring line)
{
	return substring_length(address_of(line)) > 0;
}

bool frames_share_address(struct substring line, struct substring other)
{
	size_t length = substring_length(address_of(line));

	return length == substring_length(address_of(other)) &&
	       memcmp(line.start, other.start, length) == 0;
}

static struct substring without_offset(struct substring name)
{
	const char *digits = name.end;

	while (digits > name.start && g_ascii_isxdigit(digits[-1]))
		digits--;
	if (digits < name.end &&
	    substring_has_suffix((struct substring){ name.start, digits }, "+0x"))
		name.end = digits - strlen("+0x");
	return name;
}

/* Both a name and a path can hold parentheses. Those of a function's parameters follow no space. */
static struct substring take_object(struct substring *text)
{
	size_t depth = 0;

	for (const char *at = text->end;
	     substring_has_suffix(*text, ")") && at > text->start + 1;) {
		at--;
		depth += (size_t)(*at == ')') - (size_t)(*at == '(');
		if (depth > 0)
			continue;
		if (!g_ascii_isspace(at[-1]))
			break;

		struct substring object = { at + 1, text->end - 1 };

		text->end = at;
		return object;
	}
	return (struct substring){ text->end, text->end };
}

static struct substring without_suffix(struct substring text, const char *suffix)
{
	text.end -= substring_has_suffix(text, suffix) ? strlen(suffix) : 0;
	return text;
}

static struct substring unless_equal(struct substring text, const char *word)
{
	return substring_length(text) == strlen(word) ? without_suffix(text, word) : text;
}

struct printed_frame frame_parse(struct substring line)
{
	struct substring address = address_of(line), symbol = { address.end, line.end };
	struct substring object =
		without_suffix(without_offset(take_object(&symbol)), " (deleted)");

	return (struct printed_frame){
		.in_kernel = substring_length(address) == ADDRESS_DIGITS &&
			     substring_has_prefix(address, "ffff") &&
			     !substring_has_prefix(address, "fffffffffffff"),
		.symbol = unless_equal(without_offset(substring_trim(symbol)), "[unknown]"),
		.object = unless_equal(unless_equal(object, "[unknown]"), "inlined"),
	};
}

/* Fields such as insn and uregs follow the object. */
static struct substring without_last_fields(struct substring line)
{
	for (const char *end = line.end; end > line.start; end--) {
		if (end[-1] != ')')
			continue;

		struct substring frame = { line.start, end }, object = take_object(&frame);

		if (substring_has_prefix(object, "/") || substring_has_prefix(object, "["))
			line.end = end;
		break;
	}
	return line;
}

/*
 * A tracepoint's fields or a data address can come first. The frame's address is the last that
 * fills a column of its own; where spaces were squeezed, it is the first word.
 */
bool frame_find(struct substring rest, struct substring *line)
{
	const char *word_end = rest.start;

	*line = without_last_fields(substring_trim(rest));

	bool found = frame_begins(*line) && substring_has_suffix(*line, ")");

	for (const char *at = rest.start; at < line->end; at++) {
		if (g_ascii_isspace(*at))
			continue;

		struct substring address = address_of((struct substring){ at, line->end });

		if (address.end > at && address.end - word_end > ADDRESS_DIGITS) {
			line->start = at;
			found = true;
		}
		while (at < line->end && !g_ascii_isspace(*at))
			at++;
		word_end = at;
	}
	return found;
}
