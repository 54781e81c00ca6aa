#include "support/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

enum {
	DEADLINE_US = 30 * G_USEC_PER_SEC,
	POLL_MS = 5,
};

static int on_property(VTermProp property, VTermValue *value, void *context)
{
	struct pty *pty = context;

	if (property == VTERM_PROP_ALTSCREEN)
		pty->alternate_screen = value->boolean;
	else if (property == VTERM_PROP_CURSORVISIBLE)
		pty->cursor_hidden = !value->boolean;
	else if (property == VTERM_PROP_MOUSE)
		pty->mouse_reported = value->number != VTERM_PROP_MOUSE_NONE;
	return 1;
}

static char **apply_settings(char **environment, const char *const *settings)
{
	for (; settings && *settings; settings++) {
		g_auto(GStrv) parts = g_strsplit(*settings, "=", 2);

		environment = parts[1] ? g_environ_setenv(environment, parts[0], parts[1], true)
				       : g_environ_unsetenv(environment, parts[0]);
	}
	return environment;
}

static void become_program(int slave, const char *const *arguments, char **environment)
{
	/* Whatever runs the tests in the background may have set these aside. */
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTSTP };

	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		(void)signal(signals[i], SIG_DFL);
	login_tty(slave);
	execvpe(arguments[0], (char *const *)arguments, environment);
	_exit(127);
}

struct pty *pty_start(const char *const *arguments, const char *const *settings, int width,
		      int height)
{
	static const VTermScreenCallbacks callbacks = { .settermprop = on_property };
	static const char *const defaults[] = {
		"TERM=xterm-256color",
		"LC_ALL=C.UTF-8",
		"XDG_CONFIG_HOME=/nonexistent",
		"NO_COLOR",
		"LINES",
		"COLUMNS",
		"DEBUGINFOD_URLS",
		NULL,
	};
	g_auto(GStrv) environment =
		apply_settings(apply_settings(g_get_environ(), defaults), settings);
	struct winsize size = { .ws_row = (unsigned short)height, .ws_col = (unsigned short)width };
	struct pty *pty = g_new0(struct pty, 1);

	if (openpty(&pty->master, &pty->slave, NULL, NULL, &size) != 0)
		g_error("no pseudo-terminal is to be had");
	fcntl(pty->master, F_SETFD, FD_CLOEXEC);
	pty->received = g_string_new(NULL);
	pty->vterm = vterm_new(height, width);
	vterm_set_utf8(pty->vterm, true);

	VTermScreen *screen = vterm_obtain_screen(pty->vterm);

	vterm_screen_enable_altscreen(screen, true);
	vterm_screen_set_callbacks(screen, &callbacks, pty);
	vterm_screen_reset(screen, true);
	pty->sent_us = g_get_monotonic_time();
	pty->pid = fork();
	if (pty->pid < 0)
		g_error("cannot start %s", arguments[0]);
	if (pty->pid == 0)
		become_program(pty->slave, arguments, environment);
	return pty;
}

void pty_free(struct pty *pty)
{
	if (pty->pid) {
		kill(pty->pid, SIGKILL);
		waitpid(pty->pid, NULL, 0);
	}
	pty_hang_up(pty);
	close(pty->slave);
	vterm_free(pty->vterm);
	g_string_free(pty->received, true);
	g_free(pty);
}

void pty_hang_up(struct pty *pty)
{
	if (pty->master >= 0)
		close(pty->master);
	pty->master = -1;
}

void pty_send(struct pty *pty, const char *bytes)
{
	pty->sent_us = g_get_monotonic_time();
	if (write(pty->master, bytes, strlen(bytes)) != (ssize_t)strlen(bytes))
		g_error("the terminal takes no keys");
}

void pty_resize(struct pty *pty, int width, int height)
{
	struct winsize size = { .ws_row = (unsigned short)height, .ws_col = (unsigned short)width };

	vterm_set_size(pty->vterm, height, width);
	ioctl(pty->master, TIOCSWINSZ, &size);
}

static bool receive(struct pty *pty, int timeout_ms)
{
	struct pollfd wait = { pty->master, POLLIN, 0 };
	char bytes[1 << 16];
	ssize_t size = poll(&wait, 1, timeout_ms) > 0 ? read(pty->master, bytes, sizeof bytes) : 0;

	if (size > 0) {
		g_string_append_len(pty->received, bytes, size);
		vterm_input_write(pty->vterm, bytes, (size_t)size);
	}
	return size > 0;
}

VTermScreenCell pty_cell(const struct pty *pty, int x, int y)
{
	VTermScreenCell cell = { 0 };

	vterm_screen_get_cell(vterm_obtain_screen(pty->vterm), (VTermPos){ y, x }, &cell);
	return cell;
}

char *pty_text(const struct pty *pty)
{
	GString *text = g_string_new(NULL);
	int width, height;

	vterm_get_size(pty->vterm, &height, &width);
	for (int y = 0; y < height; y++) {
		for (int x = 0; x < width; x += MAX(1, pty_cell(pty, x, y).width)) {
			gunichar character = pty_cell(pty, x, y).chars[0];

			g_string_append_unichar(
				text, character && g_unichar_validate(character) ? character : ' ');
		}
		g_string_append_c(text, '\n');
	}
	return g_string_free(text, false);
}

static bool wait_until_seen(struct pty *pty, const char *wanted, bool on_screen)
{
	for (int64_t end_us = g_get_monotonic_time() + DEADLINE_US;; receive(pty, POLL_MS)) {
		g_autofree char *text = pty_text(pty);

		if (strstr(on_screen ? text : pty->received->str, wanted))
			return true;
		if (g_get_monotonic_time() > end_us) {
			fprintf(stderr, "'%s' never came. The screen:\n%s", wanted, text);
			return false;
		}
	}
}

bool pty_wait_for(struct pty *pty, const char *text)
{
	return wait_until_seen(pty, text, true);
}

bool pty_wait_for_bytes(struct pty *pty, const char *bytes)
{
	return wait_until_seen(pty, bytes, false);
}

int pty_wait_for_exit(struct pty *pty)
{
	int64_t end_us = g_get_monotonic_time() + DEADLINE_US;

	while (pty->pid && waitpid(pty->pid, &pty->status, WNOHANG) == 0) {
		if (g_get_monotonic_time() > end_us)
			return -1;
		receive(pty, 1);
	}
	pty->pid = 0;
	while (receive(pty, 0))
		continue;
	return pty->status;
}

bool pty_is_restored(const struct pty *pty)
{
	const tcflag_t cooked = ICANON | ECHO | ISIG;
	struct termios modes;

	return tcgetattr(pty->master, &modes) == 0 && (modes.c_lflag & cooked) == cooked &&
	       !pty->alternate_screen && !pty->cursor_hidden && !pty->mouse_reported;
}

struct pty_timing pty_settle(struct pty *pty, int quiet_ms)
{
	struct pty_timing timing = { 0 };

	while (receive(pty, quiet_ms)) {
		timing.last_us = g_get_monotonic_time() - pty->sent_us;
		timing.first_us = timing.first_us ? timing.first_us : timing.last_us;
	}
	return timing;
}
