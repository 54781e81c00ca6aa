#include "support/subject.h"
#include "support/workshop.h"
#include "symbols/search/places.h"

#include <sys/utsname.h>

#define BUILD "gcc -g -fPIC -shared -nostdlib lib.c "

static uint64_t hidden;

static int build_libraries(void **state)
{
	int result = sandbox_enter(state);

	sandbox_write("lib.c", "static int NAME(int x) { return x + 1; }\n"
			       "int exported(int x) { return NAME(x); }\n");
	sandbox_run(BUILD
		    "-DNAME=hidden -Wl,--build-id -o full.so\n" BUILD
		    "-DNAME=hidden -Wl,--build-id=md5 -o md5.so\n" BUILD
		    "-DNAME=hidden -Wl,--build-id=none -o anonymous.so\n" BUILD
		    "-DNAME=impostor -Wl,--build-id -o impostor.so\n"
		    "objcopy --only-keep-debug full.so full.debug; strip -o stripped.so full.so");
	hidden = SUBJECT_BASE + sandbox_symbol("full.so", "hidden");
	return result;
}

static int clear_away(void **state G_GNUC_UNUSED)
{
	sandbox_run("rm -rf app* dir root .debug");
	return 0;
}

static struct subject *subject_of_copy(const char *file)
{
	sandbox_run("cp %s app.so", file);
	return subject_of("app.so");
}

/* Copies a file to where its build ID leads below a directory. */
static void file_by_id(const char *file, const char *directory, const char *suffix)
{
	const char *id = sandbox_build_id(file);

	sandbox_run("install -D %s %s/.build-id/%.2s/%s%s", file, directory, id, id + 2, suffix);
}

static void a_rebuilt_file_is_refused_and_the_cache_serves(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_copy("full.so");

	sandbox_run("cp impostor.so app.so");
	assert_string_equal(subject_name(subject, hidden), "?");

	const struct search_log *log = subject_log(subject, hidden);

	assert_int_equal(log->trust, TRUST_NO_FILE);
	assert_refused(log, "/app.so", "build ID differs");
	assert_string_equal(build_id_text(&log->found).text, sandbox_build_id("impostor.so"));

	for (const char *const *suffix = (const char *const[]){ "/elf", "", NULL }; *suffix;
	     suffix++) {
		sandbox_run("rm -rf .debug");
		file_by_id("full.so", ".debug", *suffix);
		subject_unload(subject);
		assert_string_equal(subject_name(subject, hidden), "hidden");
		assert_string_equal(build_id_text(&subject_log(subject, hidden)->found).text,
				    sandbox_build_id("full.so"));
	}
}

static void a_padded_build_id_matches_and_is_looked_up(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_copy("md5.so");

	sandbox_run("rm app.so");
	file_by_id("md5.so", ".debug", "/elf");
	assert_string_equal(
		subject_name(subject, SUBJECT_BASE + sandbox_symbol("md5.so", "hidden")), "hidden");
}

static void debug_files_are_found_in_every_usual_place(void **state G_GNUC_UNUSED)
{
	static const char *const places[] = {
		"dir/app.so",
		"dir/app.so.debug",
		"dir/$PWD/app.so.debug",
		"dir/link.debug",
		"dir/$PWD/link.debug",
		".debug/link.debug",
		"dir/.build-id/$ID.debug",
		".debug/.build-id/$ID/debug",
	};
	const char *id = sandbox_build_id("full.so");

	sandbox_run("cp full.debug link.debug\n"
		    "objcopy --add-gnu-debuglink=link.debug stripped.so app.so; rm link.debug");

	OWNED(subject) *subject = subject_of("app.so");

	subject_add_debug_dir(subject, "dir");
	assert_string_equal(subject_name(subject, hidden), "?");
	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		sandbox_run("rm -rf dir .debug; ID=%.2s/%s; install -D full.debug \"%s\"", id,
			    id + 2, places[i]);
		subject_unload(subject);
		assert_string_equal(subject_name(subject, hidden), "hidden");
		assert_true(subject_log(subject, hidden)->has_debug_info);
	}
}

static void a_debug_file_alone_gives_names(void **state G_GNUC_UNUSED)
{
	require_llvm();
	sandbox_run(BUILD "-DNAME=hidden -Wl,--build-id -fuse-ld=lld -o app.so\n"
			  "objcopy --only-keep-debug app.so app.debug");

	OWNED(subject) *subject = subject_of("app.so");
	uint64_t address = SUBJECT_BASE + sandbox_symbol("app.so", "hidden");

	sandbox_run("rm app.so; install -D app.debug dir/app.so");
	subject_add_debug_dir(subject, "dir");
	assert_string_equal(subject_name(subject, address), "hidden");
	assert_int_equal(subject_symbol(subject, address).address, address - SUBJECT_BASE);
}

static void without_a_build_id_the_link_checksum_decides(void **state G_GNUC_UNUSED)
{
	sandbox_run("objcopy --only-keep-debug anonymous.so app.debug\n"
		    "objcopy -S --add-gnu-debuglink=app.debug anonymous.so app.so");

	OWNED(subject) *subject = subject_of("app.so");
	uint64_t address = SUBJECT_BASE + sandbox_symbol("anonymous.so", "hidden");

	assert_string_equal(subject_name(subject, address), "hidden");
	sandbox_run("echo >> app.debug");
	subject_unload(subject);
	assert_string_equal(subject_name(subject, address), "?");
	assert_refused(subject_log(subject, address), "app.debug", "checksum");
}

static void only_regular_files_are_opened(void **state G_GNUC_UNUSED)
{
	static const char *const makers[] = { "mkfifo", "mkdir", "ln -s /dev/zero" };
	OWNED(subject) *subject = subject_of_copy("full.so");

	for (size_t i = 0; i < G_N_ELEMENTS(makers); i++) {
		sandbox_run("rm -r app.so; %s app.so", makers[i]);
		subject_unload(subject);
		assert_refused(subject_log(subject, hidden), "/app.so", "not a regular file");
	}
}

static struct subject *subject_without_id(struct mmap_record mapping)
{
	struct subject *subject = subject_new();

	subject_add_mapping(subject, mapping);
	return subject;
}

static void assert_distrusted(struct subject *subject, const char *words, bool contradicted)
{
	assert_string_equal(subject_name(subject, hidden), "?");
	assert_refused(subject_log(subject, hidden), "/app.so", words);
	subject_unload(subject);
	subject->options.symfs = (char *)"/";
	assert_string_equal(subject_name(subject, hidden), contradicted ? "?" : "hidden");
	assert_int_equal(subject_log(subject, hidden)->trust,
			 contradicted ? TRUST_NO_FILE : TRUST_VOUCHED);
}

static void an_unsuspicious_file_is_used_unverified(void **state G_GNUC_UNUSED)
{
	sandbox_run("cp full.so app.so");

	OWNED(subject) *subject = subject_without_id(subject_mapping_of("app.so"));
	struct utsname host;

	assert_int_equal(uname(&host), 0);
	builder_string_feature(subject->builder, FEATURE_HOSTNAME, "some-container");
	builder_string_feature(subject->builder, FEATURE_OS_RELEASE, host.release);
	builder_string_feature(subject->builder, FEATURE_ARCH, host.machine);
	subject_load(subject);
	sandbox_run("chmod 700 app.so");
	assert_string_equal(subject_name(subject, hidden), "hidden");
	assert_int_equal(subject_log(subject, hidden)->trust, TRUST_UNVERIFIED);
}

static void another_machine_speaks_against_a_file(void **state G_GNUC_UNUSED)
{
	sandbox_run("cp full.so app.so");

	OWNED(subject) *other_arch = subject_without_id(subject_mapping_of("app.so"));
	OWNED(subject) *other_kernel = subject_without_id(subject_mapping_of("app.so"));

	builder_string_feature(other_arch->builder, FEATURE_ARCH, "vax");
	assert_distrusted(other_arch, "recorded on vax", false);
	builder_string_feature(other_kernel->builder, FEATURE_OS_RELEASE, "2.6.32");
	assert_distrusted(other_kernel, "kernel 2.6.32", false);
}

static void a_change_speaks_against_a_file(void **state G_GNUC_UNUSED)
{
	sandbox_run("cp full.so app.so");

	struct mmap_record mapping = subject_mapping_of("app.so");
	OWNED(subject) *modified = subject_without_id(mapping);

	mapping.path = sandbox_path("app.so (deleted)");

	OWNED(subject) *deleted = subject_without_id(mapping);

	assert_distrusted(deleted, "deleted", true);
	sandbox_run("touch -d tomorrow app.so");
	assert_distrusted(modified, "modified after", true);
}

static void a_mapping_outside_the_code_speaks_against_a_file(void **state G_GNUC_UNUSED)
{
	struct mmap_record mapping = subject_mapping_of("full.so");

	mapping.pgoff += 0x100000;

	OWNED(subject) *subject = subject_without_id(mapping);

	assert_refused(subject_log(subject, hidden), "full.so", "not where the mapping");
}

static void symfs_stands_in_for_the_root(void **state G_GNUC_UNUSED)
{
	sandbox_run("cp impostor.so app.so; mkdir root");

	OWNED(subject) *subject = subject_without_id(subject_mapping_of("app.so"));

	subject->options.symfs = (char *)sandbox_path("root");
	assert_string_equal(subject_name(subject, hidden), "?");
	sandbox_run("install -D stripped.so \"root/$PWD/app.so\"");
	file_by_id("full.debug", "root/usr/lib/debug", ".debug");
	subject_unload(subject);
	assert_string_equal(subject_name(subject, hidden), "hidden");
}

static void a_foreign_vdso_comes_only_from_the_cache(void **state G_GNUC_UNUSED)
{
	struct mmap_record mapping = { .start = SUBJECT_BASE,
				       .length = 0x100000,
				       .path = "[vdso]" };
	OWNED(subject) *unidentified = subject_without_id(mapping);
	OWNED(subject) *subject = subject_without_id(mapping);

	assert_int_equal(subject_log(unidentified, hidden)->trust, TRUST_NO_FILE);
	subject_record_build_id(subject, "[vdso]", sandbox_build_id("full.so"));
	assert_int_equal(subject_log(subject, hidden)->trust, TRUST_NO_FILE);
	file_by_id("full.so", ".debug", "/vdso");
	subject_unload(subject);
	assert_string_equal(subject_name(subject, hidden), "hidden");
}

static void debians_debug_package_is_found(void **state G_GNUC_UNUSED)
{
	struct symbol_options options = { .debug_dirs = g_ptr_array_new() };
	struct object kernel = { .kind = OBJECT_KERNEL, .path = "[kernel.kallsyms]_text" };
	struct build_id id = subject_build_id("abcd");

	g_ptr_array_add(options.debug_dirs, (char *)"/d");

	g_autoptr(GPtrArray) images = places_of_image(&options, &kernel, &id, "6.1");
	g_autoptr(GPtrArray) modules =
		places_of_debug_file(&options, "/usr/lib/modules/6.1/ext4.ko.xz", &id, NULL);

	assert_true(
		g_ptr_array_find_with_equal_func(images, "/d/boot/vmlinux-6.1", g_str_equal, NULL));
	assert_true(g_ptr_array_find_with_equal_func(modules, "/d/lib/modules/6.1/ext4.ko",
						     g_str_equal, NULL));
	g_ptr_array_unref(options.debug_dirs);
}

static void a_shared_object_is_read_once(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *owner = subject_of_copy("full.so");
	OWNED(subject) *borrower = subject_of("app.so");
	const char *name = subject_name(owner, hidden);
	uint32_t object = subject_place(borrower, hidden).object;

	sandbox_run("rm app.so");
	symbolizer_share(borrower->symbolizer, object, owner->symbolizer,
			 subject_place(owner, hidden).object);
	assert_ptr_equal(subject_name(borrower, hidden), name);
}

static void assert_unusable(struct symbol_options options, const char *message)
{
	g_autoptr(GError) error = NULL;

	assert_false(symbol_options_check(&options, &error));
	assert_string_equal(error->message, message);
}

static void unusable_options_are_named(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) directories = g_ptr_array_new();
	struct symbol_options good = { (char *)".", (char *)"app.txt", (char *)"full.so",
				       .debug_dirs = directories };

	sandbox_write("app.txt", "ffffffff81000000 T _text\n");
	assert_true(symbol_options_check(&good, NULL));
	sandbox_write("app.txt", "0000000000000000 T _text\n");
	assert_unusable(good,
			"--kallsyms app.txt: its addresses are hidden (kernel.kptr_restrict)");
	assert_unusable((struct symbol_options){ .kallsyms = (char *)"lib.c" },
			"--kallsyms lib.c: no line is plain text of the form ADDRESS TYPE NAME");
	assert_unusable((struct symbol_options){ .vmlinux = (char *)"lib.c" },
			"--vmlinux lib.c: not an ELF file");
	assert_unusable((struct symbol_options){ .vmlinux = (char *)"stripped.so" },
			"--vmlinux stripped.so: it has no symbols");
	assert_unusable((struct symbol_options){ .symfs = (char *)"lib.c" },
			"--symfs lib.c: not a directory");
	g_ptr_array_add(directories, (char *)"absent");
	assert_unusable(good, "--debug-dir absent: No such file or directory");
}

#define TEST(function) cmocka_unit_test_teardown(function, clear_away)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_rebuilt_file_is_refused_and_the_cache_serves),
		TEST(a_padded_build_id_matches_and_is_looked_up),
		TEST(debug_files_are_found_in_every_usual_place),
		TEST(a_debug_file_alone_gives_names),
		TEST(without_a_build_id_the_link_checksum_decides),
		TEST(only_regular_files_are_opened),
		TEST(an_unsuspicious_file_is_used_unverified),
		TEST(another_machine_speaks_against_a_file),
		TEST(a_change_speaks_against_a_file),
		TEST(a_mapping_outside_the_code_speaks_against_a_file),
		TEST(symfs_stands_in_for_the_root),
		TEST(a_foreign_vdso_comes_only_from_the_cache),
		TEST(a_shared_object_is_read_once),
		TEST(debians_debug_package_is_found),
		TEST(unusable_options_are_named),
	};

	return cmocka_run_group_tests(tests, build_libraries, sandbox_leave);
}
