/*
 * Reads protobuf's wire format in place, field by field. Unpacking a message into structs can take
 * a hundred times its size.
 */
#pragma once

#include "format/cursor.h"

enum protobuf_type {
	PROTOBUF_VARINT = 0,
	PROTOBUF_FIXED64 = 1,
	PROTOBUF_DELIMITED = 2,
	PROTOBUF_FIXED32 = 5,
};

struct protobuf_field {
	uint64_t number;
	enum protobuf_type type;
	uint64_t value;     /* of a varint; otherwise 0 */
	struct bytes bytes; /* of a delimited field; otherwise none */
};

/* Fails the cursor where there is no whole field. */
static inline struct protobuf_field protobuf_read(struct cursor *cursor)
{
	uint64_t tag = cursor_varint(cursor);
	struct protobuf_field field = { .number = tag >> 3, .type = (enum protobuf_type)(tag & 7) };

	if (field.type == PROTOBUF_VARINT)
		field.value = cursor_varint(cursor);
	else if (field.type == PROTOBUF_DELIMITED)
		field.bytes = cursor_bytes(cursor, cursor_varint(cursor));
	else if (field.type == PROTOBUF_FIXED64 || field.type == PROTOBUF_FIXED32)
		cursor_bytes(cursor, field.type == PROTOBUF_FIXED64 ? 8 : 4);
	else
		cursor_fail(cursor);
	return field;
}

/* False at the message's end, and where it is malformed. */
static inline bool protobuf_next(struct cursor *message, struct protobuf_field *field)
{
	if (!message->left)
		return false;
	*field = protobuf_read(message);
	return !message->failed;
}

/* The numbers of a repeated field, which may be packed or not, and in several parts. */
struct protobuf_numbers {
	struct cursor message, packed;
	uint64_t field;
};

static inline struct protobuf_numbers protobuf_numbers_of(struct bytes message, uint64_t field)
{
	return (struct protobuf_numbers){ .message = cursor_over(message, false), .field = field };
}

/* False at their end. A cursor has then failed if they are malformed. */
static inline bool protobuf_next_number(struct protobuf_numbers *numbers, uint64_t *number)
{
	for (struct protobuf_field field; !numbers->packed.left;) {
		if (!protobuf_next(&numbers->message, &field))
			return false;
		if (field.number != numbers->field)
			continue;
		if (field.type == PROTOBUF_VARINT) {
			*number = field.value;
			return true;
		}
		numbers->packed = cursor_over(field.bytes, false);
	}
	*number = cursor_varint(&numbers->packed);
	return !numbers->packed.failed;
}
