/*
 * The state of cxx_rewrite(). Each rewrite_ function copies one production of the Itanium ABI's
 * grammar from the name to the text.
 */
#pragma once

#include "symbols/mangling/reader.h"

struct rewriter {
	struct name_reader reader;
	GPtrArray *substitutions; /* each as a type, or as a module if it starts with W */
	GPtrArray *arguments;     /* to write in place of template parameters; mostly NULL */
	bool in_cast;             /* so template arguments after a type are not that type's */
	bool old_scopes;          /* before GCC 11, no E ended the scopes of a dependent name */
	bool seems_clang;         /* which declares many more template parameters than GCC */
};

/*
 * A code, and a letter for each thing that follows it:
 *
 *   t type    e expression    a template argument    T E A: any number of those, and an E
 *   n name    f function      i identifier           d dimension, and _
 *   # number  ? any letter    . an E
 */
struct production {
	const char *codes; /* two characters each, with a space for "any" and between them */
	const char *parts;
};

/* Copies `code` if it comes next. The second fails if it does not. */
bool rewriter_copy(struct rewriter *rewriter, const char *code);
void rewriter_expect(struct rewriter *rewriter, const char *code);

void rewriter_repeat(struct rewriter *rewriter, void (*part)(struct rewriter *), const char *end);

/* Reads a part for the substitutions that it defines, and leaves it out. */
void rewriter_drop(struct rewriter *rewriter, void (*part)(struct rewriter *));

/* Copies the production whose code comes next, if the table has it. */
bool rewriter_produce(struct rewriter *rewriter, const struct production *production);

/* These make a substitution of the text from `start` on, which is a type or part of a name. */
void rewriter_remember(struct rewriter *rewriter, size_t start);
void rewriter_remember_name(struct rewriter *rewriter, size_t start);

bool rewriter_sees_substitution(const struct name_reader *reader);
const char *rewriter_read_substitution(struct rewriter *rewriter);

void rewrite_identifier(struct rewriter *rewriter);
void rewrite_dimension(struct rewriter *rewriter);
void rewrite_type(struct rewriter *rewriter);
void rewrite_expression(struct rewriter *rewriter);
void rewrite_template_parameter(struct rewriter *rewriter);
void rewrite_template_argument(struct rewriter *rewriter);
void rewrite_template_arguments(struct rewriter *rewriter); /* if any come next */
void rewrite_name(struct rewriter *rewriter);

/* `module` is a substitution that came before it, or empty. */
void rewrite_unqualified_name(struct rewriter *rewriter, const char *module);

/* A function or an object. False if that was a name alone. */
bool rewrite_encoding(struct rewriter *rewriter, bool with_parameters);
