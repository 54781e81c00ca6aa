/*
 * D, spelt as libiberty spells it. The grammar needs backtracking and has back references, and
 * libiberty's own demangler has no way to limit either.
 */
#include "symbols/mangling/schemes.h"

#include "symbols/mangling/reader.h"

#include <inttypes.h>

#define CONVENTIONS "FUWVRY"

struct parser {
	struct name_reader reader;
	const char *symbol;
	const char
		*following; /* the innermost back reference, which what it points to ends before */
};

struct word {
	const char *code, *text;
};

static const struct word basic_types[] = {
	{ "v", "void" },         { "g", "byte" },           { "h", "ubyte" },
	{ "s", "short" },        { "t", "ushort" },         { "i", "int" },
	{ "k", "uint" },         { "l", "long" },           { "m", "ulong" },
	{ "zi", "cent" },        { "zk", "ucent" },         { "f", "float" },
	{ "d", "double" },       { "e", "real" },           { "o", "ifloat" },
	{ "p", "idouble" },      { "j", "ireal" },          { "q", "cfloat" },
	{ "r", "cdouble" },      { "c", "creal" },          { "b", "bool" },
	{ "a", "char" },         { "u", "wchar" },          { "w", "dchar" },
	{ "n", "typeof(null)" }, { "Nn", "typeof(*null)" }, { 0 },
};

static const struct word modifiers[] = {
	{ "x", "const" },  { "y", "immutable" }, { "O", "shared" },
	{ "Ng", "inout" }, { "Nh", "__vector" }, { 0 },
};

static const struct word conventions[] = {
	{ "F", "" },
	{ "U", "extern(C) " },
	{ "W", "extern(Windows) " },
	{ "V", "extern(Pascal) " },
	{ "R", "extern(C++) " },
	{ "Y", "extern(Objective-C) " },
	{ 0 },
};

static const struct word attributes[] = {
	{ "Na", "pure " },
	{ "Nb", "nothrow " },
	{ "Nc", "ref " },
	{ "Nd", "@property " },
	{ "Ne", "@trusted " },
	{ "Nf", "@safe " },
	{ "Ni", "@nogc " },
	{ "Nj", "return " },
	{ "Nl", "scope " },
	{ "Nm", "@live " },
	{ 0 },
};

static const struct word storage_classes[] = {
	{ "M", "scope " }, { "Nk", "return " }, { "I", "in " }, { "J", "out " },
	{ "K", "ref " },   { "L", "lazy " },    { 0 },
};

static const struct word special_functions[] = {
	{ "6__ctor", "this" },
	{ "6__dtor", "~this" },
	{ "10__postblitMFZ", "this(this)" },
	{ 0 },
};

static const struct word special_data[] = {
	{ "6__initZ", "initializer for " },       { "6__vtblZ", "vtable for " },
	{ "7__ClassZ", "ClassInfo for " },        { "11__InterfaceZ", "Interface for " },
	{ "12__ModuleInfoZ", "ModuleInfo for " }, { 0 },
};

static void type(struct parser *parser);
static void value(struct parser *parser, char type_letter);
static void qualified_name(struct parser *parser, bool of_function);
static void whole_symbol(struct parser *parser);

static const char *read_word(struct name_reader *reader, const struct word *word)
{
	while (word->code && !reader_skip(reader, word->code))
		word++;
	return word->text;
}

static bool write_word(struct name_reader *reader, const struct word *words)
{
	const char *text = read_word(reader, words);

	if (text)
		reader_write(reader, text);
	return text;
}

/* Takes back an attempt, but not the work that it cost. */
static void backtrack(struct name_reader *reader, const char *at, size_t length)
{
	reader->at = at;
	reader->failed = false;
	g_string_truncate(reader->out, length);
	reader_spend(reader, 0);
}

/* Where the back reference at `at` points, with its distance in base 26; NULL if it is none. */
static const char *reference_target(const struct parser *parser, const char *at, const char **end)
{
	if (*at != 'Q')
		return NULL;

	size_t distance = 0, most = (size_t)(at - parser->symbol);
	const char *digit = at + 1;

	for (; g_ascii_isupper(*digit) && distance <= most; digit++)
		distance = 26 * distance + (size_t)(*digit - 'A');
	distance = 26 * distance + (size_t)(*digit - 'a');
	*end = digit + 1;
	return g_ascii_islower(*digit) && distance && distance <= most ? at - distance : NULL;
}

/* The next letter, or the one that a back reference leads to. */
static char next_letter(const struct parser *parser)
{
	const char *end, *target = reference_target(parser, parser->reader.at, &end);

	return *(target ? target : parser->reader.at);
}

/* Reads a part in place, or where a back reference points. */
static void follow(struct parser *parser, void (*part)(struct parser *))
{
	struct name_reader *reader = &parser->reader;
	const char *end, *target = reference_target(parser, reader->at, &end);
	const char *outer = parser->following;

	if (target && outer && reader->at >= outer)
		reader_fail(reader);
	if (!reader_enter(reader))
		return;
	if (target) {
		parser->following = reader->at;
		reader->at = target;
	}
	part(parser);
	if (target && !reader->failed)
		reader->at = end;
	parser->following = outer;
	reader_leave(reader);
}

/* Types */

static void parameters(struct parser *parser)
{
	struct name_reader *reader = &parser->reader;
	const char *separator = "";

	reader_write(reader, "(");
	for (; !reader->failed && !reader_sees_any(reader, "XYZ"); separator = ", ") {
		reader_write(reader, separator);
		while (write_word(reader, storage_classes))
			continue;
		type(parser);
	}
	if (reader_sees(reader, "Y"))
		reader_write(reader, separator);
	reader_write(reader, reader_sees(reader, "Z") ? ")" : "...)");
	reader->at += !reader->failed;
}

/* The return type comes last, and is written first. */
static void function_type(struct parser *parser)
{
	struct name_reader *reader = &parser->reader;

	if (!write_word(reader, conventions))
		reader_fail(reader);

	size_t start = reader->out->len;

	while (write_word(reader, attributes))
		continue;

	g_autofree char *attribute_list = reader_cut(reader, start);

	parameters(parser);

	g_autofree char *parameter_list = reader_cut(reader, start);

	type(parser);
	reader_write(reader, parameter_list);
	reader_write(reader, " ");
	reader_write(reader, attribute_list);
}

/* Those of `this`, or of a delegate's context. The caller frees them. */
static char *read_modifiers(struct name_reader *reader)
{
	size_t start = reader->out->len;

	for (const char *text; (text = read_word(reader, modifiers));) {
		reader_write(reader, " ");
		reader_write(reader, text);
	}
	return reader_cut(reader, start);
}

static void array_type(struct parser *parser, char letter)
{
	struct name_reader *reader = &parser->reader;
	size_t start = reader->out->len;

	if (letter == 'G')
		reader_copy_any(reader, DIGITS);
	else if (letter == 'H')
		type(parser);

	g_autofree char *index = reader_cut(reader, start);

	type(parser);
	reader_write(reader, "[");
	reader_write(reader, index);
	reader_write(reader, "]");
}

static void tuple(struct parser *parser)
{
	reader_write(&parser->reader, "Tuple!(");
	for (size_t left = reader_count(&parser->reader); left && !parser->reader.failed; left--) {
		type(parser);
		reader_write(&parser->reader, left > 1 ? ", " : "");
	}
	reader_write(&parser->reader, ")");
}

static void type_in_place(struct parser *parser)
{
	struct name_reader *reader = &parser->reader;

	if (write_word(reader, modifiers)) {
		reader_write(reader, "(");
		type(parser);
		reader_write(reader, ")");
	} else if (reader_sees_any(reader, "AGH")) {
		array_type(parser, *reader->at++);
	} else if (reader_skip(reader, "P")) {
		bool to_function = reader_sees_any(reader, CONVENTIONS);

		type(parser);
		reader_write(reader, to_function ? "" : "*");
	} else if (reader_sees_any(reader, CONVENTIONS)) {
		function_type(parser);
		reader_write(reader, "function");
	} else if (reader_skip(reader, "D")) {
		g_autofree char *modifier_list = read_modifiers(reader);

		follow(parser, function_type);
		reader_write(reader, "delegate");
		reader_write(reader, modifier_list);
	} else if (reader_sees_any(reader, "CSET")) {
		reader->at++;
		qualified_name(parser, false);
	} else if (reader_skip(reader, "B")) {
		tuple(parser);
	} else if (!write_word(reader, basic_types)) {
		reader_fail(reader);
	}
}

static void type(struct parser *parser)
{
	follow(parser, type_in_place);
}

/* Values */

static void integer(struct name_reader *reader, char type_letter)
{
	size_t start = reader->out->len;

	if (!reader_sees_any(reader, DIGITS))
		reader_fail(reader);
	reader_copy_any(reader, DIGITS);

	g_autofree char *digits = reader_cut(reader, start);
	uint64_t number = g_ascii_strtoull(digits, NULL, 10);
	char character[32];

	if (type_letter == 'b') {
		reader_write(reader, number ? "true" : "false");
	} else if (type_letter && strchr("auw", type_letter)) {
		int size = type_letter == 'a' ? 0 : type_letter == 'u' ? 1 : 2;

		if (size == 0 && number >= ' ' && number <= '~')
			g_snprintf(character, sizeof(character), "'%c'", (char)number);
		else
			g_snprintf(character, sizeof(character), "'\\%c%0*" PRIx64 "'", "xuU"[size],
				   2 << size, number);
		reader_write(reader, character);
	} else {
		reader_write(reader, digits);
		reader_write(reader, type_letter && strchr("htkm", type_letter) ? "u" : "");
		reader_write(reader, type_letter && strchr("lm", type_letter) ? "L" : "");
	}
}

static void real(struct name_reader *reader)
{
	static const struct word special[] = {
		{ "NAN", "NaN" }, { "INF", "Inf" }, { "NINF", "-Inf" }, { 0 }
	};

	if (write_word(reader, special))
		return;
	reader_write(reader, reader_skip(reader, "N") ? "-0x" : "0x");
	reader_copy(reader, 1);
	reader_write(reader, ".");
	reader_copy_any(reader, DIGITS "ABCDEF");
	reader_expect(reader, "P");
	reader_write(reader, reader_skip(reader, "N") ? "p-" : "p");
	reader_copy_any(reader, DIGITS);
}

static void string_byte(struct name_reader *reader)
{
	static const struct word escapes[] = {
		{ "09", "\\t" }, { "0a", "\\n" }, { "0b", "\\v" },
		{ "0c", "\\f" }, { "0d", "\\r" }, { 0 },
	};
	const char *at = reader->at;

	if (!g_ascii_isxdigit(at[0]) || !g_ascii_isxdigit(at[1])) {
		reader_fail(reader);
	} else if (!write_word(reader, escapes)) {
		char byte = (char)(g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1]));

		if (g_ascii_isprint(byte)) {
			reader->at += 2;
			reader_write_bytes(reader, &byte, 1);
		} else {
			reader_write(reader, "\\x");
			reader_copy(reader, 2);
		}
	}
}

static void string(struct name_reader *reader, char width)
{
	size_t length = reader_count(reader);

	reader_expect(reader, "_");
	reader_write(reader, "\"");
	while (length-- && !reader->failed)
		string_byte(reader);
	reader_write(reader, width == 'a' ? "\"" : width == 'w' ? "\"w" : "\"d");
}

static void values(struct parser *parser, const char *brackets, bool with_keys)
{
	struct name_reader *reader = &parser->reader;

	reader_write_bytes(reader, brackets, 1);
	for (size_t left = reader_count(reader); left && !reader->failed; left--) {
		if (with_keys) {
			value(parser, '\0');
			reader_write(reader, ":");
		}
		value(parser, '\0');
		reader_write(reader, left > 1 ? ", " : "");
	}
	reader_write(reader, brackets + 1);
}

static void value(struct parser *parser, char type_letter)
{
	struct name_reader *reader = &parser->reader;

	if (!reader_enter(reader))
		return;
	if (reader_skip(reader, "n")) {
		reader_write(reader, "null");
	} else if (reader_skip(reader, "e")) {
		real(reader);
	} else if (reader_skip(reader, "c")) {
		real(reader);
		reader_expect(reader, "c");
		reader_write(reader, "+");
		real(reader);
		reader_write(reader, "i");
	} else if (reader_sees_any(reader, "awd")) {
		string(reader, *reader->at++);
	} else if (reader_skip(reader, "A")) {
		values(parser, "[]", type_letter == 'H');
	} else if (reader_skip(reader, "S")) {
		values(parser, "()", false);
	} else if (reader_skip(reader, "f")) {
		whole_symbol(parser);
	} else {
		reader_write(reader, reader_skip(reader, "N") ? "-" : "");
		reader_skip(reader, "i");
		integer(reader, type_letter);
	}
	reader_leave(reader);
}

/* Names */

static bool sees_template(const struct name_reader *reader)
{
	return reader_sees(reader, "__T") || reader_sees(reader, "__U");
}

static bool sees_name(const struct parser *parser)
{
	return g_ascii_isdigit(next_letter(parser)) || sees_template(&parser->reader);
}

static void symbol_or_name(struct parser *parser)
{
	if (reader_sees(&parser->reader, "_D"))
		whole_symbol(parser);
	else
		qualified_name(parser, false);
}

/* Up to D 2.076 a length comes first, and nothing parts its digits from those of the name. */
static void symbol_argument(struct parser *parser)
{
	struct name_reader *reader = &parser->reader;
	const char *start = reader->at;
	size_t written = reader->out->len, digits = MIN(strspn(start, DIGITS), 4);

	for (; digits && !reader->failed; digits--) {
		char number[5] = "";

		memcpy(number, start, digits);
		reader->at = start + digits;
		symbol_or_name(parser);
		if (!reader->failed &&
		    (uint64_t)(reader->at - start) == digits + g_ascii_strtoull(number, NULL, 10))
			return;
		backtrack(reader, start, written);
	}
	symbol_or_name(parser);
}

static void template_argument(struct parser *parser)
{
	struct name_reader *reader = &parser->reader;
	size_t start = reader->out->len;

	reader_skip(reader, "H");
	if (reader_skip(reader, "T")) {
		type(parser);
	} else if (reader_skip(reader, "S")) {
		symbol_argument(parser);
	} else if (reader_skip(reader, "V")) {
		char type_letter = next_letter(parser);

		/* Only the literal of a structure shows its type. */
		type(parser);
		if (!reader_sees(reader, "S"))
			g_string_truncate(reader->out, start);
		value(parser, type_letter);
	} else {
		reader_expect(reader, "X");
		reader_copy(reader, reader_count(reader));
	}
}

static void identifier(struct parser *parser)
{
	struct name_reader *reader = &parser->reader;

	if (write_word(reader, special_functions))
		return;

	/* Up to D 2.076, a template has a length too. */
	size_t length = sees_template(reader) ? 0 : reader_count(reader);
	const char *start = reader->at;

	if (!sees_template(reader)) {
		if (!length)
			reader_fail(reader);
		reader_copy(reader, length);
		return;
	}
	reader->at += strlen("__T");
	follow(parser, identifier);
	reader_write(reader, "!(");
	for (const char *separator = ""; !reader->failed && !reader_skip(reader, "Z");
	     separator = ", ") {
		reader_write(reader, separator);
		template_argument(parser);
	}
	reader_write(reader, ")");
	if (length && !reader->failed && (size_t)(reader->at - start) != length)
		reader_fail(reader);
}

/* What follows a name may be its parameters, or something else that starts with the same letter. */
static void try_signature(struct parser *parser, bool with_modifiers)
{
	struct name_reader *reader = &parser->reader;
	const char *start = reader->at;
	size_t written = reader->out->len;

	if (!reader_sees_any(reader, "M" CONVENTIONS))
		return;

	g_autofree char *modifier_list = reader_skip(reader, "M") ? read_modifiers(reader) : NULL;

	if (!read_word(reader, conventions))
		reader_fail(reader);
	while (read_word(reader, attributes))
		reader_spend(reader, 1);
	parameters(parser);
	if (modifier_list && with_modifiers)
		reader_write(reader, modifier_list);
	if (!*reader->at)
		backtrack(reader, start, written);
}

/* Scopes without a name are 0, or __S and a number that tells equal local names apart. */
static bool skip_anonymous(struct name_reader *reader)
{
	struct name_reader ahead = *reader;

	if (reader_skip(reader, "0"))
		return true;

	size_t length = reader_count(&ahead);

	if (length <= 3 || !reader_skip(&ahead, "__S") || strspn(ahead.at, DIGITS) < length - 3)
		return false;
	reader->at = ahead.at + length - 3;
	return true;
}

static void qualified_name(struct parser *parser, bool of_function)
{
	struct name_reader *reader = &parser->reader;
	size_t start = reader->out->len;

	do {
		if (!reader_spend(reader, 1) || skip_anonymous(reader))
			continue;

		const char *kind = of_function ? read_word(reader, special_data) : NULL;

		if (kind) {
			g_string_insert(reader->out, (gssize)start, kind);
			reader->at--; /* to the Z, which stands for its type */
			return;
		}
		reader_write(reader, reader->out->len > start ? "." : "");
		follow(parser, identifier);
		try_signature(parser, of_function);
	} while (sees_name(parser));
	if (reader->out->len == start)
		reader_fail(reader);
}

static void whole_symbol(struct parser *parser)
{
	struct name_reader *reader = &parser->reader;

	reader_expect(reader, "_D");
	qualified_name(parser, true);

	size_t written = reader->out->len;

	if (!reader_skip(reader, "Z"))
		type(parser);
	g_string_truncate(reader->out, written);
}

/* They are in the last brackets, unless those follow the ! of a template. */
static void drop_parameters(char *name)
{
	char *at = strrchr(name, ')');

	if (!at || strchr(at, '.'))
		return;
	for (int depth = 1; depth > 0 && at > name;) {
		at--;
		depth += (*at == ')') - (*at == '(');
	}
	if (at > name && at[-1] != '!')
		*at = '\0';
}

char *demangle_d(const char *mangled, bool full)
{
	if (strcmp(mangled, "_Dmain") == 0)
		return g_strdup("D main");

	struct parser parser = { .reader = { .at = mangled, .out = g_string_new(NULL) },
				 .symbol = mangled };

	whole_symbol(&parser);

	char *name = g_string_free(parser.reader.out, parser.reader.failed || *parser.reader.at);

	if (name && !full)
		drop_parameters(name);
	return name;
}
