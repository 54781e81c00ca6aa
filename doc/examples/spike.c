/* A server loop that is half idle, apart from one stall of 100 ms. */
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void parse(void)
{
	for (unsigned long i = 0; i < 200000; i++)
		sink += i;
}

static void render(void)
{
	for (unsigned long i = 0; i < 100000; i++)
		sink ^= i;
}

static void rebuild_index(void)
{
	for (double end = now() + 0.1; now() < end;)
		for (unsigned long i = 0; i < 100000; i++)
			sink *= i;
}

static void handle(int request)
{
	parse();
	if (request == 3700)
		rebuild_index();
	render();
}

int main(void)
{
	for (int request = 0; request < 6000; request++) {
		handle(request);
		usleep(1000);
	}
	return 0;
}
