#include "live/python/lines.h"

enum {
	NO_LINE = -128,

	ENTRY_START = 0x80,
	FIRST_ONE_LINE_FORM = 10, /* this and the next two add 0, 1 and 2 to the line */
	FORM_WITHOUT_COLUMNS = 13,
	LONG_FORM = 14,

	DIGIT_BITS = 6,
	MORE_DIGITS = 1 << DIGIT_BITS,
	MOST_DIGITS = 6,
};

/* Pairs of a length in bytes and a step of the line. */
static int64_t distance_by_pairs(struct bytes table, uint64_t index)
{
	int64_t distance = 0;

	for (uint64_t at = 0, end = 0; at + 1 < table.size && end <= 2 * index; at += 2) {
		int step = table.data[at + 1] - (table.data[at + 1] > INT8_MAX ? UINT8_MAX + 1 : 0);

		end += table.data[at];
		distance += step == NO_LINE ? 0 : step;
	}
	return distance;
}

/* The lowest digits come first, and the lowest bit is the sign. */
static int64_t signed_number_at(struct bytes bytes)
{
	int64_t number = 0;

	for (size_t i = 0; i < MIN(bytes.size, MOST_DIGITS); i++) {
		number |= (int64_t)(bytes.data[i] % MORE_DIGITS) << DIGIT_BITS * i;
		if (!(bytes.data[i] & MORE_DIGITS))
			break;
	}
	return number & 1 ? -(number >> 1) : number >> 1;
}

/* Only an entry's first byte has the top bit. Below that it has the form, and the length less one.
 */
static int64_t distance_by_locations(struct bytes table, uint64_t index)
{
	int64_t distance = 0;

	for (uint64_t at = 0, end = 0; at < table.size && end <= index; at++) {
		unsigned first = table.data[at], form = first >> 3 & 0xf;

		if (!(first & ENTRY_START))
			continue;
		end += (first & 7) + 1;
		if (form == FORM_WITHOUT_COLUMNS || form == LONG_FORM)
			distance += signed_number_at(
				(struct bytes){ table.data + at + 1, table.size - at - 1 });
		else if (form >= FIRST_ONE_LINE_FORM && form < FORM_WITHOUT_COLUMNS)
			distance += form - FIRST_ONE_LINE_FORM;
	}
	return distance;
}

int64_t python_line_distance(unsigned minor, struct bytes table, uint64_t index)
{
	return minor == 10 ? distance_by_pairs(table, index) : distance_by_locations(table, index);
}
