/* Completes a search log for the user, with advice on how to get the missing names. */
#include "symbols/search_log.h"

#include "symbols/search/evidence.h"
#include "symbols/search/host.h"
#include "symbols/search/running.h"
#include "symbols/state.h"

#include <unistd.h>

static const char *fix_for_file(const struct binary *binary)
{
	if (binary->log.trust == TRUST_NO_FILE && binary->wanted.size)
		return "put the file with this build ID, or its debug file, in a --debug-dir; "
		       "or try --debuginfod";
	if (binary->log.trust == TRUST_NO_FILE && search_log_has_refusal(&binary->log) &&
	    host_is_recorded(binary_recording(binary)))
		return "name a copy of the file that ran with --symfs, or record with "
		       "--buildid-mmap";
	if (binary->log.trust == TRUST_NO_FILE)
		return "name a copy of the recorded machine's files with --symfs (--symfs / "
		       "accepts this machine's files), or record with --buildid-mmap";
	return "install its debug symbols, put its debug file in a --debug-dir, or try "
	       "--debuginfod";
}

static const char *fix_for(const struct binary *binary)
{
	static const char *const fixes[] = {
		[OBJECT_UNKNOWN] = "nothing was mapped at these addresses; where they are callers, "
				   "build with frame pointers or record with --call-graph dwarf",
		[OBJECT_VDSO] = "copy ~/.debug from the recorded machine (perf archive); "
				"only the vDSO's exported functions have names",
		[OBJECT_MEMORY] = JIT_FIX,
		[OBJECT_JITDUMP] = "put the jitdump in a --debug-dir",
		[OBJECT_KERNEL] = "name the recorded kernel's /proc/kallsyms, copied as root, with "
				  "--kallsyms, or its image with --vmlinux",
		[OBJECT_MODULE] = "name the recorded kernel's /proc/kallsyms, copied as root, with "
				  "--kallsyms, or put the module in a --debug-dir",
		[OBJECT_KSYMBOL] = NULL,
	};
	enum object_kind kind = binary->object->kind;

	if (binary->log.has_symbols || (kind == OBJECT_MEMORY && !binary->object->executable))
		return NULL;
	if (object_is_hidden_kernel(binary->object))
		return HIDDEN_KERNEL_FIX;
	return kind == OBJECT_FILE ? fix_for_file(binary) : fixes[kind];
}

/* The paths under /proc of another user's process can be seen, but not followed. */
static bool is_inaccessible(const struct binary *binary)
{
	const struct model *model = binary->symbolizer->model;
	g_autoptr(GArray) holders = model_list_mappers(model, binary->object, 1);
	uint32_t space = holders->len ? g_array_index(holders, struct mapper, 0).space
				      : binary->object->space;
	struct process process = model_process(model, space);
	g_autofree char *root = g_strdup_printf("/proc/%u/root", process.pid);

	return process.ended == NOT_ENDED &&
	       running_start_ns(process.pid) <= model->recording->mtime_ns &&
	       access(root, F_OK) != 0;
}

static void explain_container(const struct binary *binary, struct search_log *log)
{
	const struct model *model = binary->symbolizer->model;
	const struct object *object = binary->object;
	struct running_process process;

	if (log->trust != TRUST_NO_FILE || !log->fix || object_in_kernel(object) ||
	    object->kind == OBJECT_UNKNOWN || object->kind == OBJECT_VDSO)
		return;

	bool accessible = running_find_contained(model, object, &process);

	log->in_container = accessible || was_in_container(model, object);
	if (!log->in_container || accessible)
		return;
	if (is_inaccessible(binary))
		log->fix = "its container still runs: run perfdive as root, which may read "
			   "/proc/PID/root";
	else if (object->kind == OBJECT_FILE)
		log->fix =
			"it was in a container: open the recording while that still runs, and keep "
			"the names with `perfdive extract --embed-symbols`; or name the image's "
			"files with --symfs";
	else
		log->fix =
			"it was in a container: open the recording while that still runs; or copy "
			"the JIT's file to a --debug-dir, with the host's PID in its name";
}

static int compare_notes(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct search_log *symbolizer_explain(struct symbolizer *symbolizer, uint32_t object)
{
	struct binary *binary = symbolizer_lock_binary(symbolizer, object);

	binary_need_embedded(binary);
	binary_need_names(binary);
	binary_need_debug_info(binary);

	struct search_log *log = g_memdup2(&binary->log, sizeof *log);

	log->attempts = g_array_copy(log->attempts);
	log->notes = g_ptr_array_copy(log->notes, NULL, NULL);
	g_ptr_array_sort(log->notes, compare_notes);
	log->fix = fix_for(binary);
	explain_container(binary, log);
	binary_unlock(binary);
	return log;
}

const char *symbolizer_vmlinux_refusal(struct symbolizer *symbolizer)
{
	if (!symbolizer->store->options.vmlinux || symbolizer->kernel == NO_ID)
		return NULL;

	struct binary *kernel = symbolizer_lock_binary(symbolizer, symbolizer->kernel);

	binary_need_image(kernel);

	const char *reason = log_refusal_of(kernel, symbolizer->store->options.vmlinux);

	binary_unlock(kernel);
	return reason;
}
