#include "symbols/mangling/rewrite/rewriter.h"

static const struct production compound_types[] = {
	{ "P  R  O  C  G  Dp", "t" }, { "M ", "tt" }, { "Dt DT", "e." }, { "A  Dv", "dt" },
	{ "Ts Tu Te", "n" },          { 0 },
};

static bool sees_function_type(const struct name_reader *reader)
{
	return reader->at[0] == 'F' ||
	       (reader->at[0] == 'D' && reader->at[1] && strchr("oOwx", reader->at[1]));
}

static void function_type(struct rewriter *rewriter)
{
	static const struct production exceptions[] = {
		{ "Do", "" }, { "DO", "e." }, { "Dw", "T" }, { 0 }
	};

	rewriter_produce(rewriter, exceptions);
	rewriter_copy(rewriter, "Dx");
	rewriter_expect(rewriter, "F");
	rewriter_copy(rewriter, "Y");
	while (!rewriter->reader.failed && !rewriter_copy(rewriter, "E") &&
	       !rewriter_copy(rewriter, "RE") && !rewriter_copy(rewriter, "OE"))
		rewrite_type(rewriter);
}

/* All the qualifiers of a type make one substitution, and a function's are part of its type. */
static void qualified_type(struct rewriter *rewriter)
{
	while (rewriter_copy(rewriter, "U")) {
		rewrite_identifier(rewriter);
		rewrite_template_arguments(rewriter);
	}
	reader_copy_any(&rewriter->reader, "rVK");
	if (sees_function_type(&rewriter->reader))
		function_type(rewriter);
	else
		rewrite_type(rewriter);
}

/* These make no substitution. */
static bool builtin_type(struct rewriter *rewriter)
{
	struct name_reader *reader = &rewriter->reader;

	if (reader_sees_any(reader, "abcdefghijlmnostvwxyz")) {
		reader_copy(reader, 1);
	} else if (reader_sees(reader, "Dk") || reader_sees(reader, "DK")) {
		bool plain = reader->at[1] == 'k';

		reader->at += 2;
		rewriter_drop(rewriter, rewrite_name);
		reader_write(reader, plain ? "Da" : "Dc");
	} else if (reader_sees(reader, "DB") || reader_sees(reader, "DU")) {
		const char *sign = reader->at[1] == 'U' ? "unsigned " : "";

		reader->at += 2;

		g_autofree char *text =
			g_strdup_printf("%s_BitInt(%zu)", sign, reader_count(reader));

		g_string_append_printf(reader->out, "N%zu%sE", strlen(text), text);
		reader_skip(reader, "_");
	} else if (rewriter_copy(rewriter, "DF")) {
		reader_copy_any(reader, DIGITS);
		reader_copy(reader, 1);
	} else if (reader->at[0] == 'D' && reader->at[1] && strchr("acdefhinsu", reader->at[1])) {
		reader_copy(reader, 2);
	} else {
		return false;
	}
	return true;
}

/* A type that a substitution or an abbreviation stands for alone makes no substitution either. */
static bool known_type(struct rewriter *rewriter)
{
	struct name_reader *reader = &rewriter->reader;
	const char *start = reader->at, *text = NULL;

	if (*start != 'S' || !start[1] || start[1] == 't')
		return false;
	if (rewriter_sees_substitution(reader))
		text = rewriter_read_substitution(rewriter);
	else
		reader->at += 2;
	if ((text ? *text == 'W' : reader_sees(reader, "B")) ||
	    (reader_sees(reader, "I") && !rewriter->in_cast)) {
		reader->at = start;
		return false;
	}
	reader_write_bytes(reader, text ? text : start, text ? strlen(text) : 2);
	return true;
}

static void new_type(struct rewriter *rewriter)
{
	struct name_reader *reader = &rewriter->reader;
	size_t start = reader->out->len;

	if (reader_sees_any(reader, "rVKU") || sees_function_type(reader)) {
		qualified_type(rewriter);
	} else if (reader_sees(reader, "T") && !g_ascii_islower(reader->at[1])) {
		rewrite_template_parameter(rewriter);
		if (reader_sees(reader, "I") && !rewriter->in_cast) {
			rewriter_remember(rewriter, start);
			rewrite_template_arguments(rewriter);
		}
	} else if (reader_skip(reader, "u")) {
		/* A compiler's own, such as __decay<T>, is written as a class. */
		reader_write(reader, "N");
		rewrite_identifier(rewriter);
		rewrite_template_arguments(rewriter);
		reader_write(reader, "E");
	} else if (reader_sees_any(reader, DIGITS "NZSLW")) {
		rewrite_name(rewriter);
	} else if (!rewriter_produce(rewriter, compound_types)) {
		reader_fail(reader);
	}
	rewriter_remember(rewriter, start);
}

void rewrite_type(struct rewriter *rewriter)
{
	if (!reader_enter(&rewriter->reader))
		return;
	if (!builtin_type(rewriter) && !known_type(rewriter))
		new_type(rewriter);
	reader_leave(&rewriter->reader);
}
