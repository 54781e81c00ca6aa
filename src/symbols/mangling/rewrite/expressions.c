#include "symbols/mangling/rewrite/rewriter.h"

static const struct production expressions[] = {
	{ "aN aS aa an cm dV ds dt dv eO eo eq ge gt ix lS le ls lt mI mL mi ml ne oR oo or pL pl "
	  "pm "
	  "pt rM rS rm rs ss dx",
	  "ee" },
	{ "ad aw az co da de dl gs ng nt nx ps sp sz sZ te tw", "e" },
	{ "qu dX", "eee" },
	{ "at st ti", "t" },
	{ "cc dc rc sc", "te" },
	{ "cl il", "E" },
	{ "tl", "tE" },
	{ "di", "ie" },
	{ "sP", "A" },
	{ "mc", "te#." },
	{ "tr", "" },
	{ "u ", "iA" },
	{ 0 },
};

static void simple_name(struct rewriter *rewriter)
{
	rewriter_copy(rewriter, "on");
	rewrite_unqualified_name(rewriter, "");
	rewrite_template_arguments(rewriter);
}

static bool sees_dependent_type(const struct rewriter *rewriter)
{
	struct rewriter ahead = *rewriter;
	const char *text = ++ahead.reader.at;

	if (rewriter_sees_substitution(&ahead.reader))
		text = rewriter_read_substitution(&ahead);
	return *text == 'T' || *text == 'D';
}

/*
 * The scopes of a dependent name become a nested name, which libiberty reads in only one way.
 * In T::a::b, GCC makes a substitution of T::a, and Clang does not.
 */
static void dependent_scopes(struct rewriter *rewriter)
{
	struct name_reader *reader = &rewriter->reader;

	if (reader_sees_any(reader, DIGITS) && !rewriter->old_scopes) {
		reader_write(reader, "N");
		rewriter_repeat(rewriter, simple_name, "E");
	} else if (reader_sees(reader, "N") && rewriter->seems_clang &&
		   sees_dependent_type(rewriter)) {
		rewriter_expect(rewriter, "N");
		rewrite_type(rewriter);
		rewriter_repeat(rewriter, simple_name, "E");
	} else {
		size_t start = reader->out->len;

		rewrite_type(rewriter);
		if (!strchr("NZSTD", reader->out->str[start]))
			reader_fail(reader);
	}
}

static void literal(struct rewriter *rewriter)
{
	if (rewriter_copy(rewriter, "_Z") || rewriter_copy(rewriter, "Z")) {
		rewrite_encoding(rewriter, true);
	} else {
		rewrite_type(rewriter);
		reader_copy_any(&rewriter->reader, DIGITS "abcdefn_");
	}
	rewriter_expect(rewriter, "E");
}

static void requirement(struct rewriter *rewriter)
{
	if (rewriter_copy(rewriter, "T")) {
		rewrite_type(rewriter);
	} else if (rewriter_copy(rewriter, "Q")) {
		rewrite_expression(rewriter);
	} else {
		rewriter_expect(rewriter, "X");
		rewrite_expression(rewriter);
		rewriter_copy(rewriter, "N");
		if (rewriter_copy(rewriter, "R"))
			rewrite_name(rewriter);
	}
}

/* A function's parameter, or a fold of a pack. */
static void parameter_or_fold(struct rewriter *rewriter)
{
	struct name_reader *reader = &rewriter->reader;

	if (rewriter_copy(rewriter, "pT"))
		return;
	if (reader_sees(reader, "L") && g_ascii_isdigit(reader->at[1]))
		reader->at += 1 + strspn(reader->at + 1, DIGITS);
	if (rewriter_copy(rewriter, "p")) {
		reader->at += strspn(reader->at, "rVK");
		rewrite_dimension(rewriter);
		return;
	}

	bool has_first_value = reader_sees_any(reader, "LR");

	reader_copy(reader, 3);
	rewrite_expression(rewriter);
	if (has_first_value)
		rewrite_expression(rewriter);
}

static void irregular_expression(struct rewriter *rewriter)
{
	if (rewriter_copy(rewriter, "L")) {
		literal(rewriter);
	} else if (reader_sees(&rewriter->reader, "T")) {
		rewrite_template_parameter(rewriter);
	} else if (rewriter_copy(rewriter, "f")) {
		parameter_or_fold(rewriter);
	} else if (rewriter_copy(rewriter, "pp") || rewriter_copy(rewriter, "mm")) {
		rewriter_copy(rewriter, "_");
		rewrite_expression(rewriter);
	} else if (rewriter_copy(rewriter, "cv")) {
		rewrite_type(rewriter);
		if (rewriter_copy(rewriter, "_"))
			rewriter_repeat(rewriter, rewrite_expression, "E");
		else
			rewrite_expression(rewriter);
	} else if (rewriter_copy(rewriter, "nw") || rewriter_copy(rewriter, "na")) {
		rewriter_repeat(rewriter, rewrite_expression, "_");
		rewrite_type(rewriter);
		rewriter_copy(rewriter, "pi");
		if (reader_sees(&rewriter->reader, "il"))
			rewrite_expression(rewriter);
		else
			rewriter_repeat(rewriter, rewrite_expression, "E");
	} else if (reader_skip(&rewriter->reader, "so")) {
		/* The start of an object. libiberty has no words for a place further in. */
		rewriter_drop(rewriter, rewrite_type);
		rewrite_expression(rewriter);
		reader_expect(&rewriter->reader, "E");
	} else if (rewriter_copy(rewriter, "rQ")) {
		rewriter_repeat(rewriter, rewrite_type, "_");
		rewriter_repeat(rewriter, requirement, "E");
	} else if (rewriter_copy(rewriter, "rq")) {
		rewriter_repeat(rewriter, requirement, "E");
	} else {
		if (rewriter_copy(rewriter, "sr"))
			dependent_scopes(rewriter);
		if (rewriter_copy(rewriter, "dn") && !reader_sees_any(&rewriter->reader, DIGITS))
			rewrite_type(rewriter);
		else
			simple_name(rewriter);
	}
}

void rewrite_expression(struct rewriter *rewriter)
{
	if (!reader_enter(&rewriter->reader))
		return;
	if (!rewriter_produce(rewriter, expressions))
		irregular_expression(rewriter);
	reader_leave(&rewriter->reader);
}
