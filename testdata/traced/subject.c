/* Does what a tracer could disturb. A case that notices anything names the line, and fails. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define EXPECT(condition) expect(condition, __LINE__)

enum {
	MS = 1000000,
	LARGE = 1 << 20,
};

static char **words;
static volatile sig_atomic_t handled;
static uint8_t sent[LARGE], received[LARGE];

static void expect(int holds, int line)
{
	if (holds)
		return;
	(void)fprintf(stderr, "noticed at line %d, errno %d\n", line, errno);
	_exit(EXIT_FAILURE);
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

/* In CPU time, so that a busy machine changes no result. */
KEEP static void spin(int ms)
{
	int64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + (int64_t)ms * MS;

	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 9999; i++)
			continue;
}

static void count(int number)
{
	handled += number > 0;
}

static void in_thread(void *(*run)(void *))
{
	pthread_t thread;

	EXPECT(pthread_create(&thread, NULL, run, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void wait_until_asleep(pid_t pid)
{
	char path[64], text[256] = "";

	(void)snprintf(path, sizeof path, "/proc/%d/stat", pid);
	while (!strstr(text, ") S ")) {
		int file = open(path, O_RDONLY);

		if (usleep(1000) != 0 || read(file, text, sizeof text - 1) <= 0)
			_exit(EXIT_FAILURE);
		close(file);
	}
}

/* It ends once the parent sleeps, and so sends SIGCHLD, which the parent ignores. */
static void start_brief_child(void)
{
	pid_t parent = getpid();

	if (fork() == 0) {
		wait_until_asleep(parent);
		_exit(EXIT_SUCCESS);
	}
}

static void waits(void)
{
	int poller = epoll_create1(0), ends[2];
	struct epoll_event event;
	sigset_t set;
	int64_t start = read_clock(CLOCK_MONOTONIC);

	start_brief_child();
	EXPECT(epoll_wait(poller, &event, 1, 80) == 0);
	EXPECT(read_clock(CLOCK_MONOTONIC) - start >= (int64_t)80 * MS);
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	start_brief_child();
	EXPECT(sigtimedwait(&set, NULL, &(struct timespec){ 0, 60L * MS }) < 0 && errno == EAGAIN);
	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 0, 50000 },
		   sizeof(struct timeval));
	start_brief_child();
	EXPECT(read(ends[0], &event, 1) < 0 && errno == EAGAIN);

	/* A signal with a handler still ends a wait that has been resumed. */
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = count }, NULL);
	start_brief_child();
	ualarm(60000, 60000);
	EXPECT(epoll_wait(poller, &event, 1, 60000) < 0 && errno == EINTR && handled);
	ualarm(0, 0);
}

static ssize_t send_all(int socket, int way)
{
	struct iovec pieces[] = { { sent, LARGE / 2 }, { sent + LARGE / 2, LARGE / 2 } };
	int file = memfd_create("sent", 0);

	if (way == 0)
		return write(socket, sent, LARGE);
	if (way == 1)
		return writev(socket, pieces, 2);
	if (way == 2)
		return sendmsg(socket, &(struct msghdr){ .msg_iov = pieces, .msg_iovlen = 2 }, 0);
	EXPECT(write(file, sent, LARGE) == LARGE);
	return sendfile(socket, file, &(off_t){ 0 }, LARGE);
}

static void transfer(int way)
{
	int ends[2], status;

	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);

	pid_t reader = fork();

	if (reader == 0) {
		usleep(50000);
		EXPECT(recv(ends[1], received, LARGE, MSG_WAITALL) == LARGE);
		_exit(memcmp(sent, received, LARGE) != 0);
	}
	start_brief_child();
	EXPECT(send_all(ends[0], way) == LARGE);
	EXPECT(waitpid(reader, &status, 0) == reader && status == 0);
}

static void receive_in_two_parts(void)
{
	int ends[2];

	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	EXPECT(write(ends[0], "a", 1) == 1);
	if (fork() == 0)
		_exit(usleep(60000) || write(ends[0], "b", 1) != 1);
	start_brief_child();
	EXPECT(recvmsg(ends[1],
		       &(struct msghdr){ .msg_iov = &(struct iovec){ received, 2 },
					 .msg_iovlen = 1 },
		       MSG_WAITALL) == 2);
	EXPECT(memcmp(received, "ab", 2) == 0);
}

/* A write that has sent a part raises no SIGPIPE. */
static void write_until_closed(void)
{
	int ends[2];

	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	if (fork() == 0)
		_exit(read(ends[1], received, 1) != 1 || usleep(60000));
	close(ends[1]);
	start_brief_child();
	EXPECT(write(ends[0], sent, LARGE) > 0 || errno == ECONNRESET);
}

/* Each sends only what fits, also when a sample is taken at its end. */
static void send_files_into_pipe(void)
{
	int file = memfd_create("sent", 0), ends[2] = { -1, -1 };

	EXPECT(write(file, sent, LARGE) == LARGE && pipe(ends) == 0);
	for (int i = 0; i < 20000; i++) {
		ssize_t size = sendfile(ends[1], file, &(off_t){ 0 }, LARGE);

		EXPECT(size > 0 && size < LARGE && read(ends[0], received, LARGE) == size);
	}
}

static void transfers(void)
{
	for (size_t i = 0; i < LARGE; i++)
		sent[i] = (uint8_t)(i % 251);
	for (int way = 0; way < 4; way++)
		transfer(way);
	receive_in_two_parts();
	write_until_closed();
	send_files_into_pipe();
}

KEEP static void *deaf(void *unused)
{
	struct signalfd_siginfo signal;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);

	int reader = signalfd(-1, &all, SFD_NONBLOCK);

	spin(100);
	EXPECT(read(reader, &signal, sizeof signal) < 0 && sigpending(&all) == 0);
	EXPECT(sigisemptyset(&all));
	return unused;
}

static void *pause_for_ever(void *unused)
{
	for (;;)
		pause();
	return unused;
}

/* The C library's own signals change the ids of all threads, and cancel one. */
static void signals(void)
{
	pthread_t sleeper;

	in_thread(deaf);
	pthread_create(&sleeper, NULL, pause_for_ever, NULL);
	EXPECT(setgid(getgid()) == 0);
	EXPECT(pthread_cancel(sleeper) == 0 && pthread_join(sleeper, NULL) == 0);
}

static void job_control(void)
{
	int ends[2], status;
	char byte;

	EXPECT(pipe2(ends, O_NONBLOCK) == 0);

	pid_t child = fork();

	if (child == 0) {
		EXPECT(raise(SIGSTOP) == 0 && write(ends[1], "", 1) == 1);
		(void)raise(SIGSEGV);
	}
	EXPECT(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
	usleep(30000);
	EXPECT(read(ends[0], &byte, 1) < 0 && kill(child, SIGCONT) == 0);
	EXPECT(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGSEGV);
}

static void *run_next_case(void *unused)
{
	words[1] = words[0];
	execv(words[0], words + 1);
	return unused;
}

static void exec_in_thread(void)
{
	in_thread(run_next_case);
	EXPECT(0);
}

/* Each exec ends many threads, until a file appears. */
static void execs(void)
{
	pthread_t sleeper;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	for (int i = 0; i < 100; i++)
		pthread_create(&sleeper, NULL, pause_for_ever, NULL);
	if (access("end", F_OK) != 0)
		execv(words[0], words);
}

KEEP static void descend(int levels)
{
	volatile char frame[1000] = { 1 };

	if (levels)
		descend(levels - frame[0]);
	else
		spin(150);
	frame[1] = 1;
}

KEEP static void *deep_thread(void *unused)
{
	descend(100);
	return unused;
}

KEEP static void deep(void)
{
	descend(100);
	in_thread(deep_thread);
}

static void filter(uint32_t number, uint32_t action)
{
	struct sock_filter rules[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
				       BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1),
				       BPF_STMT(BPF_RET, action),
				       BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW) };

	EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules }) == 0);
}

static void filtered(void)
{
	filter(SYS_timer_create, SECCOMP_RET_KILL_PROCESS);
	in_thread(deaf);
	run_next_case(NULL);
}

/* These two run the rest of the words as a command. */
static void refuse_events(void)
{
	filter(SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM);
	execvp(words[2], words + 2);
}

static void refuse_tracing(void)
{
	filter(SYS_ptrace, SECCOMP_RET_ERRNO | EPERM);
	refuse_events();
}

/* The rest of the words name libraries, which each get the address of the one before. */
static void plugins(void)
{
	for (char **name = words + 2; *name; name++) {
		void *library = dlopen(*name, RTLD_NOW);
		void (**run)(void (*)(int)) = library ? dlsym(library, "entry") : NULL;

		EXPECT(run != NULL);
		if (run) {
			(*run)(spin);
			dlclose(library);
		}
	}
	exit(EXIT_SUCCESS);
}

KEEP static void *serve(void *unused)
{
	spin(100);
	close(creat("served", 0600));
	return unused;
}

/* Sleeps until a file appears, works in a new thread, and ends at another file. */
static void server(void)
{
	int poller = epoll_create1(0);
	struct epoll_event event;

	alarm(60);
	/* posix_spawn has made it ignore the timers' signal. */
	syscall(SYS_rt_sigaction, 33, (uint64_t[4]){ 0 }, NULL, sizeof(uint64_t));
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	close(creat("ready", 0600));
	while (access("go", F_OK) != 0)
		EXPECT(epoll_wait(poller, &event, 1, 5) == 0);
	spin(100);
	if (access("alone", F_OK) != 0)
		in_thread(serve);
	close(creat("served", 0600));
	/* A stop by job control interrupts it with or without a tracer. */
	while (access("end", F_OK) != 0)
		EXPECT(epoll_wait(poller, &event, 1, 5) == 0 || access("stopped", F_OK) == 0);
}

/* No signal cuts this call short. All its pages are the zero page, so it takes little memory. */
KEEP static void long_call(void)
{
	size_t size = (size_t)8 << 30;

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	EXPECT(mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) !=
	       MAP_FAILED);
}

static void *sleep_behind_raw_mask(void *unused)
{
	uint64_t all = UINT64_MAX;

	spin(30);
	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
	pause();
	return unused;
}

static void long_call_beside_raw_mask(void)
{
	pthread_t thread;

	EXPECT(pthread_create(&thread, NULL, sleep_behind_raw_mask, NULL) == 0);
	long_call();
}

/* The timers cannot sample its work in the kernel, which comes before all of its samples. */
static void raw_mask(void)
{
	uint64_t all = UINT64_MAX, before;
	int zeros = open("/dev/zero", O_RDONLY);

	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &before, sizeof all);
	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < 1000L * MS)
		EXPECT(read(zeros, received, sizeof received) > 0);
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof all);
	spin(300);
}

static void nothing(void)
{
}

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	{ "waits", waits },
	{ "transfers", transfers },
	{ "signals", signals },
	{ "job-control", job_control },
	{ "exec-in-thread", exec_in_thread },
	{ "execs", execs },
	{ "deep", deep },
	{ "filtered", filtered },
	{ "refuse-events", refuse_events },
	{ "refuse-tracing", refuse_tracing },
	{ "plugins", plugins },
	{ "server", server },
	{ "long-call", long_call },
	{ "long-call-beside-raw-mask", long_call_beside_raw_mask },
	{ "raw-mask", raw_mask },
	{ "nothing", nothing },
};

int main(int count, char **given)
{
	words = given;
	for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++) {
		if (strcmp(words[1], cases[i].name) == 0) {
			cases[i].run();
			return puts("unaware") < 0;
		}
	}
	return EXIT_FAILURE;
}
