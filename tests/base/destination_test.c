#include "base/fatal.h"
#include "base/file.h"
#include "base/output.h"
#include "support/sandbox.h"
#include "support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Writes "new", and gives the error's message or "". */
static const char *write_new(const char *source, const char *path)
{
	g_autoptr(GError) error = NULL;
	OWNED(output) *output = output_new_from(source, path, 0, &error);

	if (output) {
		output_text(output, "new");
		if (output_finish(output, &error))
			return "";
	}
	return g_intern_string(error->message);
}

static void write_to_descriptor(const char *source, const char *path, int flags)
{
	int fd = open(path, O_WRONLY | O_CREAT | flags, 0644);
	g_autofree char *name = g_strdup_printf("/dev/fd/%d", fd);

	assert_string_equal(write_new(source, name), "");
	assert_int_equal(write(fd, "+", 1), 1);
	close(fd);
}

static void a_file_that_was_read_is_kept(void **state G_GNUC_UNUSED)
{
	sandbox_run("echo old >read; ln read hard; ln -s read soft");
	close(file_open_regular("read", NULL));
	sandbox_run("mv read moved; ln -sf moved soft");
	assert_string_equal(write_new(NULL, "moved"), "moved: " OUTPUT_IS_INPUT);
	assert_string_equal(write_new(NULL, "hard"), "hard: " OUTPUT_IS_INPUT);
	assert_string_equal(write_new(NULL, "soft"), "soft: " OUTPUT_IS_INPUT);
	assert_string_equal(sandbox_run("cat hard"), "old");
}

static void a_write_protected_file_is_kept(void **state G_GNUC_UNUSED)
{
	sandbox_run("echo old >protected; chmod 444 protected");
	assert_string_equal(write_new(NULL, "protected"),
			    "protected: this file is write-protected");
	assert_string_equal(sandbox_run("cat protected"), "old");
}

static void owner_and_mode_stay(void **state G_GNUC_UNUSED)
{
	sandbox_run("echo old >shared; chmod 666 shared; [ $(id -u) != 0 ] || chown 7:8 shared");

	const char *before = sandbox_run("stat -c '%%u %%g %%a' shared");

	assert_string_equal(write_new(NULL, "shared"), "");
	assert_string_equal(sandbox_run("stat -c '%%u %%g %%a' shared"), before);
}

static void links_are_written_through(void **state G_GNUC_UNUSED)
{
	sandbox_run("mkdir links; cd links; echo longer | tee a >b; ln -s a to_a; ln b also_b;"
		    "ln -s c to_c; ln -s loop loop");
	assert_string_equal(write_new(NULL, "links/to_a"), "");
	assert_string_equal(write_new(NULL, "links/also_b"), "");
	assert_string_equal(write_new(NULL, "links/to_c"), "");
	assert_string_not_equal(write_new(NULL, "links/loop"), "");
	assert_string_equal(sandbox_run("cd links; cat a b c; ls -A | wc -l"), "newnewnew7");
}

static void a_descriptor_keeps_its_position(void **state G_GNUC_UNUSED)
{
	sandbox_write("log", "old");
	write_to_descriptor(NULL, "log", O_APPEND);
	write_to_descriptor(NULL, "redirected", O_TRUNC);
	assert_string_equal(sandbox_run("cat log redirected"), "oldnew+new+");
}

static void raw_contents_are_as_private_as_their_source(void **state G_GNUC_UNUSED)
{
	umask(022);
	sandbox_run("touch private public existing; chmod 600 private");
	assert_string_equal(write_new("private", "fresh"), "");
	assert_string_equal(write_new("private", "existing"), "");
	write_to_descriptor("private", "by_shell", O_TRUNC);
	assert_string_equal(sandbox_run("stat -c %%a fresh existing by_shell | uniq"), "600");
	assert_string_equal(write_new("public", "open"), "");
	write_to_descriptor("private", "appended", O_APPEND);
	assert_string_equal(sandbox_run("stat -c %%a open appended | uniq"), "644");
}

static void a_program_is_kept(void **state G_GNUC_UNUSED)
{
	sandbox_run("cp /bin/true program; chmod u+w program");
	assert_non_null(strstr(write_new(NULL, "program"), "is a program"));
}

static struct output *begin_recording(const char *path)
{
	struct output *output = output_new(path, OUTPUT_PRIVATE | OUTPUT_RECORDING, NULL);

	assert_non_null(output);
	output_text(output, "new");
	return output;
}

static const char *files_in(const char *folder)
{
	return sandbox_run(
		"cd %s; for name in $(ls -A); do printf '%%s=%%s ' $name $(cat $name); done",
		folder);
}

static void a_recording_replaces_nothing_before_it_has_something(void **state G_GNUC_UNUSED)
{
	sandbox_run("mkdir runs; echo newer >runs/r; echo older >runs/r.old");
	output_free(begin_recording("runs/r"));
	assert_string_equal(files_in("runs"), "r=newer r.old=older");

	OWNED(output) *output = begin_recording("runs/r");

	output_publish(output);
	assert_string_equal(files_in("runs"), "r=new r.old=newer r.old.kept=older");
	output_text(output, "+");
	assert_true(output_finish(output, NULL));
	assert_string_equal(files_in("runs"), "r=new+ r.old=newer");
}

static void failed_recordings_never_push_out_a_good_one(void **state G_GNUC_UNUSED)
{
	sandbox_run("mkdir full; echo good >full/r; echo older >full/r.old");
	for (int retry = 0; retry < 2; retry++) {
		g_autoptr(GError) error = NULL;
		OWNED(output) *output = begin_recording("full/r");

		output_publish(output);
		output->failure = ENOSPC;
		assert_false(output_finish(output, &error));
		assert_non_null(strstr(error->message, "is in full/r.part"));
		assert_string_equal(files_in("full"), "r=good r.old=older r.part=new");
	}
}

static void a_protected_file_is_kept_under_the_old_name_too(void **state G_GNUC_UNUSED)
{
	sandbox_run("echo a >kept; echo b >kept.old; chmod 444 kept.old");
	assert_null(output_new("kept", OUTPUT_RECORDING, NULL));
	sandbox_run("echo b >absent.part; chmod 444 absent.part");
	assert_null(output_new("absent", OUTPUT_RECORDING, NULL));
}

static void a_removed_recording_is_written_again(void **state G_GNUC_UNUSED)
{
	static const char *const cleanings[] = { "find cleaned -type f -delete", "rm -r cleaned",
						 "mv cleaned/out moved; mkdir cleaned/out" };

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(cleanings); i++) {
		sandbox_run("rm -rf cleaned moved; mkdir -p cleaned/out");

		OWNED(output) *output = begin_recording("cleaned/out/r");

		if (i % 2)
			output_publish(output);
		sandbox_run("%s", cleanings[i / 2]);
		output_text(output, "+");
		assert_true(output_finish(output, NULL));
		assert_string_equal(files_in("cleaned/out"), "r=new+");
	}
}

static void what_the_command_does_to_the_file_costs_no_recording(void **state G_GNUC_UNUSED)
{
	sandbox_run("mkdir both; echo earlier >both/r; echo older >both/r.old");

	struct output *discarded = begin_recording("both/r");

	output_publish(discarded);
	sandbox_run("rm both/r");
	output_discard(discarded);
	output_free(discarded);
	assert_string_equal(files_in("both"), "r=earlier r.old=older");

	OWNED(output) *output = begin_recording("both/r");

	output_publish(output);
	sandbox_run("rm both/r; echo own >both/r");
	assert_true(output_finish(output, NULL));
	assert_string_equal(files_in("both"), "r=new r.old=own r.old.kept=earlier");
}

static void one_path_has_one_writer(void **state G_GNUC_UNUSED)
{
	struct output *first = begin_recording("busy");

	sandbox_run("ln -s busy to_busy");
	for (int published = 0; published < 2; published++, output_publish(first)) {
		assert_string_equal(write_new(NULL, "to_busy"),
				    "./busy: another perfdive is writing this file");
		assert_string_equal(write_new(NULL, "idle"), "");
	}
	output_free(first);
	assert_string_equal(write_new(NULL, "busy"), "");
}

static void under_sudo_a_new_file_is_the_users(void **state G_GNUC_UNUSED)
{
	bool is_root = geteuid() == 0;
	const char *own = sandbox_run("touch roots; stat -c %%u:%%g roots");

	g_setenv("SUDO_UID", "1234", true);
	g_setenv("SUDO_GID", "56", true);
	assert_string_equal(write_new(NULL, "asked_for"), "");
	assert_string_equal(write_new(NULL, "roots"), "");
	g_unsetenv("SUDO_UID");
	assert_string_equal(sandbox_run("stat -c %%u:%%g asked_for"), is_root ? "1234:56" : own);
	assert_string_equal(sandbox_run("stat -c %%u:%%g roots"), own);
}

static void a_signal_waits_for_a_step_that_must_not_be_cut(void **state G_GNUC_UNUSED)
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		fatal_install();
		fatal_hold_signals();
		(void)raise(SIGTERM);
		close(creat("went_on", 0600));
		fatal_release_signals();
		_exit(0);
	}
	waitpid(child, &status, 0);
	assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
	assert_true(g_file_test("went_on", G_FILE_TEST_EXISTS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_that_was_read_is_kept),
		cmocka_unit_test(a_write_protected_file_is_kept),
		cmocka_unit_test(owner_and_mode_stay),
		cmocka_unit_test(links_are_written_through),
		cmocka_unit_test(a_descriptor_keeps_its_position),
		cmocka_unit_test(raw_contents_are_as_private_as_their_source),
		cmocka_unit_test(a_program_is_kept),
		cmocka_unit_test(a_recording_replaces_nothing_before_it_has_something),
		cmocka_unit_test(failed_recordings_never_push_out_a_good_one),
		cmocka_unit_test(a_removed_recording_is_written_again),
		cmocka_unit_test(what_the_command_does_to_the_file_costs_no_recording),
		cmocka_unit_test(a_protected_file_is_kept_under_the_old_name_too),
		cmocka_unit_test(one_path_has_one_writer),
		cmocka_unit_test(under_sudo_a_new_file_is_the_users),
		cmocka_unit_test(a_signal_waits_for_a_step_that_must_not_be_cut),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
