/* Flame graphs in Chromium, beside what the commands say of the same stacks. */
#include "support/test.h"
#include "support/workshop.h"

#include <unistd.h>

#define PERFDIVE "\"$root\"/" PERFDIVE_PROGRAM

static char *run_in(const struct workshop *workshop, const char *script)
{
	return workshop_run(workshop, "root=$PWD; cd \"$OUT\"; %s", script);
}

/* Runs a script that makes graph.svg. */
static struct workshop *workshop_with_graph(const char *script)
{
	require_program("", "chromium");

	struct workshop *workshop = workshop_new();

	g_free(run_in(workshop, script));
	return workshop;
}

/* What the steps say, in the words of programs/user.js. They run before the page has loaded. */
static void assert_said(const struct workshop *workshop, const char *window, const char *steps,
			const char *pattern)
{
	g_autofree char *quoted = g_shell_quote(steps);
	g_autofree char *script = g_strdup_printf(
		"{ sed '$d' graph.svg; echo '<script><![CDATA['\n"
		"  cat \"$root/tests/export/programs/user.js\"; printf '%%s]]></script></svg>' %s\n"
		"} >page.svg\n"
		"HOME=$OUT chromium --headless --disable-gpu --disable-quic --no-first-run "
		"--disable-background-networking --disable-component-update --disable-sync "
		"--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=settings %s "
		"--window-size=%s --dump-dom page.svg 2>errors >dom || cat errors >&2\n"
		"sed -n 's/&lt;/</g; s/&gt;/>/g; s/&amp;/\\&/g; s/^said: //p' dom",
		quoted, geteuid() == 0 ? "--no-sandbox" : "", window);
	g_autofree char *said = run_in(workshop, script);

	if (!g_pattern_match_simple(pattern, said))
		fail_msg("the page said\n%s\nand not\n%s", said, pattern);
}

static void assert_prints(const struct workshop *workshop, const char *script, const char *expected)
{
	g_autofree char *printed = run_in(workshop, script);

	assert_string_equal(printed, expected);
}

static void it_opens_on_the_graph_and_its_texts_stay_in_view(void **state G_GNUC_UNUSED)
{
	OWNED(workshop) *workshop = workshop_with_graph(
		"{ echo \"main;wide_$(seq -s _ 200) 980\"; echo \"main;f$(seq -s ';f' 128) 20\"; } "
		">a.folded; " PERFDIVE " export a.folded -o graph.svg");

	for (const char *const *size = (const char *const[]){ "1600,1000", "500,450", NULL }; *size;
	     size++)
		assert_said(
			workshop, *size,
			"const wide = user.find('#graph').lastChild;"
			"const texts = ['h1', 'input', '#found', '#figures-here', '#name'];"
			"const seesTexts = () => texts.map(user.find).every(user.sees);"
			"user.say(document.title, user.sees(user.box('main')), user.sees(wide));"
			"user.read('#found'); user.hover(wide); user.read('#figures-here');"
			"user.say(getComputedStyle(wide).textOverflow, seesTexts());"
			"user.find('#view').scrollTop = -1e6;"
			"user.say(user.sees(user.box('main')), seesTexts());",
			"a.folded true true\nClick a frame*\n98.00%, *\nellipsis true\nfalse "
			"true\n");
}

static void keys_and_clicks_zoom_and_a_resize_redraws(void **state G_GNUC_UNUSED)
{
	OWNED(workshop) *workshop =
		workshop_with_graph("printf 'main;a;x 31\\nmain;a;y 29\\nmain;b 35\\nmain;small "
				    "5\\n' >a.folded\n" PERFDIVE " export a.folded -o graph.svg");

	assert_said(workshop, "1000,600",
		    "user.press('ArrowUp', 'ArrowUp', 'ArrowRight'); user.read('#name');"
		    "user.press('ArrowLeft', 'Enter'); user.say(user.widthOf('x'), !user.box('b'));"
		    "user.press('Backspace'); user.say(user.widthOf('x'));"
		    "user.box('b').click(); user.say(user.widthOf('b'));"
		    "user.press('/'); user.say(document.activeElement.localName);"
		    "user.press('Escape'); user.say(user.widthOf('b'), user.widthOf('small'));"
		    "user.find('#page').style.width = '300px'; dispatchEvent(new Event('resize'));"
		    "user.say(user.widthOf('b'), !user.box('small'));",
		    "b in *\n52 true\n31\n100\ninput\n35 5\n35 true\n");
}

/* mix has half of the cost, nearly all of it in frames that are too narrow for the file. */
static void searches_agree_with_report(void **state G_GNUC_UNUSED)
{
	OWNED(workshop) *workshop = workshop_with_graph(
		"{ seq 10000 | sed 's/.*/main;job&;mix 1/'; echo 'main;mix 1000'\n"
		"  echo 'main;[missing frame];Map::operator[] 2200'; echo 'main;Set::operator[] "
		"1100'\n"
		"  echo 'main;fib;fib;fib 7700'; } >a.folded\n" PERFDIVE
		" export a.folded -o graph.svg");

	assert_prints(workshop, PERFDIVE " report a.folded | awk '/ mix / { print $2 }'",
		      "50.00%\n");
	assert_said(
		workshop, "1000,600",
		"['mix', '[missing frame]', 'operator[]', '(?i)^FIB$', 'mix|fib', 'mix|job', "
		"'mxi', "
		"'a('].forEach(user.search); user.say(user.widthOf('(narrow frames)'));",
		"50.00%, *: mix\n10.00%, *: [missing frame]\n15.00%: 2 functions\n35.00%, *: fib\n"
		"85.00%: 2 functions\n50.00%: 10001 functions\nNo function matches\n"
		"No name has this text*\n45\n");
}

static void names_with_dollars_and_bars_are_found(void **state G_GNUC_UNUSED)
{
	OWNED(workshop) *workshop = workshop_with_graph(
		"printf 'Outer$Inner.run 3\\nSet::operator| 1\\n' >a.folded; " PERFDIVE
		" export a.folded -o graph.svg");

	assert_said(workshop, "1000,600", "['Outer$Inner', 'Set::operator|'].forEach(user.search)",
		    "75.00%, *\n25.00%, *\n");
}

static void a_share_that_the_file_cannot_tell_is_a_range(void **state G_GNUC_UNUSED)
{
	OWNED(workshop) *workshop = workshop_with_graph(
		"{ seq 4000 | sed 's/.*/a&;outer;inner;leaf 1\\nb&;other 1/'; echo 'wide 12000'; } "
		">a.folded; " PERFDIVE " export a.folded -o graph.svg");

	assert_said(workshop, "1000,600", "user.search('outer|inner')",
		    "20.00% to 40.00%: 2 functions\n");
}

static void comparisons_agree_with_diff(void **state G_GNUC_UNUSED)
{
	OWNED(workshop) *workshop = workshop_with_graph(
		"printf 'main;lex 5999\\nmain;hash 1500\\nv1;pack 2501\\n' >old.folded\n"
		"printf 'main;lex 5999\\nv2;pack 2521\\n' >new.folded\n" PERFDIVE
		" export --base old.folded new.folded -o graph.svg");

	assert_prints(workshop,
		      PERFDIVE " diff old.folded new.folded | grep -E ' (pack|hash) ' | "
			       "grep -oE '^[~ ]*[-+][0-9.]+%' | tr -d '~ ' | sort -r",
		      "-15.00%\n+0.20%\n");
	assert_said(workshop, "1200,700",
		    "user.read('#notes'); user.search('hash'); user.search('pack');"
		    "user.search('hash|lex'); user.say(user.box('hash').className);"
		    "user.hover(user.find('#graph').lastChild); user.read('#figures-here');",
		    "*in percent of the base's total*\ntotal * → 0, -15.00%*: hash\n"
		    "total *, +0.20%*: pack\n74.99% of the base → 70.41% of the new: 2 functions\n"
		    "gone match\n29.59%, *callers differ*, +0.20%*\n");
}

static void hostile_names_stay_text(void **state G_GNUC_UNUSED)
{
	OWNED(workshop) *workshop = workshop_with_graph(
		"echo '<img src=x onerror=alert(1)>]]></metadata><script>&amp 1' "
		">'<b>.folded'\n" PERFDIVE " export '<b>.folded' -o graph.svg");

	assert_said(
		workshop, "1000,600",
		"user.press('ArrowUp'); user.read('#name'); user.read('h1'); user.search('<img');"
		"user.say(document.querySelectorAll('img, b, script').length);",
		"<img src=x onerror=alert(1)>]]></metadata><script>&amp in *\n<b>.folded\n"
		"100.00%*\n2\n");
}

static void the_warnings_of_the_commands_reach_the_page(void **state G_GNUC_UNUSED)
{
	OWNED(workshop) *workshop = workshop_with_graph(
		"head -c 25000 \"$root/testdata/demo/demo.data\" >cut.data\n" PERFDIVE
		" export cut.data -o graph.svg 2>notices");
	g_autofree char *warning = run_in(workshop, "sed -n '$s/.*cut.data: /Warning: /p' notices");

	assert_true(g_str_has_prefix(warning, "Warning: "));
	assert_said(workshop, "1000,600", "user.read('.warning')", warning);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_opens_on_the_graph_and_its_texts_stay_in_view),
		cmocka_unit_test(keys_and_clicks_zoom_and_a_resize_redraws),
		cmocka_unit_test(searches_agree_with_report),
		cmocka_unit_test(names_with_dollars_and_bars_are_found),
		cmocka_unit_test(a_share_that_the_file_cannot_tell_is_a_range),
		cmocka_unit_test(comparisons_agree_with_diff),
		cmocka_unit_test(hostile_names_stay_text),
		cmocka_unit_test(the_warnings_of_the_commands_reach_the_page),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
