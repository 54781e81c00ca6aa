/*
 * A chain fixer's view of a process's code, by run-time address: its functions, their instructions,
 * and where their calls lead.
 */
#pragma once

#include "model/region_cache.h"
#include "unwind/chain_fixer.h"
#include "unwind/memo.h"
#include "unwind/row.h"

/* The segment of an object that was read last, which takes no lock to read again. */
struct known_code {
	struct site site;
	struct bytes bytes;
	const struct machine *machine;
};

enum {
	KNOWN_CODE_COUNT = 32,
	PROLOGUE_SIZE = 64, /* a function that makes a frame does so within that many bytes */
};

struct chain_fixer {
	const struct model *model;
	struct symbolizer *symbolizer;
	const struct seen_calls *seen;
	uint32_t space;
	uint64_t moment;
	struct region_cache regions;
	bool followed_import; /* since this was last cleared */

	/* The keys are sites, so the entries stay valid after a batch. */
	struct known_code code[KNOWN_CODE_COUNT]; /* by object */
	struct memo functions;                    /* struct known_function */
	struct memo calls;                        /* struct known_call */
	struct memo callers; /* struct known_pair: a leaf's function and a call's target */
	struct memo returns; /* struct known_pair: a function and a place in its likely caller */
	struct memo fits;    /* struct known_pair: a function and a call that may have led to it */
	struct memo facts;   /* struct known_fact */
};

/* Its size is 0 where no function is known. */
struct extent {
	uint64_t start, size;
	struct site site; /* of the start */

	bool is_stub;
};

struct known_function {
	struct site site;
	uint32_t before, size; /* it starts that many bytes before the site */
	bool is_stub;
};

/* Works out something about one place in the code. */
typedef unsigned fact_fn(struct chain_fixer *fixer, uint64_t address);

struct known_fact {
	struct site site;
	fact_fn *question;
	unsigned answer;
};

struct known_call {
	struct site site;
	struct called_function called;
};

struct known_pair {
	struct site first, second;
	int64_t distance; /* from the second to the answer */
	uint32_t space;   /* for which it holds; NO_ID: for all */
	uint32_t answer;  /* a kind that the caller defines, or the answer's object */
};

/* The rest of a function or segment. `machine` is NULL where the code cannot be read. */
struct code {
	uint64_t address;
	struct bytes bytes;
	const struct machine *machine;
};

/* Where a call or jump leads: to a function that another file may define, or else to an address. */
struct destination {
	const char *import; /* may end in "@plt" */
	uint64_t address;   /* 0: unknown. For an import, that of its stub if it has one */
};

static inline bool extent_holds(struct extent extent, uint64_t address)
{
	return address - extent.start < extent.size;
}

static inline bool sites_equal(struct site a, struct site b)
{
	return a.offset == b.offset && a.object == b.object;
}

static inline uint64_t site_key(struct site site)
{
	return site.offset + (site.object << 32);
}

static inline uint64_t pair_key(struct site first, struct site second)
{
	return site_key(first) * 0x10001 + site_key(second);
}

/* NULL, with the site untouched, where nothing is mapped. */
const struct mapping *code_locate(struct chain_fixer *fixer, uint64_t address, struct site *site);

/* Caches the answer for each site. 0 where nothing is mapped. */
unsigned code_fact(struct chain_fixer *fixer, fact_fn *question, uint64_t address);

struct extent code_function_at(struct chain_fixer *fixer, uint64_t address);

/* NULL if the function has none. */
const char *code_name_at(struct chain_fixer *fixer, struct site site);

/* Reads only files: the kernel's code loads slowly, and JITs have their own conventions. */
struct code code_read(struct chain_fixer *fixer, uint64_t address, uint64_t size);

/* Steps over one instruction. False at the end, and at bytes that are not understood. */
bool code_next(struct code *code, struct decoded_instruction *instruction);

/* Of length 0 if no call ends there, or the code cannot be read. */
struct decoded_instruction code_call_before(struct chain_fixer *fixer, uint64_t return_address);

/* The target of an instruction that ends at `end`. */
struct destination code_destination(struct chain_fixer *fixer, uint64_t end,
				    struct decoded_instruction instruction);

/* The address of the function that the process has bound it to; 0 if that is not certain. */
uint64_t code_bind(struct chain_fixer *fixer, struct destination destination);

struct call_sites {
	size_t count;
	uint64_t nearest; /* the return address of the last one up to `near`, or else the first's */
};

struct call_sites code_find_direct_calls(struct code caller, uint64_t callee, uint64_t near);

/* The same, or else the calls through stubs and slots, which are slower to find. */
struct call_sites code_find_calls(struct chain_fixer *fixer, struct extent caller,
				  struct extent callee, uint64_t near);

/* False where the file has no unwind table for the address. */
bool code_outline_at(struct chain_fixer *fixer, uint64_t address, bool with_debug_frame,
		     struct row_outline *outline);

enum call_fit {
	FIT_NONE,     /* there is no call, or it leads elsewhere */
	FIT_POSSIBLE, /* the code does not show where it leads */
	FIT_CERTAIN,
};

/* Whether the call before a return address leads to the function at `inside`, also by jumps. */
enum call_fit code_call_fit(struct chain_fixer *fixer, uint64_t return_address, uint64_t inside);
