#include "live/timer/retry.h"

#include "live/timer/files.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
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
	RECEIVES_MESSAGE,
	GETS_RANDOM,
	WRITES,
	SENDS,
	WRITES_VECTOR,
	SENDS_MESSAGE,
	SENDS_FILE,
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
	{ .number = SYS_recvmmsg },
	{ .number = SYS_sendmmsg },
	{ SYS_read, .transfer = READS },
	{ SYS_recvfrom, .transfer = RECEIVES },
	{ SYS_getrandom, .transfer = GETS_RANDOM },
	{ SYS_write, .transfer = WRITES },
	{ SYS_sendto, .transfer = SENDS },
	{ SYS_recvmsg, .transfer = RECEIVES_MESSAGE },
	{ SYS_sendfile, .transfer = SENDS_FILE },
	{ SYS_writev, .transfer = WRITES_VECTOR },
	{ SYS_sendmsg, .transfer = SENDS_MESSAGE },
};

struct retry {
	const struct call_kind *kind;
	struct system_call call;
	struct thread_registers at_end; /* of the call that was cut short */
	uint64_t transferred;
	int64_t deadline_us;
	bool has_entered, is_on_socket;
};

static const struct call_kind *find_kind(int64_t number)
{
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
	const struct call_kind *kind = find_kind(registers_call(registers).number);

	return kind &&
	       (result_of(registers) == -EINTR || (result_of(registers) > 0 && kind->transfer));
}

/* An empty one for a call that takes none. */
static struct msghdr message_of(const struct tracee *tracee, const struct retry *retry)
{
	struct msghdr message = { 0 };

	if (retry->kind->transfer == SENDS_MESSAGE || retry->kind->transfer == RECEIVES_MESSAGE)
		process_read(tracee->process, retry->call.arguments[1], &message, sizeof message);
	return message;
}

static uint64_t flags_of(const struct retry *retry)
{
	enum transfer transfer = retry->kind->transfer;

	return transfer == SENDS || transfer == RECEIVES ? retry->call.arguments[3]
	       : transfer == SENDS_MESSAGE || transfer == RECEIVES_MESSAGE
		       ? retry->call.arguments[2]
		       : 0;
}

static struct iovec piece_after(const struct tracee *tracee, uint64_t vector, uint64_t count,
				uint64_t before)
{
	struct iovec piece;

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

/* The first piece that is not transferred yet; it is empty if there is none. */
static struct iovec next_piece(const struct tracee *tracee, const struct retry *retry)
{
	enum transfer transfer = retry->kind->transfer;
	const uint64_t *arguments =
		retry->call.arguments + (transfer == SENDS_FILE ? 2 : transfer != GETS_RANDOM);
	struct msghdr message = message_of(tracee, retry);

	if (message.msg_iov)
		return piece_after(tracee, (uintptr_t)message.msg_iov, message.msg_iovlen,
				   retry->transferred);
	if (transfer == WRITES_VECTOR)
		return piece_after(tracee, arguments[0], arguments[1], retry->transferred);
	return (struct iovec){ (void *)(uintptr_t)(arguments[0] + retry->transferred),
			       arguments[1] - MIN(arguments[1], retry->transferred) };
}

/* False if nothing is left. A call that has sent a part raises no SIGPIPE on a socket. */
static bool rest_of_call(const struct tracee *tracee, const struct retry *retry,
			 struct system_call *rest)
{
	*rest = retry->call;
	if (!retry->transferred)
		return true;

	enum transfer transfer = retry->kind->transfer;
	struct iovec piece = next_piece(tracee, retry);
	uint64_t fd = rest->arguments[0], buffer = (uintptr_t)piece.iov_base, size = piece.iov_len;

	if (transfer == SENDS_FILE)
		rest->arguments[3] = size;
	else if (transfer == GETS_RANDOM)
		*rest = (struct system_call){ SYS_getrandom, { buffer, size, rest->arguments[2] } };
	else if (!retry->is_on_socket)
		*rest = (struct system_call){ transfer == READS ? SYS_read : SYS_write,
					      { fd, buffer, size } };
	else if (transfer == RECEIVES || transfer == RECEIVES_MESSAGE)
		*rest = (struct system_call){ SYS_recvfrom, { fd, buffer, size, flags_of(retry) } };
	else
		*rest = (struct system_call){ SYS_sendto,
					      { fd, buffer, size,
						(flags_of(retry) | MSG_NOSIGNAL) &
							~(uint64_t)MSG_FASTOPEN } };
	return size && retry->transferred < LARGEST_TRANSFER;
}

/* Any other socket keeps the bounds of its messages. */
static bool is_stream_socket(pid_t tid, uint64_t inode)
{
	static const struct {
		const char *name, *before_inode;
	} tables[] = { { "unix", "(\\S+ ){4}0001 \\S+" },
		       { "tcp", "( *\\S+){9}" },
		       { "tcp6", "( *\\S+){9}" } };

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		g_autofree char *text = read_text(PROC "/%d/net/%s", tid, tables[i].name);
		g_autofree char *line = g_strdup_printf("^(?>%s) +%ju\\b", tables[i].before_inode,
							(uintmax_t)inode);

		if (text && g_regex_match_simple(line, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
			return true;
	}
	return false;
}

/* Whether only a signal or an error makes the call transfer less than all. */
static bool transfers_all(const struct tracee *tracee, struct retry *retry)
{
	const uint64_t ways =
		MSG_WAITALL | MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_TRUNC | MSG_ERRQUEUE;
	enum transfer transfer = retry->kind->transfer;
	bool receives = transfer == RECEIVES || transfer == RECEIVES_MESSAGE;
	g_autofree char *path =
		g_strdup_printf(PROC "/%d/fd/%d", tracee->tid, (int)retry->call.arguments[0]);
	struct statx file;

	if (transfer == GETS_RANDOM)
		return true;
	if ((receives &&
	     ((flags_of(retry) & ways) != MSG_WAITALL || message_of(tracee, retry).msg_control)) ||
	    !file_examine(path, &file))
		return false;
	retry->is_on_socket = S_ISSOCK(file.stx_mode);
	if (transfer == SENDS_FILE) /* into a pipe it sends only what fits */
		return retry->is_on_socket;
	if (receives)
		return is_stream_socket(tracee->tid, file.stx_ino);
	if (transfer == READS)
		return S_ISCHR(file.stx_mode) && file.stx_rdev_major == MEMORY_DEVICES &&
		       retry->transferred % (uint64_t)getpagesize() == 0;
	return S_ISFIFO(file.stx_mode) || S_ISSOCK(file.stx_mode) || S_ISCHR(file.stx_mode);
}

/* Returns the thread's state, or 0 if it is gone. */
static char look_at_call(struct tracee *tracee)
{
	struct task_status status;

	if (!proc_read_status(tracee->tid, &status))
		return 0;
	if (status.sleep_count == tracee->seen.sleep_count ||
	    !(status.state == 'S' || (status.state == 't' && tracee->in_call)))
		return status.state;
	tracee->seen.sleep_count = status.sleep_count;
	tracee->seen.is_fresh = false;
	tracee->seen.since_us = g_get_monotonic_time();
	if (machine_layout.forgets_calls)
		tracee->seen.call = proc_read_call(tracee->process->pid, tracee->tid);
	return status.state;
}

void retry_watch(struct tracee *tracee)
{
	look_at_call(tracee);
}

void retry_prepare(struct tracee *tracee)
{
	if (!machine_layout.forgets_calls)
		return;
	look_at_call(tracee);
	tracee->seen.is_fresh = true;
}

bool retry_is_prepared(struct tracee *tracee)
{
	if (!machine_layout.forgets_calls || tracee->retry)
		return true;

	uint64_t before = tracee->seen.sleep_count;
	char state = look_at_call(tracee);
	const struct call_kind *kind = find_kind(tracee->seen.call.number);

	tracee->seen.is_fresh = true;
	return state != 'R' &&
	       (state != 'S' || !kind || !kind->transfer || before == tracee->seen.sleep_count);
}

void retry_interrupt(struct tracee *tracee)
{
	retry_prepare(tracee);
	trace_request(PTRACE_INTERRUPT, tracee->tid, 0, 0);
}

static bool is_in_seen_call(const struct tracee *tracee)
{
	struct task_status status;

	return tracee->seen.sleep_count && proc_read_status(tracee->tid, &status) &&
	       status.sleep_count == tracee->seen.sleep_count + 1;
}

/* A transfer to the wrong file would be worse than a short one, so it needs a fresh look. */
static bool recall_first_argument(const struct tracee *tracee, struct retry *retry)
{
	const struct seen_call *seen = &tracee->seen;

	retry->call.arguments[0] = seen->call.arguments[0];
	return memcmp(&retry->call, &seen->call, sizeof seen->call) == 0 &&
	       (seen->is_fresh || !retry->kind->transfer) && is_in_seen_call(tracee);
}

/* The kernel does not tell when a call began. This is no earlier, so no wait ends too soon. */
static int64_t latest_start_us(const struct tracee *tracee)
{
	return is_in_seen_call(tracee) ? tracee->seen.since_us : g_get_monotonic_time();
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

void retry_begin(struct tracee *tracee, const struct thread_registers *registers)
{
	if (tracee->retry || !retry_may_be_needed(registers))
		return;

	struct retry retry = { .kind = find_kind(registers_call(registers).number),
			       .call = registers_call(registers),
			       .at_end = *registers,
			       .transferred = (uint64_t)MAX(result_of(registers), 0) };
	struct system_call rest;

	if (!process_has_call_at(tracee->process, registers_call_address(registers)) ||
	    (machine_layout.forgets_calls && !recall_first_argument(tracee, &retry)) ||
	    (retry.transferred &&
	     !(next_piece(tracee, &retry).iov_len && transfers_all(tracee, &retry))) ||
	    !rest_of_call(tracee, &retry, &rest) ||
	    (rest.number != retry.call.number && tracee_may_have_filter(tracee)))
		return;
	retry.deadline_us = find_deadline_us(tracee, &retry);
	tracee->retry = g_memdup2(&retry, sizeof retry);
	registers_start_call(tracee->tid, *registers, registers_call_address(registers), rest);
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
	/* A socket tells of an error only once, so the program must get it now. */
	if (retry->is_on_socket && result < 0 && !is_interrupted && result != -EAGAIN &&
	    result != -EPIPE)
		retry->transferred = 0;
	retry->has_entered = false;
	if (is_interrupted && g_get_monotonic_time() >= retry->deadline_us)
		finish(tracee, retry->kind->timeout_result);
	else if ((is_interrupted || (retry->transferred && result > 0)) &&
		 rest_of_call(tracee, retry, &rest))
		registers_start_call(tracee->tid, retry->at_end,
				     registers_call_address(&retry->at_end), rest);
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

void retry_cancel(struct tracee *tracee)
{
	if (tracee->retry)
		finish(tracee, -EINTR);
}

bool retry_holds_thread(const struct retry *retry)
{
	return retry && retry->transferred;
}

int64_t retry_deadline_us(const struct retry *retry)
{
	return retry && retry->has_entered ? retry->deadline_us : INT64_MAX;
}
