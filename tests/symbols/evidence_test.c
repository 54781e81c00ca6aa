#include "support/subject.h"
#include "support/workshop.h"
#include "symbols/binary.h"
#include "symbols/files/contents.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define BUILD "gcc -g -fPIC -shared -nostdlib -Wl,--build-id lib.c "
#define SECOND_NS INT64_C(1000000000)

static uint64_t hidden;

static int build_libraries(void **state)
{
	int result = sandbox_enter(state);

	/* Large enough to be mapped rather than copied. */
	sandbox_write("lib.c", "char ballast[99999] = { 1 };\n"
			       "static int NAME(int x) { return x + 1; }\n"
			       "int exported(int x) { return NAME(x); }\n");
	sandbox_run(BUILD "-DNAME=hidden -o full.so\n" BUILD "-DNAME=impostor -o impostor.so");
	hidden = SUBJECT_BASE + sandbox_symbol("full.so", "hidden");
	return result;
}

static int place_library(void **state G_GNUC_UNUSED)
{
	sandbox_run("rm -rf app* root .debug; cp full.so app.so");
	return 0;
}

static struct mmap_record mapping_with_inode(const char *file)
{
	struct mmap_record mapping = subject_mapping_of(file);
	struct file_facts facts;

	assert_true(contents_facts(file, &facts));
	mapping.major = major(facts.device);
	mapping.minor = minor(facts.device);
	mapping.inode = facts.inode;
	mapping.inode_generation = facts.generation;
	return mapping;
}

/* The table has the ID of `listed`, unless that is NULL. The process ends within the recording. */
static struct subject *subject_with(struct mmap_record mapping, const char *listed)
{
	struct subject *subject = subject_new();

	subject_add_mapping(subject, mapping);
	builder_exit(subject->builder, 2, SUBJECT_PID, SUBJECT_PID);
	if (listed)
		subject_record_build_id(subject, mapping.path, sandbox_build_id(listed));
	return subject;
}

static void another_inode_is_refused_even_with_symfs(void **state G_GNUC_UNUSED)
{
	struct mmap_record mapping = mapping_with_inode("app.so");
	OWNED(subject) *same = subject_with(mapping, NULL);

	mapping.inode++;

	OWNED(subject) *other = subject_with(mapping, NULL);

	assert_string_equal(subject_name(same, hidden), "hidden");
	assert_refused(subject_log(other, hidden), "/app.so", "not the inode");
	other->options.symfs = (char *)"/";
	subject_unload(other);
	assert_refused(subject_log(other, hidden), "/app.so", "not the inode");
}

static void only_injected_files_may_have_generation_one(void **state G_GNUC_UNUSED)
{
	sandbox_run("mkdir app; cp full.so app/jitted-1-1.so");

	struct mmap_record injected = mapping_with_inode("app/jitted-1-1.so");
	struct mmap_record plain = mapping_with_inode("app.so");
	bool has_generation = plain.inode_generation > 1;

	injected.inode_generation = plain.inode_generation = 1;

	OWNED(subject) *jitted = subject_with(injected, NULL);
	OWNED(subject) *reused = subject_with(plain, NULL);

	assert_string_equal(subject_name(jitted, hidden), "hidden");
	if (has_generation)
		assert_string_equal(subject_name(reused, hidden), "?");
}

static void the_hosts_id_does_not_name_a_containers_file(void **state G_GNUC_UNUSED)
{
	sandbox_run("cp impostor.so app.so; install -D full.so \"root/$PWD/app.so\"");

	struct mmap_record mapping = mapping_with_inode("full.so");

	mapping.path = sandbox_path("app.so");

	OWNED(subject) *subject = subject_with(mapping, "impostor.so");

	assert_string_equal(subject_name(subject, hidden), "?");
	assert_noted(subject_log(subject, hidden), "build ID is not used");
	assert_int_equal(
		symbolizer_build_id(subject->symbolizer, subject_place(subject, hidden).object)
			.size,
		0);
	subject->options.symfs = (char *)sandbox_path("root");
	subject_unload(subject);
	assert_string_equal(subject_name(subject, hidden), "hidden");
}

static void an_identical_copy_is_accepted(void **state G_GNUC_UNUSED)
{
	struct mmap_record mapping = mapping_with_inode("full.so");

	mapping.path = sandbox_path("app.so");

	OWNED(subject) *made_later = subject_with(mapping, "full.so");
	OWNED(subject) *elsewhere = subject_with(mapping, "full.so");

	made_later->recording = builder_open(made_later->builder);
	made_later->recording->mtime_ns -= 5 * SECOND_NS;
	assert_int_equal(subject_log(made_later, hidden)->trust, TRUST_VERIFIED);
	builder_string_feature(elsewhere->builder, FEATURE_HOSTNAME, "another-machine");
	assert_int_equal(subject_log(elsewhere, hidden)->trust, TRUST_VERIFIED);
}

static void a_containers_file_is_told_from_a_missing_one(void **state G_GNUC_UNUSED)
{
	struct mmap_record mapping = subject_mapping_of("app.so");

	mapping.path = "/no/such/server";

	OWNED(subject) *missing = subject_with(mapping, NULL);

	mapping.inode = mapping.minor = 40;

	OWNED(subject) *contained = subject_with(mapping, NULL);

	mapping.start += 0x100000;
	mapping.minor++;
	subject_add_mapping(contained, mapping);
	assert_false(subject_log(missing, hidden)->in_container);
	assert_true(subject_log(contained, hidden)->in_container);
	assert_non_null(strstr(subject_log(contained, hidden)->fix, "still runs"));
}

/* A pipe or a copy has no time of its own. */
static void the_recorded_clock_shows_a_later_change(void **state G_GNUC_UNUSED)
{
	for (int later = 0; later < 2; later++) {
		OWNED(subject) *subject = subject_with(mapping_with_inode("app.so"), NULL);

		subject_record_clock(subject, later ? -3600 : 0);
		assert_string_equal(subject_name(subject, hidden), later ? "?" : "hidden");
	}
}

static void a_file_mapped_with_and_without_its_id_is_one(void **state G_GNUC_UNUSED)
{
	for (uint64_t other = 0; other < 2; other++) {
		struct mmap_record mapping = mapping_with_inode("app.so");

		mapping.inode += other;

		OWNED(subject) *subject = subject_with(mapping, NULL);

		mapping.start += 0x100000;
		mapping.build_id = subject_build_id(sandbox_build_id("app.so"));
		subject_add_mapping(subject, mapping);
		assert_string_equal(subject_name(subject, hidden + 0x100000), "hidden");
		assert_int_equal(subject_place(subject, hidden).object !=
					 subject_place(subject, hidden + 0x100000).object,
				 other);
	}
}

/* This process plays the recorded one. A later holder of its PID has another program there. */
static void a_running_process_gives_its_deleted_file(void **state G_GNUC_UNUSED)
{
	struct mmap_record mapping = mapping_with_inode("app.so");
	void *library = dlopen(mapping.path, RTLD_NOW);
	uint64_t shift = (uintptr_t)dlsym(library, "exported") -
			 sandbox_symbol("app.so", "exported") - SUBJECT_BASE;
	g_autofree char *link =
		g_strdup_printf("/proc/self/map_files/%" PRIx64 "-%" PRIx64, mapping.start + shift,
				mapping.start + shift + mapping.length);
	bool may_follow = access(link, R_OK) == 0;

	sandbox_run("rm app.so; cp impostor.so app.so");
	mapping.start += shift;
	for (uint64_t reused = 0; may_follow && reused < 2; reused++) {
		OWNED(subject) *subject = subject_new();

		subject->pid = (uint32_t)getpid();
		if (reused)
			builder_mmap(subject->builder, 1, subject->pid, 0x1000, 0x1000, 0,
				     "/earlier");
		subject_add_mapping(subject, mapping);
		subject_record_build_id(subject, mapping.path, sandbox_build_id("impostor.so"));
		assert_string_equal(subject_name(subject, hidden + shift), reused ? "?" : "hidden");
	}
	dlclose(library);
	if (!may_follow)
		skip_without("permission to follow /proc/PID/map_files");
}

static void an_overwritten_file_is_neither_believed_nor_fatal(void **state G_GNUC_UNUSED)
{
	static const char *const changes[] = { "cp impostor.so app.so", ": > app.so" };

	for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
		sandbox_run("cp full.so app.so; touch -d yesterday app.so");

		OWNED(subject) *subject = subject_of("app.so");
		const char *name = subject_name(subject, hidden);
		struct place place = subject_place(subject, hidden);
		struct binary *binary = symbolizer_lock_binary(subject->symbolizer, place.object);
		const char *mapped = elf_rawfile(binary_elf(binary), NULL);

		binary_unlock(binary);
		/* Files are looked at once in each tick of the clock. */
		sandbox_run("%s; sleep 0.02", changes[i]);
		assert_int_equal(mapped[place.offset] == 0, i == 1);
		assert_string_equal(name, "hidden");
		assert_string_equal(subject_name(subject, hidden), "?");
	}
}

#define TEST(function) cmocka_unit_test_setup(function, place_library)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(another_inode_is_refused_even_with_symfs),
		TEST(only_injected_files_may_have_generation_one),
		TEST(the_hosts_id_does_not_name_a_containers_file),
		TEST(an_identical_copy_is_accepted),
		TEST(a_containers_file_is_told_from_a_missing_one),
		TEST(the_recorded_clock_shows_a_later_change),
		TEST(a_file_mapped_with_and_without_its_id_is_one),
		TEST(a_running_process_gives_its_deleted_file),
		TEST(an_overwritten_file_is_neither_believed_nor_fatal),
	};

	return cmocka_run_group_tests(tests, build_libraries, sandbox_leave);
}
