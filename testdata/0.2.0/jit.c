/* Runs a generated x86-64 loop, and names it in a perf map. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
	static const unsigned char count_down[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
	void *code = mmap(NULL, sizeof count_down, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void (*loop)(long);
	char path[64];

	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");

	if (code == MAP_FAILED || !map)
		return 1;
	fprintf(map, "%lx %zx count_down\n", (unsigned long)code, sizeof count_down);
	fclose(map);
	memcpy(code, count_down, sizeof count_down);
	memcpy(&loop, &code, sizeof loop);
	loop(50000000);
	return 0;
}
