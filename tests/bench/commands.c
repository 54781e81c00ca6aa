#include "bench/bench.h"
#include "bench/measure.h"

#include <stdio.h>
#include <unistd.h>

#define SCRATCH "scratch"
#define OWN_LIMIT_SECONDS 300.0

/* Other than for a report, a peer is stopped once it is clearly the slower one. */
#define PEER_PATIENCE 3.0
#define PEER_MIN_SECONDS 0.3

/* Times this short are mostly the start of the process, and say nothing about growth. */
#define NOISE_SECONDS 0.05

struct peer {
	const char *name;
	const char *line;
};

/* In a line, the words PERFDIVE, FILE and SYMBOL are replaced. */
struct command {
	const char *name;
	const char *line;
	struct peer peers[3];
};

static const struct command commands[] = {
	{ "report",
	  "PERFDIVE report --no-inline FILE",
	  { { "perf", "perf report --stdio --children -g none --no-inline --sort sym,dso -i FILE" },
	    { "samply", "samply import -s -n --unstable-presymbolicate -o " SCRATCH " FILE" } } },
	{ "inlines",
	  "PERFDIVE report FILE",
	  { { "hotspot", "hotspot-perfparser --input FILE --output /dev/null" } } },
	{ "info", "PERFDIVE info FILE", { { "perf", "perf report --stats -i FILE" } } },
	{ "dump", "PERFDIVE dump FILE", { { "perf", "perf report -D -i FILE" } } },
	{ "objects",
	  "PERFDIVE objects FILE",
	  { { "perf", "perf report --stdio -g none --sort dso -i FILE" } } },
	{ "annotate",
	  "PERFDIVE annotate SYMBOL FILE",
	  { { "perf", "perf annotate --stdio -i FILE SYMBOL" } } },
	{ "diff", "PERFDIVE diff FILE FILE", { { "perf", "perf diff FILE FILE" } } },
	{ "folded",
	  "PERFDIVE export --format folded FILE",
	  { { "perf",
	      "perf report --stdio --no-children -g folded,0,caller --sort comm -i FILE" } } },
	{ "script", "PERFDIVE export --format script FILE", { { "perf", "perf script -i FILE" } } },
	{ "svg", "PERFDIVE export --format svg FILE", { { 0 } } },
	{ "pprof", "PERFDIVE export --format pprof FILE", { { 0 } } },
	{ "quipper", "PERFDIVE export --format quipper FILE", { { 0 } } },
	{ "extract",
	  "PERFDIVE extract -o " SCRATCH " FILE",
	  { { "perf", "perf --buildid-dir perf-cache inject -i FILE -o " SCRATCH } } },
	{ "select", "PERFDIVE extract --time 25%,75% --unwind -o " SCRATCH " FILE", { { 0 } } },
};

struct trial {
	struct bench *bench;
	const struct input *input;
	const struct command *command;
};

static struct measurement run_line(struct trial trial, const char *line, const char *path,
				   double limit_seconds)
{
	g_auto(GStrv) words = g_strsplit(line, " ", -1);

	for (char **word = words; *word; word++) {
		const char *value = strcmp(*word, "PERFDIVE") == 0 ? trial.bench->program
				    : strcmp(*word, "FILE") == 0   ? path
				    : strcmp(*word, "SYMBOL") == 0 ? trial.input->symbol
								   : NULL;

		if (value) {
			g_free(*word);
			*word = g_strdup(value);
		}
	}

	warm_file(path);

	struct measurement result = measure(words, limit_seconds);

	unlink(SCRATCH);
	return result;
}

static struct measurement time_own(struct trial trial, const char *path)
{
	struct measurement own = run_line(trial, trial.command->line, path, OWN_LIMIT_SECONDS);

	if (own.outcome == OUTCOME_DONE) {
		printf(" %9.3f", own.seconds);
	} else {
		printf(" %9s", "failed");
		bench_note(trial.bench, "%s: %s failed", path, trial.command->name);
	}
	return own;
}

static void time_peer(struct trial trial, struct peer peer, const char *path, double own_seconds)
{
	bool headline = !trial.input->generate && trial.command < commands + 2;
	double limit = MAX(PEER_PATIENCE * own_seconds,
			   headline ? trial.bench->peer_seconds : PEER_MIN_SECONDS);
	struct measurement run = run_line(trial, peer.line, path, limit);
	const char *bound = run.outcome == OUTCOME_STOPPED ? ">" : "";

	if (run.outcome == OUTCOME_FAILED || run.outcome == OUTCOME_MISSING) {
		printf("  %s %s", peer.name, run.outcome == OUTCOME_FAILED ? "failed" : "missing");
		return;
	}
	printf("  %s %s%.1fx (%s%.2f s, %.0f MB)", peer.name, bound, run.seconds / own_seconds,
	       bound, run.seconds, (double)run.peak_bytes / 1e6);
	if (run.seconds < own_seconds)
		bench_note(trial.bench, "%s: %s is slower than %s", path, trial.command->name,
			   peer.name);
}

static void time_command(struct trial trial, const char *path, const char *tenth)
{
	printf("  %-9s", trial.command->name);

	/* Peers get the smaller input, since few would finish the larger. */
	struct measurement first = time_own(trial, tenth ? tenth : path);
	struct measurement full = tenth ? time_own(trial, path) : first;
	double growth = full.seconds / first.seconds;

	if (tenth)
		printf(" %6.1fx", growth);
	if (growth > MAX_GROWTH && full.seconds > NOISE_SECONDS)
		bench_note(trial.bench, "%s: %s grows %.1f-fold", path, trial.command->name,
			   growth);
	printf(" %8.0f", (double)full.peak_bytes / 1e6);
	for (const struct peer *peer = trial.command->peers; peer->name; peer++)
		/* samply and hotspot read no samples from a compressed file. */
		if (first.outcome == OUTCOME_DONE &&
		    (!trial.input->compressed || strcmp(peer->name, "perf") == 0))
			time_peer(trial, *peer, tenth ? tenth : path, first.seconds);
	putchar('\n');
}

void time_commands(struct bench *bench, const struct input *input, const char *path,
		   const char *tenth)
{
	puts(tenth ? "  command     tenth s    full s  growth  peak MB  peers on the tenth"
		   : "  command     seconds  peak MB  peers");
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		if (bench_wants(bench, commands[i].name) &&
		    (input->symbol || !strstr(commands[i].line, "SYMBOL")))
			time_command((struct trial){ bench, input, &commands[i] }, path, tenth);
}
