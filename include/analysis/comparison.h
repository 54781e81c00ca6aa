/*
 * Two views compared in one measure, and the test of whether a cost has changed. Tables, trees and
 * annotations all use this test, so they agree. doc/comparing.md names the methods.
 */
#pragma once

#include "analysis/measure.h"

/* The change of one cost: that of a row, a node or the whole selection. */
struct change {
	double base, now; /* in the measure */
	double amount;    /* their difference, as a part of the base's total; 0.1 for 10% */
	double margin;    /* of the interval, to either side; infinite if the noise is unknown */
	bool significant; /* the interval leaves out zero */
};

/* The change of a whole: the selection's cost, or the elapsed time. */
struct total_change {
	struct change change;
	/*
	 * With 95% confidence it grew by more than this, or else it is 0. Only noise that was
	 * measured counts, so where there is none this is the growth itself.
	 */
	double least_growth;
};

/* How the runs of one side differ, as estimated from all of its functions together. */
struct run_noise {
	double sample_period; /* where the samples are not counted, what one seems to weigh */
	double variation;     /* the relative variance of a cost, beyond sampling noise */
	double degrees;       /* of freedom of `variation`; 0 if it is that of the other side */
};

/*
 * One side of a comparison. Its noise is measured between slices: its runs, or equal parts of the
 * time if it has only one run.
 */
struct side {
	struct view *view;
	struct cost total;
	bool counts_samples; /* otherwise only the periods of its costs mean something */
	uint32_t run_count;
	double seconds; /* selected, of all runs */
	double divisor; /* from a period to the measure */

	uint32_t slice_count;   /* 0 for one run without times */
	uint32_t *slice_of_row; /* in the order of the view's rows */
	struct slice {
		double seconds, period;
		double weight; /* its part of the divisor */
	} * slices;
	struct sliced_paths *sliced_paths; /* for trees, filled on first use */

	uint64_t *elapsed_ns; /* by run; NULL unless each is selected whole and knows its length */
	struct cost_groups *groups; /* for `noise`; NULL where they are not needed */
	struct run_noise noise;
};

enum {
	SHARE_CLASSES = 25 /* costs of 1, 1/2, 1/4 ... of the whole */
};

struct comparison {
	struct measure_choice choice; /* as asked for */
	enum measure by;
	struct side sides[SIDE_COUNT];
	bool has_enough_runs; /* to estimate the noise from the runs alone */
	bool noise_is_known;  /* from the runs, or from counts of samples */
	double critical_values[SHARE_CLASSES];
	double welch_degrees, welch_critical_value; /* with enough runs */

	/*
	 * The measure of `overall`, which compares the totals. It is never a share, and is unset
	 * for two different events unless the user chose a measure.
	 */
	enum measure overall_by;
	struct total_change overall;

	bool has_elapsed;
	bool of_commands;            /* every run covers a command from start to end */
	struct total_change elapsed; /* in nanoseconds per run, or per unit of work */
};

/* Fails where the recordings cannot give the chosen measure. The views must outlive it. */
MUST_CHECK struct comparison *comparison_new(struct view *view, struct view *base,
					     struct measure_choice choice, GError **error);
void comparison_free(struct comparison *comparison);
DEFINE_OWNED(comparison);

/* The measure after the current one that the recordings can give. */
enum measure comparison_next_measure(const struct comparison *comparison);

/* "cost per run", "cost per second" and so on. */
const char *comparison_measure_words(const struct comparison *comparison);

/* "per run 3.10 s → 3.75 s, +21.0% ±2.1%". The caller frees it. */
char *comparison_totals(const struct comparison *comparison);

/* "elapsed 1.20 s → 3.60 s, +200.0% ±20.1%"; NULL unless it has that. The caller frees it. */
char *comparison_elapsed(const struct comparison *comparison);

/* What to say after a change: ", within noise", ", noise unknown" or nothing. */
const char *change_remark(struct change change);

/* A sentence on how the noise was estimated. The caller frees it. */
char *comparison_basis(const struct comparison *comparison);

/* "10.0 ms → 25.0 ms, +1.50% ±0.20%", and whether that is noise. The caller frees it. */
char *change_describe(const struct comparison *comparison, struct change change);

/* For sorting: changes beyond noise first, and then the larger. */
int change_compare(const struct change *a, const struct change *b);
