#include "analysis/own_code.h"

#include "analysis/code_kind.h"
#include "base/placeholders.h"
#include "base/qualified_name.h"
#include "symbols/spelling.h"

#define NO_NAMESPACE "[none]"

enum {
	SHORTEST_PROGRAM_NAME = 4
};

/* Each list has its words between spaces. */
static const char rust_runtime[] = " std core alloc __rustc compiler_builtins panic_unwind ";
static const char rust_libraries[] =
	" tokio tokio_util futures futures_util futures_core futures_executor futures_task mio"
	" async_std hashbrown indexmap smallvec bytes serde serde_json rayon rayon_core hyper h2"
	" tower crossbeam_channel crossbeam_deque crossbeam_epoch parking_lot parking_lot_core"
	" regex regex_automata memchr tracing tracing_core ";
static const char cxx_libraries[] = " std __gnu_cxx __cxxabiv1 __pstl boost absl Eigen fmt tbb"
				    " tcmalloc nlohmann asio spdlog ";
static const char go_library[] =
	" archive bufio bytes compress container context crypto database encoding errors fmt hash"
	" html image internal io iter log maps math mime net os path reflect regexp runtime slices"
	" sort strconv strings sync syscall text time unicode vendor ";
static const char java_library[] = " java javax jdk sun scala kotlin ";
static const char erlang_library[] =
	" erlang erts_internal erts_beamasm init lists maps sets gb_trees dict queue ets binary "
	"string unicode io io_lib io_lib_format file gen gen_server gen_statem supervisor proc_lib "
	"code code_server"
	" erl_eval erl_prim_loader prim_file prim_inet ";
static const char *const runtime_files[] = { "node:", "System.", "Microsoft.", NULL };

/* These identify a C library or an allocator that is linked in without debug information. */
static const char c_library[] =
	" malloc calloc realloc free cfree memcpy memmove memset memcmp memchr strlen strcmp strcpy"
	" read write qsort clone clone3 start_thread malloc_consolidate sysmalloc ";
static const char *const c_library_prefixes[] = {
	"__",  "_start", "_int_", "_IO_",  "_dl_",         "_Unwind_",        "pthread_",
	"je_", "mi_",    "tc_",   "_rjem", "operator new", "operator delete", NULL
};

static const char *const system_directories[] = { "/lib/",          "/lib64/",     "/usr/lib",
						  "/usr/local/lib", "/nix/store/", "/system/",
						  "/apex/",         NULL };
static const char *const runtime_libraries[] = {
	"libc.so",     "libc-",     "libm.so",    "libstdc++",     "libc++",     "libgcc_s",
	"libstd-",     "ld-",       "libjvm.",    "libjava.",      "libjli.",    "libjimage.",
	"libnio.",     "libpython", "libpthread", "libgomp",       "libomp",     "libnode.",
	"libcoreclr",  "libclrjit", "libhostfxr", "libhostpolicy", "libSystem.", "libjemalloc",
	"libtcmalloc", NULL
};
static const char *const interpreters[] = { "python", "node",   "java",  "ruby",
					    "php",    "dotnet", "beam.", "erl_child_setup",
					    NULL };

/* Where compilers, package managers and projects keep third-party sources. */
static const char *const foreign_directories[] = { "/usr/include/",     "/usr/local/include/",
						   "/usr/lib/",         "/include/c++/",
						   "/lib/gcc/",         "/lib/clang/",
						   "/.cargo/registry/", "/cargo/registry/",
						   "/.cargo/git/",      "/rust/deps/",
						   "/rustlib/src/",     "/pkg/mod/",
						   "/usr/local/go/",    "/third_party/",
						   "/third-party/",     "/3rdparty/",
						   "/vendor/",          "/deps/",
						   "/_deps/",           "/.conan",
						   "/vcpkg_installed/", "/site-packages/",
						   "/node_modules/",    "/sysdeps/",
						   "/lib/python",       NULL };

struct word {
	const char *start;
	size_t length;
};

static bool is_listed(const char *list, struct word word)
{
	for (const char *at = list; word.length && (at = strchr(at, ' ')); at++)
		if (strncmp(at + 1, word.start, word.length) == 0 && at[word.length + 1] == ' ')
			return true;
	return false;
}

static bool contains_any(const char *text, const char *const *pieces)
{
	while (*pieces && !strstr(text, *pieces))
		pieces++;
	return *pieces;
}

static struct word first_qualifier(const char *name)
{
	static const char anonymous[] = "(anonymous namespace)";

	if (!g_str_has_prefix(name_find_outer(name, "::"), "::"))
		return (struct word){ name, 0 };
	if (g_str_has_prefix(name, anonymous))
		return (struct word){ name, strlen(anonymous) };
	return (struct word){ name, name_token_length(name) };
}

/* <Type as Trait> is in the crate of the type, unless another crate has added its trait to that. */
static struct word crate_of_impl(const char *name)
{
	const char *type = name + strspn(name, "<&*[("), *as = name_find_outer(name + 1, " as ");
	static const char *const modifiers[] = { "mut ", "const ", "dyn ", NULL };

	if (starts_with_any(type, modifiers))
		type = strchr(type, ' ') + 1;

	size_t length = name_token_length(type);
	struct word of_type = { type, *type && g_str_has_prefix(type + length, "::") ? length : 0 };
	struct word of_trait = first_qualifier(*as == ' ' ? as + strlen(" as ") : "");

	if (of_type.length && !is_listed(rust_runtime, of_type))
		return of_type;
	if (of_trait.length && !(of_type.length && is_listed(rust_runtime, of_trait)))
		return of_trait;
	return of_type.length ? of_type : (struct word){ "core", strlen("core") };
}

/* Go has example.com/a/b.(*Type).Method, and Java a.b.Class.method. */
static struct word package_of(const struct function *function)
{
	const char *name = function->name, *end = name + strcspn(name, "([< :");
	const char *slash = memrchr(name, '/', (size_t)(end - name));
	const char *from = slash ? slash : name, *dot = memchr(from, '.', (size_t)(end - from));

	if (dot && code_kind_of(function) == CODE_JIT)
		for (const char *next; g_ascii_islower(dot[1]) &&
				       (next = memchr(dot + 1, '.', (size_t)(end - dot - 1)));)
			dot = next;
	return (struct word){ name, dot && !g_ascii_isdigit(dot[1]) ? (size_t)(dot - name) : 0 };
}

static struct word namespace_of(const struct function *function)
{
	if (!function->symbol)
		return (struct word){ "", 0 };
	if (function->name[0] == '<')
		return crate_of_impl(function->name);

	struct word qualifier = first_qualifier(function->name);

	return qualifier.length ? qualifier : package_of(function);
}

void function_append_namespace(const struct function *function, GString *out)
{
	struct word word = namespace_of(function);

	if (word.length)
		g_string_append_len(out, word.start, (gssize)word.length);
	else
		g_string_append(out, NO_NAMESPACE);
}

static bool is_foreign_object(const struct object *object, bool has_generated_code)
{
	if (object->kind == OBJECT_UNKNOWN || object->kind == OBJECT_VDSO ||
	    object_in_kernel(object))
		return true;
	if (object->kind == OBJECT_SCRIPT)
		return contains_any(object->path, foreign_directories) ||
		       g_str_has_prefix(object->path, "<frozen ");
	if (object->kind != OBJECT_FILE)
		return false;
	if (!is_shared_library(object))
		return has_generated_code && (starts_with_any(object->name, interpreters) ||
					      starts_with_any(object->name, runtime_files));
	return starts_with_any(object->path, system_directories) ||
	       starts_with_any(object->name, runtime_libraries) ||
	       contains_any(object->path, foreign_directories);
}

static bool is_foreign_file(const char *path)
{
	return contains_any(path, foreign_directories) ||
	       (g_str_has_prefix(path, "/rustc/") && strstr(path, "/library/"));
}

static bool is_foreign_own_file(const struct object *file)
{
	return starts_with_any(file->path, runtime_files) || is_foreign_file(file->path) ||
	       (g_str_has_suffix(file->name, ".beam") &&
		is_listed(erlang_library, (struct word){ file->name, strcspn(file->name, ".") }));
}

/* Any program may use these names, so some are checked only if the source file is unknown. */
static bool is_foreign_name(const struct function *function, bool has_file)
{
	const char *name = function->name;
	struct word space = namespace_of(function);
	struct word root = { space.start, MIN(space.length, strcspn(space.start, "/.")) };

	if (function->object->kind == OBJECT_SCRIPT)
		return false;
	if (g_str_has_suffix(name, "@plt"))
		return true;
	if (code_kind_of(function) == CODE_JIT)
		return is_listed(java_library, root) || is_foreign_file(name) ||
		       strstr(name, " node:") || strcmp(name, "Interpreter") == 0 ||
		       (function->has_own_file && is_foreign_own_file(function->object));
	if (symbol_is_rust(function->symbol) || name[0] == '<')
		return is_listed(rust_runtime, space) ||
		       (!has_file && is_listed(rust_libraries, space));
	if (strstr(name, "::"))
		return is_listed(cxx_libraries, space);
	if (space.length)
		return is_listed(go_library, root) &&
		       (root.length == space.length || root.start[root.length] == '/');
	return !has_file && (is_listed(c_library, (struct word){ name, strlen(name) }) ||
			     starts_with_any(name, c_library_prefixes));
}

bool function_looks_foreign(const struct function *function)
{
	return is_foreign_object(function->object, false) ||
	       (function->symbol && is_foreign_name(function, false));
}

/* By the id that a function is shown as: a source file of it, the program's own if any is. */
static const char **find_files(struct profile *profile)
{
	struct names *names = profile->names;
	const struct source_line *lines = names_lines(names, profile);
	const char **files = big_new(const char *, names->function_count);

	for (uint32_t frame = 0; frame < names->first_frame[names->location_count]; frame++) {
		const char *file = lines[frame].file;
		const char **known =
			&files[names->functions[names->frame_functions[frame]]->shown_as];

		if (file && file != *known && (!*known || is_foreign_file(*known)))
			*known = file;
	}
	return files;
}

static bool has_generated_code(const struct names *names)
{
	for (uint32_t id = 0; id < names->function_count; id++)
		if (names->functions[id]->object->kind == OBJECT_SCRIPT ||
		    (names->functions[id]->symbol &&
		     code_kind_of(names->functions[id]) == CODE_JIT))
			return true;
	return false;
}

/* The program of clang-14 lies in libclang-cpp.so, wherever that is installed. */
static bool is_named_after_program(const struct object *library, const GPtrArray *programs)
{
	if (!g_str_has_prefix(library->name, "lib") ||
	    starts_with_any(library->name, runtime_libraries))
		return false;
	for (guint i = 0; i < programs->len; i++) {
		const char *program = programs->pdata[i];
		size_t length = strcspn(program, "-+.0123456789");

		if (length >= SHORTEST_PROGRAM_NAME &&
		    strncmp(library->name + strlen("lib"), program, length) == 0)
			return true;
	}
	return false;
}

/* conda keeps libraries under the interpreter's prefix. */
static GStrv find_interpreter_libraries(const struct profile *profile)
{
	g_autoptr(GStrvBuilder) folders = g_strv_builder_new();

	for (uint32_t id = 0; id < profile->object_count; id++) {
		const struct object *object = profile_object(profile, id);
		const char *end =
			object_is_interpreter(object) ? g_strrstr(object->path, "/bin/") : NULL;
		g_autofree char *folder =
			end ? g_strdup_printf("%.*s/lib/", (int)(end - object->path), object->path)
			    : NULL;

		if (folder)
			g_strv_builder_add(folders, folder);
	}
	return g_strv_builder_end(folders);
}

static bool *find_foreign_objects(const struct profile *profile)
{
	g_autoptr(GPtrArray) programs = g_ptr_array_new();
	bool *foreign = g_new(bool, profile->object_count);
	bool generated = has_generated_code(profile->names);
	g_auto(GStrv) libraries = find_interpreter_libraries(profile);

	for (uint32_t id = 0; id < profile->object_count; id++) {
		const struct object *object = profile_object(profile, id);

		foreign[id] = is_foreign_object(object, generated) ||
			      starts_with_any(object->path, (const char *const *)libraries);
		if (!foreign[id] && object->kind == OBJECT_FILE && object->executable &&
		    !is_shared_library(object))
			g_ptr_array_add(programs, (char *)object->name);
	}
	for (uint32_t id = 0; id < profile->object_count; id++)
		foreign[id] = foreign[id] &&
			      !is_named_after_program(profile_object(profile, id), programs);
	return foreign;
}

/* These stand for time of the user's threads, which has no code to go to. */
static bool is_placeholder(const struct function *function)
{
	static const char *const names[] = { NOT_SAMPLED_NAME, NO_STACK_NAME, RUNNABLE_NAME, NULL };

	return function->object->kind == OBJECT_UNKNOWN && g_strv_contains(names, function->name);
}

/* By object. Where a JIT says which files its functions are from, what has none is a stub. */
static bool *find_objects_with_files(const struct profile *profile)
{
	bool *found = g_new0(bool, profile->object_count);

	for (uint32_t id = 0; id < profile->names->function_count; id++)
		found[profile->names->functions[id]->object_id] |=
			profile->names->functions[id]->has_own_file;
	return found;
}

void mark_foreign_functions(struct profile *profile, bool *marks)
{
	const struct names *names = profile->names;
	g_autofree const char **files = find_files(profile);
	g_autofree bool *foreign_objects = find_foreign_objects(profile);
	g_autofree bool *with_files = find_objects_with_files(profile);

	for (uint32_t id = HIDDEN_FUNCTION + 1; id < names->function_count; id++) {
		const struct function *function = names->functions[names->functions[id]->shown_as];
		const char *file = files[function->id];
		bool is_stub = with_files[function->object_id] && !function->has_own_file;

		marks[id] |= (foreign_objects[function->object_id] && !is_placeholder(function)) ||
			     is_stub || (file && is_foreign_file(file)) ||
			     (function->symbol && is_foreign_name(function, file));
	}
}
