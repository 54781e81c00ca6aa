/* C++ and Rust through libiberty. */
#include "symbols/mangling/schemes.h"

#include "symbols/mangling/cxx_cost.h"
#include "symbols/mangling/cxx_rewrite.h"

#include <demangle.h>
#include <glib.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
	/* Between two pieces of a Rust name, libiberty may read the whole symbol again. */
	MAX_RUST_STEPS = 128 * 1024 * 1024,
	BINDER_STEPS = 512, /* for the up to 63 lifetimes of a binder that is not huge */
};

struct job {
	const char *mangled;
	struct demangle_component *tree; /* if it is parsed already */
	int options;
	size_t pieces_left;
	GString *text;
	jmp_buf overflow;
};

static void append(const char *piece, size_t length, void *context)
{
	struct job *job = context;

	if (job->text->len + length > MAX_DEMANGLED_LENGTH || !job->pieces_left--)
		longjmp(job->overflow, 1);
	g_string_append_len(job->text, piece, (gssize)length);
}

static char *run(struct job *job, int (*demangler)(struct job *))
{
	job->text = g_string_new(NULL);
	if (setjmp(job->overflow))
		return g_string_free(job->text, true);
	return g_string_free(job->text, !demangler(job));
}

static int options_for(bool full)
{
	return full ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;
}

static int print_rust(struct job *job)
{
	return rust_demangle_callback(job->mangled, job->options, append, job);
}

static bool is_binder(const char *letter)
{
	return letter[-1] == 'F' || letter[-1] == 'D';
}

static char *run_rust(const char *mangled, bool full)
{
	size_t steps_to_read = strlen(mangled);

	for (const char *at = mangled; (at = strchr(at + 1, 'G'));)
		steps_to_read += is_binder(at) ? BINDER_STEPS : 0;

	struct job job = {
		.mangled = mangled,
		.options = options_for(full),
		.pieces_left = MAX_RUST_STEPS / steps_to_read,
	};

	return run(&job, print_rust);
}

/*
 * Rust's "FG" and "DG" precede a count of lifetimes, which libiberty counts through even where it
 * prints nothing. The letters also occur in identifiers and hashes, but only there can the G be
 * changed without spoiling the name.
 */
static bool has_huge_binder(const char *mangled, bool full)
{
	g_autofree char *probe = g_strdup(mangled);
	bool suspect = false;

	for (char *at = probe; (at = strchr(at + 1, 'G'));) {
		if (is_binder(at) && g_ascii_isalnum(at[1]) && g_ascii_isalnum(at[2])) {
			*at = 'H';
			suspect = true;
		}
	}

	g_autofree char *name = suspect ? run_rust(probe, full) : NULL;

	return suspect && !name;
}

char *demangle_rust(const char *mangled, bool full)
{
	/* The older scheme ends in a hash. */
	if (mangled[1] == 'R' ? has_huge_binder(mangled, full) : !strstr(mangled, "17h"))
		return NULL;
	return run_rust(mangled, full);
}

static int print_cxx(struct job *job)
{
	return job->tree ? cplus_demangle_print_callback(job->options, job->tree, append, job)
			 : cplus_demangle_v3_callback(job->mangled, job->options, append, job);
}

static char *run_cxx(const char *mangled, bool full, bool plain)
{
	/* The library's own limit would refuse every name of more than 1,024 bytes. */
	struct job job = {
		.mangled = mangled,
		.options = options_for(full) | DMGL_NO_RECURSE_LIMIT,
		.pieces_left = SIZE_MAX,
	};
	void *array = NULL;

	if (!cxx_is_cheap_to_parse(mangled))
		return NULL;
	if (plain)
		return run(&job, print_cxx);
	job.tree = cplus_demangle_v3_components(mangled, job.options, &array);

	char *name = job.tree && cxx_is_safe_to_print(mangled, job.tree, array)
			     ? run(&job, print_cxx)
			     : NULL;

	free(array);
	return name;
}

/* Asked for a tree, libiberty chooses between two forms of "sr" by a variable that it never set. */
static bool may_have_ambiguous_scopes(const char *mangled)
{
	for (const char *at = mangled; (at = strstr(at, "sr")); at++)
		if (!g_ascii_isupper(at[2]) || strchr("CUL", at[2]))
			return true;
	return false;
}

/*
 * libiberty reads the parameters wrongly after a constructor's ABI tag, as in C2B3tag, and after a
 * compiler's own template, as in u7__decay.
 */
static bool may_be_misread(const char *mangled)
{
	for (const char *at = mangled; (at = strpbrk(at + 1, "Cu"));) {
		const char *after = at + 1;

		while (g_ascii_isdigit(*after))
			after++;
		if (after > at + 1 && g_str_has_prefix(after, *at == 'C' ? "B" : "__"))
			return true;
	}
	return false;
}

static char *run_rewritten(const char *mangled, bool full)
{
	g_autofree char *rewritten = cxx_rewrite(mangled, full);

	return rewritten ? run_cxx(rewritten, full, false) : NULL;
}

char *demangle_cxx(const char *mangled, bool full)
{
	bool plain = cxx_is_plain(mangled);
	bool as_it_is = (plain || !may_have_ambiguous_scopes(mangled)) &&
			!(full && may_be_misread(mangled));
	char *name = as_it_is ? run_cxx(mangled, full, plain) : NULL;

	return name ? name : run_rewritten(mangled, full);
}
