#include "live/timer/retry.h"

#include "live/observer/look.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
	CALL_EPOLL_PWAIT2 = 441,
	CALL_IO_URING_ENTER = 426,
	MEMORY_DEVICES = 1, /* such as /dev/zero and /dev/urandom */
	LARGEST_TRANSFER = 0x7ffff000,
};

enum timeout_form {
	NO_TIMEOUT, /* or the socket's, which then starts again */
	MILLISECONDS,
	TIMESPEC,
};

enum transfer {
	NO_TRANSFER,
	READS,
	RECEIVES,
	GETS_RANDOM,
	WRITES,
	WRITES_VECTOR,
	SENDS_MESSAGE,
};

static const struct call_kind {
	int64_t number;
	enum transfer transfer;
	enum timeout_form timeout;
	unsigned timeout_argument;
	int timeout_result;
} kinds[] = {
#ifdef SYS_epoll_wait
	{ SYS_epoll_wait, .timeout = MILLISECONDS, .timeout_argument = 3 },
#endif
	{ SYS_epoll_pwait, .timeout = MILLISECONDS, .timeout_argument = 3 },
	{ CALL_EPOLL_PWAIT2, .timeout = TIMESPEC, .timeout_argument = 3 },
	{ SYS_io_getevents, .timeout = TIMESPEC, .timeout_argument = 4 },
	{ SYS_rt_sigtimedwait, .timeout = TIMESPEC, .timeout_argument = 2,
	  .timeout_result = -EAGAIN },
#ifdef SYS_semop
	{ SYS_semtimedop, .timeout = TIMESPEC, .timeout_argument = 3, .timeout_result = -EAGAIN },
	{ .number = SYS_semop },
#endif
#ifdef SYS_accept
	{ .number = SYS_accept },
#endif
	{ .number = SYS_accept4 },
	{ .number = SYS_connect },
	{ .number = CALL_IO_URING_ENTER },
	{ .number = SYS_readv },
	{ .number = SYS_recvmsg },
	{ .number = SYS_recvmmsg },
	{ .number = SYS_sendmmsg },
	{ SYS_read, .transfer = READS },
	{ SYS_recvfrom, .transfer = RECEIVES },
	{ SYS_getrandom, .transfer = GETS_RANDOM },
	{ SYS_write, .transfer = WRITES },
	{ SYS_sendto, .transfer = WRITES },
	{ SYS_writev, .transfer = WRITES_VECTOR },
	{ SYS_sendmsg, .transfer = SENDS_MESSAGE },
};

struct retry {
	const struct call_kind *kind;
	struct system_call call;
	struct thread_registers at_end; /* of the call that was cut short */
	uint64_t transferred;
	int64_t deadline_us;
	bool has_entered;
};

static const struct call_kind *find_kind(const struct thread_registers *registers)
{
	int64_t number = registers_call(registers).number;

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (kinds[i].number == number)
			return &kinds[i];
	return NULL;
}

static int64_t result_of(const struct thread_registers *registers)
{
	return (int64_t)registers->words[machine_layout.result];
}

bool retry_may_be_needed(const struct thread_registers *registers)
{
	const struct call_kind *kind = find_kind(registers);

	return kind &&
	       (result_of(registers) == -EINTR || (result_of(registers) > 0 && kind->transfer));
}

/* The first piece that is not transferred yet; it is empty if there is none. */
static struct iovec next_piece(const struct tracee *tracee, const struct retry *retry)
{
	const uint64_t *arguments = retry->call.arguments;
	uint64_t vector = arguments[1], count = arguments[2], before = retry->transferred;
	struct msghdr message = { 0 };
	struct iovec piece;

	if (retry->kind->transfer == SENDS_MESSAGE) {
		process_read(tracee->process, arguments[1], &message, sizeof message);
		vector = (uintptr_t)message.msg_iov;
		count = message.msg_iovlen;
	}
	for (uint64_t i = 0; i < MIN(count, UIO_MAXIOV); i++, before -= piece.iov_len) {
		if (process_read(tracee->process, vector + i * sizeof piece, &piece,
				 sizeof piece) != sizeof piece)
			break;
		if (before < piece.iov_len)
			return (struct iovec){ (char *)piece.iov_base + before,
					       piece.iov_len - before };
	}
	return (struct iovec){ 0 };
}

/* False if nothing is left. */
static bool rest_of_call(const struct tracee *tracee, const struct retry *retry,
			 struct system_call *rest)
{
	enum transfer transfer = retry->kind->transfer;
	uint64_t *buffer = &rest->arguments[transfer != GETS_RANDOM], *size = buffer + 1;

	*rest = retry->call;
	if (!retry->transferred)
		return true;
	if (transfer == WRITES_VECTOR || transfer == SENDS_MESSAGE) {
		struct iovec piece = next_piece(tracee, retry);

		*rest = (struct system_call){ transfer == WRITES_VECTOR ? SYS_write : SYS_sendto,
					      { rest->arguments[0], (uintptr_t)piece.iov_base,
						piece.iov_len, rest->arguments[2] } };
	} else {
		*buffer += retry->transferred;
		*size -= MIN(*size, retry->transferred);
	}
	return *size && retry->transferred < LARGEST_TRANSFER;
}

/* Any other socket keeps the bounds of its messages. */
static bool is_stream_socket(pid_t tid, const struct stat *socket)
{
	static const struct {
		const char *name, *before_inode;
	} tables[] = { { "unix", "(\\S+ ){4}0001 \\S+" },
		       { "tcp", "( *\\S+){9}" },
		       { "tcp6", "( *\\S+){9}" } };

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		g_autofree char *text = read_text(PROC "/%d/net/%s", tid, tables[i].name);
		g_autofree char *line = g_strdup_printf("^(?>%s) +%ju\\b", tables[i].before_inode,
							(uintmax_t)socket->st_ino);

		if (text && g_regex_match_simple(line, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
			return true;
	}
	return false;
}

/* Whether only a signal or an error makes the call transfer less than all. */
static bool transfers_all(const struct tracee *tracee, const struct retry *retry)
{
	enum transfer transfer = retry->kind->transfer;
	g_autofree char *path =
		g_strdup_printf(PROC "/%d/fd/%d", tracee->tid, (int)retry->call.arguments[0]);
	struct stat file;

	if (transfer == GETS_RANDOM)
		return true;
	if ((transfer == RECEIVES && (int)retry->call.arguments[3] != MSG_WAITALL) ||
	    stat(path, &file) != 0)
		return false;
	if (transfer == RECEIVES)
		return is_stream_socket(tracee->tid, &file);
	if (transfer == READS)
		return S_ISCHR(file.st_mode) && major(file.st_rdev) == MEMORY_DEVICES &&
		       retry->transferred % (uint64_t)getpagesize() == 0;
	return S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || S_ISCHR(file.st_mode);
}

void retry_watch_sleep(struct tracee *tracee)
{
	struct run_counts counts = { 0 };
	struct task_state task;

	run_counts_read(tracee->process->pid, tracee->tid, &counts);
	if (counts.turns != tracee->turns &&
	    proc_read_task(PROC, tracee->process->pid, tracee->tid, &task) && task.state == 'S') {
		tracee->turns = counts.turns;
		tracee->asleep_since_us = g_get_monotonic_time();
	}
}

/* The kernel does not tell when a call began. This is never too early, so no wait ends too soon. */
static int64_t latest_start_us(const struct tracee *tracee)
{
	struct run_counts counts = { 0 };

	run_counts_read(tracee->process->pid, tracee->tid, &counts);
	return tracee->turns && counts.turns == tracee->turns + 1 ? tracee->asleep_since_us
								  : g_get_monotonic_time();
}

static int64_t find_deadline_us(const struct tracee *tracee, const struct retry *retry)
{
	uint64_t argument = retry->call.arguments[retry->kind->timeout_argument];
	struct timespec length;

	if (retry->kind->timeout == MILLISECONDS && (int)argument >= 0)
		return latest_start_us(tracee) + 1000 * (int64_t)(int)argument;
	if (retry->kind->timeout == TIMESPEC && argument &&
	    process_read(tracee->process, argument, &length, sizeof length) == sizeof length &&
	    length.tv_sec < INT32_MAX)
		return latest_start_us(tracee) + length.tv_sec * G_USEC_PER_SEC +
		       length.tv_nsec / 1000 + 1;
	return INT64_MAX;
}

static uint64_t call_address(const struct thread_registers *at_end)
{
	return at_end->words[machine_layout.pc] - machine_layout.instruction.size;
}

/* After a handler, the registers again show the call that it has interrupted. */
static bool is_after_handler(struct tracee *tracee, const struct thread_registers *registers)
{
	bool is_after = machine_layout.forgets_calls &&
			tracee->handled_sp == registers->words[machine_layout.sp];

	tracee->handled_sp = 0;
	return is_after;
}

void retry_begin(struct tracee *tracee, const struct thread_registers *registers)
{
	if (tracee->retry || !retry_may_be_needed(registers))
		return;

	struct retry retry = { .kind = find_kind(registers),
			       .call = registers_call(registers),
			       .at_end = *registers,
			       .transferred = (uint64_t)MAX(result_of(registers), 0) };
	struct system_call rest;

	if (!process_has_call_at(tracee->process, call_address(registers)) ||
	    is_after_handler(tracee, registers) ||
	    !registers_first_argument(tracee->tid, registers, &retry.call.arguments[0]) ||
	    !rest_of_call(tracee, &retry, &rest) ||
	    (retry.transferred && !transfers_all(tracee, &retry)))
		return;
	retry.deadline_us = find_deadline_us(tracee, &retry);
	tracee->retry = g_memdup2(&retry, sizeof retry);
	registers_start_call(tracee->tid, *registers, call_address(registers), rest);
}

static void finish(struct tracee *tracee, int64_t result)
{
	struct retry *retry = tracee->retry;

	retry->at_end.words[machine_layout.result] =
		retry->transferred ? retry->transferred : (uint64_t)result;
	registers_write(tracee->tid, &retry->at_end);
	g_clear_pointer(&tracee->retry, g_free);
}

/* A call that is interrupted again is made again at once. A signal that matters undoes that. */
static void take_result(struct tracee *tracee, int64_t result)
{
	struct retry *retry = tracee->retry;
	bool is_interrupted = result == -EINTR || result_means_restart(result);
	struct system_call rest;

	if (retry->transferred && result > 0)
		retry->transferred += (uint64_t)result;
	retry->has_entered = false;
	if (is_interrupted && g_get_monotonic_time() >= retry->deadline_us)
		finish(tracee, retry->kind->timeout_result);
	else if ((is_interrupted || (retry->transferred && result > 0)) &&
		 rest_of_call(tracee, retry, &rest))
		registers_start_call(tracee->tid, retry->at_end, call_address(&retry->at_end),
				     rest);
	else
		finish(tracee, result);
}

void retry_continue(struct tracee *tracee)
{
	struct retry *retry = tracee->retry;
	struct thread_registers registers;

	if (tracee->in_call && !retry->transferred && retry->deadline_us == INT64_MAX)
		g_clear_pointer(&tracee->retry, g_free);
	else if (tracee->in_call)
		retry->has_entered = true;
	else if (registers_read(tracee->tid, &registers))
		take_result(tracee, result_of(&registers));
}

void retry_cancel(struct tracee *tracee, const struct thread_registers *registers)
{
	if (tracee->retry)
		finish(tracee, -EINTR);
	tracee->handled_sp = registers->words[machine_layout.sp];
}

bool retry_holds_thread(const struct retry *retry)
{
	return retry && retry->transferred;
}

int64_t retry_deadline_us(const struct retry *retry)
{
	return retry && retry->has_entered ? retry->deadline_us : INT64_MAX;
}
