/* The real program on a pseudo-terminal. */
#include "support/sandbox.h"
#include "support/shop.h"
#include "support/terminal.h"
#include "support/test.h"

#include <signal.h>
#include <sys/wait.h>

static char *program;

static struct pty *browse(const char *path, const char *const *settings)
{
	struct pty *pty = pty_start(STRINGS(program, path), settings, 100, 30);

	assert_true(pty_wait_for(pty, "? help"));
	assert_true(pty_wait_for(pty, "Self"));
	return pty;
}

/* The program is $0. */
static struct pty *run_script(const char *script)
{
	return pty_start(STRINGS("sh", "-mc", script, program), NULL, 100, 30);
}

static void press(struct pty *pty, const char *keys, const char *expected)
{
	pty_send(pty, keys);
	assert_true(pty_wait_for(pty, expected));
}

static void quit(struct pty *pty, const char *keys)
{
	pty_send(pty, keys);
	assert_int_equal(pty_wait_for_exit(pty), 0);
	assert_true(pty_is_restored(pty));
}

static void keys_mouse_and_sizes_get_through(void **state G_GNUC_UNUSED)
{
	OWNED(pty) *pty = browse("shop.data", NULL);

	assert_false(pty_is_restored(pty));
	press(pty, "\033[B", " parse  shop");
	press(pty, "\033OF", " read  libc.so.6");
	press(pty, "\033OP", "Everywhere");
	press(pty, "\033", "Called by");
	press(pty, "\033[<0;40;5M\033[<32;60;5M\033[<0;60;5m", " time 0.20..0.48 s");
	pty_resize(pty, 1, 1);
	pty_send(pty, "u3");
	pty_resize(pty, 250, 70);
	assert_true(pty_wait_for(pty, "0.95 s"));
	press(pty, "1/漢\r", "evil\uFFFD]0;x\uFFFD漢字  shop");
	assert_null(strstr(pty->received->str, "\033]0;"));
	pty_send(pty, "Y");
	assert_true(pty_wait_for_bytes(pty, "\033]52;c;cGVyZmRpdmUgLWkgc2hvcC5kYXRh\a"));
	quit(pty, "q");
}

static void a_plain_terminal_gets_no_colour_and_only_ascii(void **state G_GNUC_UNUSED)
{
	OWNED(pty) *pty = browse("shop.data", STRINGS("LC_ALL=C", "NO_COLOR=1"));

	press(pty,
	      "é\xc3"
	      "3",
	      "|serve-----");
	assert_true(pty_cell(pty, 24, 1).attrs.reverse);
	assert_true(g_str_is_ascii(pty->received->str));
	assert_null(strstr(pty->received->str, "38;5;"));
	quit(pty, "\003");
}

static void an_unknown_terminal_is_taken_for_an_xterm(void **state G_GNUC_UNUSED)
{
	OWNED(pty) *pty = browse("shop.data", STRINGS("TERM=no-such-terminal"));
	OWNED(pty) *dumb = pty_start(STRINGS(program, "shop.data"), STRINGS("TERM=dumb"), 100, 30);

	quit(pty, "Q");
	assert_true(pty_wait_for(dumb, "cannot move its cursor"));
	assert_int_equal(WEXITSTATUS(pty_wait_for_exit(dumb)), 1);
}

static void an_unknown_sequence_does_nothing(void **state G_GNUC_UNUSED)
{
	static const char *const terminals[] = { "TERM=xterm-256color", "TERM=screen",
						 "TERM=vt100" };
	static const char *const sequences[] = {
		"\033[1;5C", "\033[1;5Q",   "\033[E",          "\033O5Q",      "\033[113;5u",
		"\033[[Q",   "\033[Mqqq",   "\033[23$",        "\033[?25;1$y", "\033q",
		"\033é",     "\033]11;q\a", "\033P1+rq\033\\",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(terminals); i++) {
		OWNED(pty) *pty = browse("shop.data", STRINGS(terminals[i]));
		g_autoptr(GString) typed = g_string_new("=");

		/* The prompt would show any stray byte, and close at a stray Escape. */
		pty_send(pty, "/=");
		for (size_t j = 0; j < G_N_ELEMENTS(sequences); j++) {
			g_autofree char *keys = g_strconcat(sequences[j], "=", NULL);

			press(pty, keys, g_string_append_c(typed, '=')->str);
		}
	}
}

static void signals_leave_the_terminal_usable(void **state G_GNUC_UNUSED)
{
	static const int signals[] = { SIGTERM, SIGINT, SIGHUP, SIGUSR1,
				       SIGALRM, SIGIO,  SIGPWR, NSIG - 1 };

	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
		OWNED(pty) *pty = browse("shop.data", NULL);

		kill(pty->pid, signals[i]);
		assert_int_equal(WTERMSIG(pty_wait_for_exit(pty)), signals[i]);
		assert_true(pty_is_restored(pty));
	}
}

static void a_hang_up_ends_it_even_under_nohup(void **state G_GNUC_UNUSED)
{
	OWNED(pty) *pty = run_script("trap '' HUP; exec \"$0\" shop.data");

	assert_true(pty_wait_for(pty, "Self"));
	pty_hang_up(pty);

	int status = pty_wait_for_exit(pty);

	assert_true(status != -1 && WIFEXITED(status));
}

static void it_suspends_and_resumes(void **state G_GNUC_UNUSED)
{
	OWNED(pty) *pty = run_script("\"$0\" shop.data; echo in the shell; read line; fg");

	assert_true(pty_wait_for(pty, "Self"));
	press(pty, "\032", "in the shell");
	assert_true(pty_is_restored(pty));
	press(pty, "\r", "Called by");
	press(pty, "2", "top-down");
	quit(pty, "q");
}

static void a_pipe_is_read_while_keys_come_from_the_terminal(void **state G_GNUC_UNUSED)
{
	sandbox_run("mkfifo never sent");

	OWNED(pty) *whole = run_script("(cat shop.data; echo >sent; exec cat <>never) | \"$0\" -");
	OWNED(pty) *endless = run_script("exec \"$0\" - <>never");

	assert_true(pty_wait_for(whole, "X end the recording"));
	sandbox_run("read line <sent");
	press(whole, "X", "1,348 samples");
	quit(whole, "q");
	assert_true(pty_wait_for(endless, "standard input"));
	press(endless, "?", "Everywhere");
	quit(endless, "qq");
}

static void a_file_that_shrinks_ends_it_cleanly(void **state G_GNUC_UNUSED)
{
	sandbox_run("cp shop.data shrinking.data");

	OWNED(pty) *pty = browse("shrinking.data", NULL);

	sandbox_run(": >shrinking.data");
	press(pty, "5", "shrank");
	assert_int_equal(WEXITSTATUS(pty_wait_for_exit(pty)), 1);
	assert_true(pty_is_restored(pty));
}

static void messages_come_after_the_screen_is_gone(void **state G_GNUC_UNUSED)
{
	OWNED(pty) *pty =
		run_script("head -c 50000 shop.data >cut.data; \"$0\" cut.data; \"$0\" absent.data;"
			   "mkdir perfdive; echo oops >perfdive/config; XDG_CONFIG_HOME=$PWD "
			   "\"$0\" shop.data");

	assert_true(pty_wait_for(pty, "! damaged"));
	press(pty, "q", "config:1: expected");
	assert_true(pty_wait_for(pty, "perfdive: cut.data: "));
	assert_true(pty_wait_for(pty, "perfdive: absent.data: "));
	assert_int_not_equal(pty_wait_for_exit(pty), 0);
	assert_true(pty_is_restored(pty));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keys_mouse_and_sizes_get_through),
		cmocka_unit_test(a_plain_terminal_gets_no_colour_and_only_ascii),
		cmocka_unit_test(an_unknown_terminal_is_taken_for_an_xterm),
		cmocka_unit_test(an_unknown_sequence_does_nothing),
		cmocka_unit_test(signals_leave_the_terminal_usable),
		cmocka_unit_test(a_hang_up_ends_it_even_under_nohup),
		cmocka_unit_test(it_suspends_and_resumes),
		cmocka_unit_test(a_pipe_is_read_while_keys_come_from_the_terminal),
		cmocka_unit_test(a_file_that_shrinks_ends_it_cleanly),
		cmocka_unit_test(messages_come_after_the_screen_is_gone),
	};

	program = g_canonicalize_filename(PERFDIVE_PROGRAM, NULL);
	return cmocka_run_group_tests(tests, shop_enter, sandbox_leave);
}
