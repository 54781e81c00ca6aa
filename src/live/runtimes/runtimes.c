#include "live/runtimes/runtimes.h"

#include "base/text.h"
#include "live/runtimes/cleaner.h"
#include "live/runtimes/jvm_maps.h"
#include "live/runtimes/map_folder.h"
#include "live/runtimes/switches.h"

#include <unistd.h>

struct runtimes {
	unsigned switches;
	unsigned used;           /* those whose programs ran */
	char *obstacle;          /* for which they were left out; or NULL */
	struct cleaner *cleaner; /* NULL without switches */

	struct jvm_maps *jvm_maps; /* NULL if no JVM is to be asked */
	bool saw_jvm, saw_generated_code;
	unsigned jvm_news; /* all so far */
};

static void choose_switches(struct runtimes *runtimes, char *const *command)
{
	unsigned switches = switches_choose(command);

	runtimes->obstacle = switches ? map_folder_find_free_names() : NULL;
	runtimes->cleaner = switches && !runtimes->obstacle ? cleaner_new(switches) : NULL;
	runtimes->switches = runtimes->cleaner ? switches : 0;
}

/* With -p, a command only times the recording. With -a, the JVMs were not chosen by the user. */
struct runtimes *runtimes_new(const struct recorder_options *options)
{
	struct runtimes *runtimes = g_new0(struct runtimes, 1);

	if (!options->no_runtime_flags && options->command && !options->pids)
		choose_switches(runtimes, options->command);
	if (!options->no_runtime_flags && !options->whole_machine)
		runtimes->jvm_maps = jvm_maps_new();
	return runtimes;
}

void runtimes_free(struct runtimes *runtimes)
{
	g_clear_pointer(&runtimes->jvm_maps, jvm_maps_free);
	g_clear_pointer(&runtimes->cleaner, cleaner_free);
	g_free(runtimes->obstacle);
	g_free(runtimes);
}

struct child *runtimes_start_command(struct runtimes *runtimes, struct child_options options,
				     GError **error)
{
	if (!runtimes->switches)
		return child_new(&options, error);

	g_auto(GStrv) arguments = switches_add_arguments(runtimes->switches, options.arguments);
	g_auto(GStrv) environment =
		g_environ_setenv(switches_add_variables(runtimes->switches), RECORDER_VARIABLE,
				 text_printf("%d", getpid()).text, false);

	options.arguments = arguments;
	options.environment = environment;

	struct child *command = child_new(&options, error);

	if (command)
		cleaner_set_command(runtimes->cleaner, command->pid);
	return command;
}

void runtimes_watch(struct runtimes *runtimes, const struct record_body *body)
{
	if (body->type != PERF_RECORD_MMAP2)
		return;
	runtimes->used |= switches_of_program(runtimes->switches, body->mmap.path);
	runtimes->saw_generated_code |= strcmp(body->mmap.path, "//anon") == 0;
	if (runtimes->jvm_maps && body->mmap.pid && strstr(body->mmap.path, "/libjvm.so")) {
		jvm_maps_add(runtimes->jvm_maps, (pid_t)body->mmap.pid);
		runtimes->saw_jvm = true;
	}
}

bool runtimes_have_new_names(struct runtimes *runtimes, bool is_last)
{
	unsigned news = !runtimes->saw_jvm ? 0
			: is_last          ? jvm_maps_update(runtimes->jvm_maps)
					   : jvm_maps_poll(runtimes->jvm_maps);

	runtimes->jvm_news |= news;
	return news & JVM_NEW_NAMES;
}

uint32_t runtimes_run_flags(const struct runtimes *runtimes)
{
	return runtimes->jvm_news & JVM_LACKS_FRAME_POINTERS ? RUN_FRAMELESS_JVM : 0;
}

char *runtimes_finish(struct runtimes *runtimes)
{
	g_autoptr(GString) done = g_string_new(NULL);
	unsigned effective = runtimes->cleaner ? cleaner_remove_files(runtimes->cleaner) : 0;

	g_clear_pointer(&runtimes->jvm_maps, jvm_maps_free);
	runtimes->saw_jvm = false;
	switches_describe(effective | runtimes->used | switches_of_arguments(runtimes->switches),
			  done);
	if (runtimes->jvm_news & JVM_NEW_NAMES)
		g_string_append_printf(done, "%sasked the JVM for its map",
				       done->len ? " and " : "");
	if (done->len)
		return g_strdup_printf("to get names, %s (see --no-runtime-flags)", done->str);
	return runtimes->obstacle && runtimes->saw_generated_code
		       ? g_strdup_printf("no runtime flags were set, since %s cannot be written",
					 runtimes->obstacle)
		       : NULL;
}
