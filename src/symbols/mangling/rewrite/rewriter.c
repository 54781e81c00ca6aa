#include "symbols/mangling/rewrite/rewriter.h"

#include <stdint.h>

bool rewriter_copy(struct rewriter *rewriter, const char *code)
{
	if (!reader_skip(&rewriter->reader, code))
		return false;
	reader_write(&rewriter->reader, code);
	return true;
}

void rewriter_expect(struct rewriter *rewriter, const char *code)
{
	if (!rewriter_copy(rewriter, code))
		reader_fail(&rewriter->reader);
}

void rewriter_repeat(struct rewriter *rewriter, void (*part)(struct rewriter *), const char *end)
{
	while (!rewriter->reader.failed && !rewriter_copy(rewriter, end))
		part(rewriter);
}

void rewriter_drop(struct rewriter *rewriter, void (*part)(struct rewriter *))
{
	size_t start = rewriter->reader.out->len;

	part(rewriter);
	g_string_truncate(rewriter->reader.out, start);
}

void rewrite_identifier(struct rewriter *rewriter)
{
	struct name_reader *reader = &rewriter->reader;
	struct name_reader ahead = *reader;
	size_t length = reader_count(&ahead);

	if (length)
		reader_copy(reader, (size_t)(ahead.at - reader->at) + length);
	else
		reader_fail(reader);
}

void rewrite_dimension(struct rewriter *rewriter)
{
	if (reader_sees_any(&rewriter->reader, DIGITS "_"))
		reader_copy_any(&rewriter->reader, DIGITS);
	else
		rewrite_expression(rewriter);
	rewriter_expect(rewriter, "_");
}

static void copy_part(struct rewriter *rewriter, char letter)
{
	void (*const parts[])(struct rewriter *) = {
		['t'] = rewrite_type, ['e'] = rewrite_expression, ['a'] = rewrite_template_argument,
		['n'] = rewrite_name, ['i'] = rewrite_identifier, ['d'] = rewrite_dimension,
	};

	if (letter == '#')
		reader_copy_any(&rewriter->reader, DIGITS "n_");
	else if (letter == '?')
		reader_copy(&rewriter->reader, 1);
	else if (letter == '.')
		rewriter_expect(rewriter, "E");
	else if (letter == 'f')
		rewrite_encoding(rewriter, true);
	else if (g_ascii_isupper(letter))
		rewriter_repeat(rewriter, parts[(int)g_ascii_tolower(letter)], "E");
	else
		parts[(int)letter](rewriter);
}

bool rewriter_produce(struct rewriter *rewriter, const struct production *production)
{
	const char *at = rewriter->reader.at;

	for (; production->codes; production++) {
		for (const char *code = production->codes; *code; code += code[2] ? 3 : 2) {
			if (code[0] != at[0] || (code[1] != ' ' && code[1] != at[1]))
				continue;
			reader_copy(&rewriter->reader, code[1] == ' ' ? 1 : 2);
			for (const char *part = production->parts; *part; part++)
				copy_part(rewriter, *part);
			return true;
		}
	}
	return false;
}

void rewriter_remember(struct rewriter *rewriter, size_t start)
{
	struct name_reader *reader = &rewriter->reader;

	if (reader_spend(reader, reader->out->len - start))
		g_ptr_array_add(rewriter->substitutions, g_strdup(reader->out->str + start));
}

/* A name is kept as a nested one, so that it ends clearly wherever it is used. */
void rewriter_remember_name(struct rewriter *rewriter, size_t start)
{
	struct name_reader *reader = &rewriter->reader;
	const char *text = reader->out->str + start;

	if (*text == 'N' || *text == 'Z')
		rewriter_remember(rewriter, start);
	else if (reader_spend(reader, reader->out->len - start))
		g_ptr_array_add(rewriter->substitutions, g_strconcat("N", text, "E", NULL));
}

bool rewriter_sees_substitution(const struct name_reader *reader)
{
	return reader->at[0] == 'S' && !g_ascii_islower(reader->at[1]);
}

const char *rewriter_read_substitution(struct rewriter *rewriter)
{
	char *end;
	const char *digits = rewriter->reader.at + 1;
	uint64_t number = g_ascii_strtoull(digits, &end, 36);
	uint64_t index = end == digits ? 0 : MIN(number, UINT32_MAX) + 1;

	if (*end != '_' || index >= rewriter->substitutions->len) {
		reader_fail(&rewriter->reader);
		return "";
	}
	rewriter->reader.at = end + 1;
	return g_ptr_array_index(rewriter->substitutions, index);
}
