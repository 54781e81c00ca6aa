#include "live/runtimes/map_folder.h"

#include "base/text.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	FREE_PIDS = 200,
	MOST_USED_PIDS = 2000,
};

static void *note_id(void *id)
{
	*(pid_t *)id = gettid();
	return NULL;
}

static pid_t use_pid(void)
{
	pthread_t thread;
	pid_t id = getpid();

	if (pthread_create(&thread, NULL, note_id, &id) == 0)
		pthread_join(thread, NULL);
	return id;
}

/* The last of the PIDs after this one whose name is taken; 0 if none is. */
static pid_t find_taken(pid_t last)
{
	struct stat status;

	for (pid_t pid = last + FREE_PIDS; pid > last; pid--)
		if (lstat(text_printf(MAP_FOLDER "/" MAP_NAME, pid).text, &status) == 0 &&
		    (!S_ISREG(status.st_mode) || status.st_uid != geteuid()))
			return pid;
	return 0;
}

char *map_folder_find_free_names(void)
{
	if (access(MAP_FOLDER, W_OK) != 0)
		return g_strdup(MAP_FOLDER);

	pid_t taken = find_taken(use_pid());

	for (unsigned used = 0; taken && used < MOST_USED_PIDS; used++) {
		pid_t last = use_pid();

		/* The numbers can also have wrapped around. */
		if (last >= taken || last < taken - FREE_PIDS)
			taken = find_taken(last);
	}
	return taken ? g_strdup_printf(MAP_FOLDER "/" MAP_NAME, taken) : NULL;
}
