#include "symbols/search/download.h"

#include "symbols/downloads.h"
#include "symbols/elf/elf_file.h"
#include "symbols/search_log.h"

#include <stdatomic.h>

static atomic_bool servers_are_silent;

char *downloads_silent_servers(void)
{
	const char *urls = g_getenv("DEBUGINFOD_URLS");

	if (!servers_are_silent || !urls)
		return NULL;

	g_autoptr(GRegex) user = g_regex_new("(?<=//)[^/ ]*@", G_REGEX_RAW, 0, NULL);

	return g_strstrip(g_regex_replace_literal(user, urls, -1, 0, "", 0, NULL));
}

void downloads_try_again(void)
{
	servers_are_silent = false;
}

#ifdef PERFDIVE_STATIC

const char *download_obstacle(void)
{
	return "the static build has no debuginfod client";
}

char *download(G_GNUC_UNUSED enum download_kind kind, G_GNUC_UNUSED const struct build_id *id,
	       G_GNUC_UNUSED struct progress *progress, GError **error)
{
	error_set(error, ERROR_IO, "%s", download_obstacle());
	return NULL;
}

#else

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"
#define FUNCTION(library, name) ((__typeof__(name) *)dlsym((library), #name))

const char *download_obstacle(void)
{
	return NULL;
}

/* Thread-local, since a context for the callback would need more library functions. */
static _Thread_local struct progress *watched;

static int report_progress(debuginfod_client *client, long done, long total)
{
	(void)client;
	progress_begin(watched, "downloading symbols", (uint64_t)MAX(total, 0));
	progress_add(watched, (uint64_t)MAX(done, 0));
	return progress_cancelled(watched);
}

/* A descriptor, or a negative errno. */
static int fetch(void *library, enum download_kind kind, const struct build_id *id, char **path)
{
	debuginfod_client *client = FUNCTION(library, debuginfod_begin)();

	if (!client)
		return -ENOMEM;
	FUNCTION(library, debuginfod_set_progressfn)(client, report_progress);

	__typeof__(debuginfod_find_debuginfo) *find =
		kind == DOWNLOAD_EXECUTABLE ? FUNCTION(library, debuginfod_find_executable)
					    : FUNCTION(library, debuginfod_find_debuginfo);
	int fd = find(client, id->bytes, id->size, path);

	FUNCTION(library, debuginfod_end)(client);
	return fd;
}

static char *cache_directory(void)
{
	const char *chosen = g_getenv("DEBUGINFOD_CACHE_PATH");
	g_autofree char *old = g_build_filename(g_get_home_dir(), ".debuginfod_client_cache", NULL);

	return chosen ? g_strdup(chosen)
	       : g_file_test(old, G_FILE_TEST_EXISTS)
		       ? g_steal_pointer(&old)
		       : g_build_filename(g_get_user_cache_dir(), "debuginfod_client", NULL);
}

/* libdebuginfod 0.188 takes a cancelled request for a miss, and caches that as an empty file. */
static void forget_miss(enum download_kind kind, const struct build_id *id)
{
	g_autofree char *cache = cache_directory();
	g_autofree char *path =
		g_build_filename(cache, build_id_text(id).text,
				 kind == DOWNLOAD_EXECUTABLE ? "executable" : "debuginfo", NULL);
	struct stat status;

	if (stat(path, &status) == 0 && status.st_size == 0)
		unlink(path);
}

/* These are what the library makes of curl's failures to get any answer. */
static bool means_silence(int number)
{
	return number == ETIME || number == ECONNREFUSED || number == EHOSTUNREACH;
}

static const char *failure_text(int number)
{
	if (number == ENOSYS)
		return "DEBUGINFOD_URLS names no server";
	if (means_silence(number))
		return "no server answers";
	return number == ENOENT ? "no server has it" : g_strerror(number);
}

char *download(enum download_kind kind, const struct build_id *id, struct progress *progress,
	       GError **error)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);

	if (!library) {
		error_set(error, ERROR_IO, LIBRARY " is not installed");
		return NULL;
	}

	struct build_id unpadded = build_id_unpadded(id);
	char *path = NULL;

	watched = progress;

	int fd = progress_cancelled(progress) ? -ECANCELED
		 : servers_are_silent         ? -ETIME
					      : fetch(library, kind, &unpadded, &path);

	if (fd == -ENOENT && progress_cancelled(progress))
		forget_miss(kind, &unpadded);
	if (means_silence(-fd))
		servers_are_silent = true;
	if (fd < 0) {
		error_set(error, ERROR_IO, "%s",
			  failure_text(progress_cancelled(progress) ? ECANCELED : -fd));
		return NULL;
	}
	close(fd);
	return path;
}

#endif
