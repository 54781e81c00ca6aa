/* How often comparisons and the gate are wrong, by seeded simulation. */
#include "support/compared.h"
#include "support/test.h"

#include <math.h>

enum {
	FUNCTIONS = 40,
	TRIALS = 200,
	PERIOD = 1001001,
};

enum writing {
	AS_COUNTS,
	AS_NANOSECONDS, /* the count times a fixed period */
	AS_CYCLES,      /* each sample has a period of its own */
};

/* The runs of one side. The nth function has 1/n of the first one's cost. */
struct runs {
	size_t count;
	double own_noise;    /* the standard deviation of each function by itself */
	double shared_noise; /* and that of all together, as when the machine is slower */
	double growth, f1_growth;
};

struct scenario {
	struct runs base, now;
	double samples; /* in a run */
	enum writing writing;
	const char *words;
};

/* In how many trials. */
struct outcome {
	int any_row, f1, overall, gate;
	int f1_covered; /* its interval holds its true change */
};

static double normal(GRand *random)
{
	double radius = sqrt(-2 * log(1 - g_rand_double(random)));

	return radius * cos(2 * M_PI * g_rand_double(random));
}

static double poisson(GRand *random, double mean)
{
	unsigned count = 0;

	if (mean > 50)
		return round(mean + sqrt(mean) * normal(random));
	while ((mean += log(1 - g_rand_double(random))) > 0)
		count++;
	return count;
}

static double share_of(int function)
{
	double sum = 0;

	for (int i = 0; i < FUNCTIONS; i++)
		sum += 1.0 / (i + 1);
	return 1.0 / (function + 1) / sum;
}

static char *write_run(GRand *random, const struct scenario *scenario, const struct runs *runs)
{
	GString *text = g_string_new(NULL);
	double speed = (1 + runs->growth) * (1 + runs->shared_noise * normal(random));

	for (int i = 0; i < FUNCTIONS; i++) {
		double factor =
			(1 + runs->own_noise * normal(random)) * (i == 1 ? 1 + runs->f1_growth : 1);
		double number = poisson(random, scenario->samples * share_of(i) * speed * factor);

		if (scenario->writing == AS_CYCLES)
			number += 0.1 * sqrt(number) * normal(random);
		g_string_append_printf(text, "main;f%d %.0f\n", i,
				       number * (scenario->writing == AS_COUNTS ? 1 : PERIOD));
	}

	/* Real profiles have a tail of stacks that were seen once. */
	for (int i = 0; scenario->writing == AS_COUNTS && i < FUNCTIONS / 2; i++)
		g_string_append_printf(text, "main;caller%d;rare 1\n", i);
	return g_string_free(text, false);
}

static struct profile *simulate_side(void **state, GRand *random, const struct scenario *scenario,
				     const struct runs *runs)
{
	g_auto(GStrv) texts = g_new0(char *, runs->count + 1);

	for (size_t run = 0; run < runs->count; run++)
		texts[run] = write_run(random, scenario, runs);
	return load_runs(*state, (const char *const *)texts);
}

/* The gate's limit is 5%. */
static struct outcome simulate(void **state, struct scenario scenario)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct outcome outcome = { 0 };

	for (int i = 0; i < TRIALS; i++) {
		struct profile *base = simulate_side(state, random, &scenario, &scenario.base);
		SCOPED(compared)
		compared = compared_of(base, simulate_side(state, random, &scenario, &scenario.now),
				       scenario.words ? scenario.words : "", NULL);
		struct total_change overall = compared.answer.comparison->overall;
		struct change f1 = compared_row(&compared, "f1")->self;

		outcome.any_row += count_flagged(&compared) > 0;
		outcome.f1 += f1.significant;
		outcome.f1_covered +=
			fabs(f1.amount - scenario.now.f1_growth * share_of(1)) < f1.margin;
		outcome.overall += overall.change.significant;
		outcome.gate += overall.least_growth > 0.05;
	}
	print_message("%zu against %zu runs, of %d: a row %d, f1 %d, overall %d, gate %d\n",
		      scenario.base.count, scenario.now.count, TRIALS, outcome.any_row, outcome.f1,
		      outcome.overall, outcome.gate);
	return outcome;
}

static void identical_builds_seldom_raise_an_alarm(void **state)
{
	struct runs five = { .count = 5, .own_noise = 0.06, .shared_noise = 0.03 }, one = five;

	one.count = 1;

	const struct scenario scenarios[] = {
		{ .base = five, .now = five, .samples = 2e5 },
		{ .base = five, .now = five, .samples = 2e5, .words = "by share" },
		{ .base = one, .now = five, .samples = 2e5 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
		struct outcome outcome = simulate(state, scenarios[i]);

		assert_in_range(outcome.any_row, 1, 16);
		assert_in_range(outcome.overall, 3, 18);
	}
}

static void five_percent_of_the_total_is_found(void **state)
{
	struct runs base = { .count = 5, .own_noise = 0.06, .shared_noise = 0.03 }, now = base;

	now.f1_growth = 0.05 / share_of(1);

	struct outcome outcome =
		simulate(state, (struct scenario){ .base = base, .now = now, .samples = 2e5 });

	assert_in_range(outcome.f1, 195, TRIALS);
	assert_in_range(outcome.f1_covered, 190, TRIALS);
}

static void each_side_has_its_own_noise(void **state)
{
	struct scenario scenario = { .base = { .count = 8, .own_noise = 0.01 },
				     .now = { .count = 2, .own_noise = 0.04 },
				     .samples = 2e5 };
	struct outcome same = simulate(state, scenario);

	assert_in_range(same.any_row, 0, 14);
	assert_in_range(same.overall, 0, 18);
	scenario.now.f1_growth = 0.05 / share_of(1);
	assert_in_range(simulate(state, scenario).f1, 195, TRIALS);
}

/* All rows then tell the same of the noise, and so little more than one of them. */
static void whole_runs_can_differ_in_noise(void **state)
{
	struct scenario scenario = { .base = { .count = 8, .shared_noise = 0.01 },
				     .now = { .count = 4, .shared_noise = 0.04 },
				     .samples = 2e5 };
	struct outcome four = simulate(state, scenario);

	scenario.now.count = 2;

	struct outcome two = simulate(state, scenario);

	assert_in_range(four.any_row, 0, 18);
	assert_in_range(four.overall, 0, 24);
	assert_in_range(two.any_row, 0, 22);
	assert_in_range(two.overall, 0, 36);
}

static void multiples_of_a_period_are_counts(void **state)
{
	struct scenario scenario = {
		.base.count = 1, .now.count = 1, .samples = 1e4, .writing = AS_NANOSECONDS
	};

	assert_in_range(simulate(state, scenario).any_row, 0, 10);
	scenario.now.f1_growth = 0.05 / share_of(1);
	assert_in_range(simulate(state, scenario).f1, 195, TRIALS);
}

static void weights_need_several_runs(void **state)
{
	struct scenario scenario = { .base.count = 1,
				     .now = { .count = 1, .f1_growth = 1 },
				     .samples = 1000,
				     .writing = AS_CYCLES };

	assert_int_equal(simulate(state, scenario).any_row, 0);
	scenario.base.count = scenario.now.count = 3;
	assert_in_range(simulate(state, scenario).f1, 180, TRIALS);
	scenario.now.f1_growth = 0;
	assert_in_range(simulate(state, scenario).any_row, 0, 14);
}

static void the_gate_tests_against_its_limit(void **state)
{
	const struct runs sides[] = { { .count = 1 },
				      { .count = 5, .own_noise = 0.03, .shared_noise = 0.01 } };

	for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
		struct scenario scenario = { .base = sides[i], .now = sides[i], .samples = 5e4 };

		scenario.now.growth = 0.04;
		assert_in_range(simulate(state, scenario).gate, 0, 4);
		scenario.now.growth = 0.09;
		assert_in_range(simulate(state, scenario).gate, 195, TRIALS);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(identical_builds_seldom_raise_an_alarm),
		cmocka_unit_test(five_percent_of_the_total_is_found),
		cmocka_unit_test(each_side_has_its_own_noise),
		cmocka_unit_test(whole_runs_can_differ_in_noise),
		cmocka_unit_test(multiples_of_a_period_are_counts),
		cmocka_unit_test(weights_need_several_runs),
		cmocka_unit_test(the_gate_tests_against_its_limit),
	};

	return cmocka_run_group_tests(tests, workshop_set_up, workshop_tear_down);
}
