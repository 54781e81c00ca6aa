/*
 * Where an object's names came from, or why it has none: every place that was looked at, in order,
 * with what was found there.
 */
#pragma once

#include "symbols/symbolizer.h"

enum trust {
	TRUST_NO_FILE,    /* nothing was accepted */
	TRUST_UNVERIFIED, /* no build ID to compare, but nothing contradicts the file */
	TRUST_VOUCHED,    /* no build ID to compare, but the user named the file */
	TRUST_VERIFIED,   /* by its build ID, or because the recording itself holds the names */
};

enum verdict {
	VERDICT_USED,
	VERDICT_ABSENT,
	VERDICT_REFUSED,
};

struct attempt {
	const char *path;
	enum verdict verdict;
	const char *reason;       /* what it was used for, or why not; may be empty */
	struct build_id build_id; /* the file's own */
};

/* The strings live as long as the symbolizer. They may quote the recording: make them printable. */
struct search_log {
	enum trust trust;
	struct build_id found; /* of the file in use, or else of the first one refused */
	bool has_symbols;      /* more than a stripped file's exports */
	bool has_debug_info;
	bool in_container; /* the process had another root than ours */
	GArray *attempts;  /* struct attempt */
	GPtrArray *notes;  /* const char *: what limits the result, such as an unreadable .dwp */
	const char *fix;   /* what would bring the missing names; NULL if nothing is known to */
};

/* Completes the search for the object's files if need be, and returns a copy of its log. */
struct search_log *symbolizer_explain(struct symbolizer *symbolizer, uint32_t object);
void search_log_free(struct search_log *log);
DEFINE_OWNED(search_log);

bool search_log_has_refusal(const struct search_log *log);

/* The same as the log's `trust`, but cheap: it does not look for debug information. */
enum trust symbolizer_trust(struct symbolizer *symbolizer, uint32_t object);

/* The object's build ID after checking: the build-ID table can have the ID of another file. */
struct build_id symbolizer_build_id(struct symbolizer *symbolizer, uint32_t object);

/* Whether symbolizer_build_id can differ from the object's recorded ID. Opens no file. */
bool symbolizer_may_distrust_id(const struct symbolizer *symbolizer, uint32_t id);

#define JIT_FIX \
	"perfdive record -- COMMAND gets names from Node 14, Java 16, .NET, Erlang 24 and later " \
	"ones; another JIT must write /tmp/perf-PID.map, which may also lie in a --debug-dir"
#define HIDDEN_KERNEL_FIX \
	"its addresses were hidden; record with CAP_SYSLOG, as root has outside a container, and " \
	"with sysctl kernel.kptr_restrict at 1 or 0"

/* "PATH: REASON" for a file that was found but could not be mapped; NULL if there was none. */
const char *symbolizer_unmapped_file(struct symbolizer *symbolizer);

/* Why the file given with --vmlinux is not the recorded kernel's; NULL if it is, or none was. */
const char *symbolizer_vmlinux_refusal(struct symbolizer *symbolizer);

/* "unverified", "refused" */
const char *trust_text(enum trust trust);
const char *verdict_text(enum verdict verdict);

struct build_id_text {
	char text[2 * sizeof((struct build_id *)0)->bytes + 1];
};

/* In hex; empty for none. */
struct build_id_text build_id_text(const struct build_id *id);
