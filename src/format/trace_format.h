/*
 * One tracepoint's format file, as libtraceevent parses it. That library trusts both the format and
 * the data, so values are read here, and a print format is only run if it is of a harmless kind.
 */
#pragma once

#include "format/description.h"

struct trace_field {
	char *name;
	enum field_kind kind;
	uint32_t offset, size;
	uint32_t element_size;  /* of a FIELD_LIST */
	bool dynamic, relative; /* the field only says where its data is */
	bool is_signed;
};

struct trace_format {
	char *name;         /* with its system */
	GArray *fields;     /* struct trace_field, without the common ones */
	const char **names; /* theirs, NULL-terminated */

	char *text;
	bool big_endian;
	int long_size;
	struct tep_handle *printer;
	struct tep_event *printed; /* NULL unless the print format can be used */
};

/* NULL if it is malformed. */
struct trace_format *trace_format_new(const char *system, struct bytes text, bool big_endian,
				      int long_size);
void trace_format_free(struct trace_format *format);

/* Where a field's value lies in RAW data; failed if it does not. */
struct cursor trace_field_locate(const struct trace_field *field, struct cursor raw);

/* False if the print format is unusable, or the data does not hold every field. */
MUST_CHECK bool trace_format_print(struct trace_format *format, struct cursor raw, GString *out);
