/* Whole symbols, their names and their templates. */
#include "symbols/mangling/cxx_rewrite.h"
#include "symbols/mangling/rewrite/rewriter.h"

static const struct production special_names[] = {
	{ "TV TT TI TS", "t" }, { "TH TW GV", "n" }, { "TA", "a" },
	{ "TC", "t#t" },        { "Th Tv", "#f" },   { "Tc", "?#?#f" },
	{ "GT", "?f" },         { "GR", "n#" },      { 0 },
};

static void drop_constraint(struct rewriter *rewriter)
{
	if (reader_skip(&rewriter->reader, "Q"))
		rewriter_drop(rewriter, rewrite_expression);
}

/* The level, which lambdas within templates give, is the innermost wherever it is printed. */
void rewrite_template_parameter(struct rewriter *rewriter)
{
	struct name_reader *reader = &rewriter->reader;

	reader_skip(reader, "T");
	if (reader_skip(reader, "L")) {
		reader_count(reader);
		reader_skip(reader, "_");
	}

	size_t index = reader_sees(reader, "_") ? 0 : reader_count(reader) + 1;
	char text[32] = "T_";

	reader_expect(reader, "_");
	if (index)
		g_snprintf(text, sizeof(text), "T%zu_", index - 1);
	reader_write(reader, rewriter->arguments && index < rewriter->arguments->len
				     ? rewriter->arguments->pdata[index]
				     : text);
}

static bool sees_declaration(const struct name_reader *reader)
{
	return reader->at[0] == 'T' && reader->at[1] && strchr("yknpt", reader->at[1]);
}

static void declaration(struct rewriter *rewriter)
{
	struct name_reader *reader = &rewriter->reader;

	if (!reader_enter(reader))
		return;
	if (reader_skip(reader, "Tk")) {
		rewriter_drop(rewriter, rewrite_name);
		reader_write(reader, "Ty");
	} else if (rewriter_copy(rewriter, "Tn")) {
		rewrite_type(rewriter);
	} else if (rewriter_copy(rewriter, "Tp")) {
		declaration(rewriter);
	} else if (rewriter_copy(rewriter, "Tt")) {
		while (sees_declaration(reader))
			declaration(rewriter);
		drop_constraint(rewriter);
		rewriter_expect(rewriter, "E");
	} else {
		rewriter_expect(rewriter, "Ty");
	}
	reader_leave(reader);
}

void rewrite_template_argument(struct rewriter *rewriter)
{
	struct name_reader *reader = &rewriter->reader;

	if (!reader_enter(reader))
		return;
	if (sees_declaration(reader)) {
		rewriter->seems_clang = true;
		rewriter_drop(rewriter, declaration);
	}
	if (rewriter_copy(rewriter, "X")) {
		rewrite_expression(rewriter);
		rewriter_expect(rewriter, "E");
	} else if (rewriter_copy(rewriter, "J") || rewriter_copy(rewriter, "I")) {
		rewriter_repeat(rewriter, rewrite_template_argument, "E");
	} else if (reader_sees(reader, "L")) {
		rewrite_expression(rewriter);
	} else {
		rewrite_type(rewriter);
	}
	drop_constraint(rewriter);
	reader_leave(reader);
}

void rewrite_template_arguments(struct rewriter *rewriter)
{
	bool in_cast = rewriter->in_cast;

	rewriter->in_cast = false;
	if (rewriter_copy(rewriter, "I"))
		rewriter_repeat(rewriter, rewrite_template_argument, "E");
	rewriter->in_cast = in_cast;
}

/* Writes a substitution as the first part of a nested name. */
static void write_prefix(struct name_reader *reader, const char *text)
{
	if (*text == 'N')
		reader_write_bytes(reader, text + 1, strlen(text) - 2);
	else if (*text == 'T' || *text == 'D')
		reader_write(reader, text);
	else
		reader_fail(reader);
}

static void cast_type(struct rewriter *rewriter)
{
	bool in_cast = rewriter->in_cast;

	rewriter->in_cast = true;
	rewrite_type(rewriter);
	rewriter->in_cast = in_cast;
}

static void abi_tags(struct rewriter *rewriter)
{
	while (rewriter_copy(rewriter, "B"))
		rewrite_identifier(rewriter);
}

/*
 * The type of a conversion template refers to the arguments that follow it, which libiberty does
 * not find from within a class's own. So they are read ahead, and written in place.
 */
static void conversion_type(struct rewriter *rewriter)
{
	struct name_reader *reader = &rewriter->reader;
	const char *start = reader->at;
	size_t written = reader->out->len;
	int known = (int)rewriter->substitutions->len;

	cast_type(rewriter);
	rewriter_drop(rewriter, abi_tags);
	if (rewriter->arguments || !reader_skip(reader, "I"))
		return;

	g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);

	rewriter_remember(rewriter, written); /* stands in for the operator's name */
	g_string_truncate(reader->out, written);
	while (!reader->failed && !reader_skip(reader, "E")) {
		rewrite_template_argument(rewriter);
		g_ptr_array_add(arguments, reader_cut(reader, written));
	}
	if (reader->failed)
		return;
	g_ptr_array_set_size(rewriter->substitutions, known);
	reader->at = start;
	rewriter->arguments = arguments;
	cast_type(rewriter);
	rewriter->arguments = NULL;
}

static void lambda(struct rewriter *rewriter)
{
	struct name_reader *reader = &rewriter->reader;

	while (sees_declaration(reader))
		declaration(rewriter);
	drop_constraint(rewriter);
	while (!reader->failed && !reader_sees_any(reader, "EQ"))
		rewrite_type(rewriter);
	drop_constraint(rewriter);
	rewriter_expect(rewriter, "E");
}

void rewrite_unqualified_name(struct rewriter *rewriter, const char *module)
{
	struct name_reader *reader = &rewriter->reader;
	size_t start = reader->out->len;

	reader_write(reader, module);
	while (rewriter_copy(rewriter, "W")) {
		rewriter_copy(rewriter, "P");
		rewrite_identifier(rewriter);
		rewriter_remember(rewriter, start);
	}
	reader_skip(reader, "F"); /* a friend with constraints */
	rewriter_copy(rewriter, "L");

	/* After a tag, libiberty no longer knows that these have no return type. */
	bool loses_tags = reader_sees_any(reader, "CD") || reader_sees(reader, "cv");

	if (reader_sees_any(reader, DIGITS) || rewriter_copy(rewriter, "li")) {
		rewrite_identifier(rewriter);
	} else if (reader_sees(reader, "U")) {
		if (rewriter_copy(rewriter, "Ul"))
			lambda(rewriter);
		else
			rewriter_expect(rewriter, "Ut");
		reader_copy_any(reader, DIGITS);
		rewriter_expect(rewriter, "_");
	} else if (rewriter_copy(rewriter, "DC")) {
		rewriter_repeat(rewriter, rewrite_identifier, "E");
	} else if (rewriter_copy(rewriter, "CI")) {
		reader_copy(reader, 1);
		rewrite_type(rewriter);
	} else if (rewriter_copy(rewriter, "cv")) {
		conversion_type(rewriter);
	} else if (loses_tags || g_ascii_islower(*reader->at)) {
		reader_copy(reader, 2);
	} else {
		reader_fail(reader);
	}
	if (loses_tags)
		rewriter_drop(rewriter, abi_tags);
	else
		abi_tags(rewriter);
}

/* Copies one part of a name that began at `start`. False if that makes no new substitution. */
static bool name_part(struct rewriter *rewriter, size_t start)
{
	struct name_reader *reader = &rewriter->reader;
	bool first = reader->out->len == start;

	if (rewriter_sees_substitution(reader)) {
		const char *text = rewriter_read_substitution(rewriter);

		if (*text != 'W') {
			write_prefix(reader, first ? text : "");
			return false;
		}
		rewrite_unqualified_name(rewriter, text);
	} else if (rewriter_copy(rewriter, "St")) {
		if (reader_enter(reader)) {
			name_part(rewriter, start);
			reader_leave(reader);
		}
	} else if (reader_sees(reader, "S")) {
		reader_copy(reader, 2);

		bool tagged = reader_sees(reader, "B");

		abi_tags(rewriter);
		return tagged;
	} else if (reader_sees(reader, "I")) {
		rewrite_template_arguments(rewriter);
	} else if (reader_sees(reader, "T")) {
		rewrite_template_parameter(rewriter);
	} else if (reader_sees(reader, "Dt") || reader_sees(reader, "DT")) {
		reader_copy(reader, 2);
		rewrite_expression(rewriter);
		rewriter_expect(rewriter, "E");
	} else {
		rewrite_unqualified_name(rewriter, "");
	}
	return true;
}

static void nested_name(struct rewriter *rewriter)
{
	struct name_reader *reader = &rewriter->reader;

	reader_skip(reader, "H"); /* an explicit `this` */
	reader_copy_any(reader, "rVKRO");

	size_t start = reader->out->len;

	while (!reader->failed && !rewriter_copy(rewriter, "E")) {
		if (name_part(rewriter, start) && !reader_sees(reader, "E"))
			rewriter_remember_name(rewriter, start);
		rewriter_copy(rewriter, "M");
	}
}

/* The number that tells equal local names apart is never printed. */
static void drop_discriminator(struct name_reader *reader)
{
	if (reader->at[0] == '_' && g_ascii_isdigit(reader->at[1])) {
		reader->at += 2;
	} else if (reader_sees(reader, "__") && g_ascii_isdigit(reader->at[2])) {
		reader->at += 2 + strspn(reader->at + 2, DIGITS);
		reader_skip(reader, "_");
	}
}

static void local_name(struct rewriter *rewriter)
{
	rewrite_encoding(rewriter, true);
	rewriter_expect(rewriter, "E");
	if (rewriter_copy(rewriter, "d"))
		rewrite_dimension(rewriter);
	if (!rewriter_copy(rewriter, "s"))
		rewrite_name(rewriter);
	drop_discriminator(&rewriter->reader);
}

void rewrite_name(struct rewriter *rewriter)
{
	struct name_reader *reader = &rewriter->reader;

	if (!reader_enter(reader))
		return;
	if (rewriter_copy(rewriter, "N")) {
		nested_name(rewriter);
	} else if (rewriter_copy(rewriter, "Z")) {
		local_name(rewriter);
	} else {
		/* After an N, the r of an operator would be read as a qualifier. */
		bool nests = !reader_sees(reader, "r");

		reader_write(reader, nests ? "N" : "");

		size_t start = reader->out->len;

		if (name_part(rewriter, start) && reader_sees(reader, "I"))
			rewriter_remember_name(rewriter, start);
		rewrite_template_arguments(rewriter);
		reader_write(reader, nests ? "E" : "");
	}
	reader_leave(reader);
}

static void signature(struct rewriter *rewriter)
{
	struct name_reader *reader = &rewriter->reader;

	if (reader_skip(reader, "Ua9enable_if"))
		rewriter_drop(rewriter, rewrite_template_arguments);
	while (*reader->at && !reader_sees_any(reader, "EQ."))
		rewrite_type(rewriter);
	drop_constraint(rewriter);
}

bool rewrite_encoding(struct rewriter *rewriter, bool with_parameters)
{
	struct name_reader *reader = &rewriter->reader;
	bool copied = true;

	if (!reader_enter(reader))
		return false;
	if (!rewriter_produce(rewriter, special_names)) {
		rewrite_name(rewriter);
		copied = with_parameters && *reader->at && !reader_sees_any(reader, "E.");
		if (copied)
			signature(rewriter);
	}
	reader_leave(reader);
	return copied;
}

static char *rewrite(const char *mangled, bool full, bool old_scopes)
{
	g_autoptr(GPtrArray) substitutions = g_ptr_array_new_with_free_func(g_free);
	struct rewriter rewriter = {
		.reader = { .at = mangled, .out = g_string_new(NULL) },
		.substitutions = substitutions,
		.old_scopes = old_scopes,
	};
	struct name_reader *reader = &rewriter.reader;

	rewriter_expect(&rewriter, "_Z");

	/* libiberty takes the ending of a clone only after a function. */
	bool is_function = rewrite_encoding(&rewriter, full),
	     ends = !*reader->at || *reader->at == '.';

	if (is_function)
		reader_copy(reader, strlen(reader->at));
	return g_string_free(reader->out, reader->failed || (full && !ends));
}

char *cxx_rewrite(const char *mangled, bool full)
{
	char *rewritten = rewrite(mangled, full, false);

	return rewritten ? rewritten : rewrite(mangled, full, true);
}
