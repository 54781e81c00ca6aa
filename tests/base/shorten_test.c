#include "base/shorten.h"
#include "base/stable_name.h"
#include "base/text.h"
#include "support/test.h"

static void long_names_keep_what_says_most(void **state G_GNUC_UNUSED)
{
	static const char find[] = "std::map<int, std::vector<long> >::find";
	static const char poll[] = "<app::net::Reader<T> as core::future::future::Future>::poll";
	static const char lambda[] = "app::tally(int, char const*)::{lambda(int)#2}::operator()";
	static const struct {
		const char *name;
		int width;
		const char *expected;
	} cases[] = {
		{ find, 40, find },
		{ find, 38, "std::map<int, std::vector<…> >::find" },
		{ find, 20, "std::map<…>::find" },
		{ find, 12, "map<…>::find" },
		{ find, 9, "map::find" },
		{ find, 8, "find" },
		{ "(anonymous namespace)::Lexer::operator<", 20, "Lexer::operator<" },
		{ "(anonymous namespace)::Lexer::operator<", 5, "Lexer::operator<" },
		{ poll, 30, "<Reader<T> as Future>::poll" },
		{ poll, 16, "Reader<…>::poll" },
		{ poll, 6, "Reader::poll" },
		{ "app::serve::handle::{{closure}}::{{closure}}", 35,
		  "handle::{{closure}}::{{closure}}" },
		{ "app::serve::handle::{{closure}}", 12, "handle::{…}" },
		{ "app::serve::handle::{closure#1}", 12, "handle::{#1}" },
		{ lambda, 24, "app::tally::{lambda#2}" },
		{ "core::ptr::drop_in_place::<app::db::Row>", 30, "core::ptr::drop_in_place<Row>" },
		{ "core::slice::<impl core::cmp::Ord for [T]>::cmp", 10, "[T]::cmp" },
		{ "geometry::area(std::vector<double> const&)", 25, "area(vector<…> const&)" },
		{ "geometry::Mesh::area (mesh.cc)", 20, "Mesh::area (mesh.cc)" },
		{ "example.com/shop/cart.(*Basket).Total.func1", 20, "Total.func1" },
		{ "java.util.concurrent.ThreadPoolExecutor.run", 10, "ThreadPoolExecutor.run" },
		{ "std::__introsort_loop<int*>", 8, "introsort_loop" },
		{ "[libz.so.1+0x10f0]", 5, "[libz.so.1+0x10f0]" },
		{ "JS:*grind /srv/app.js:3:4", 20, "JS:*grind app.js:3:4" },
		{ "JS:*grind /srv/app.js:3:4", 5, "JS:*grind" },
		{ "JS:~ /srv/app.js:3:4", 5, "JS:~ app.js:3:4" },
		{ "py::Cart.total:/srv/shop/cart.py", 22, "py::Cart.total:cart.py" },
		{ "py::Cart.total:/srv/shop/cart.py", 21, "py::Cart.total" },
		{ "py::Cart.total:/srv/shop/cart.py", 10, "Cart.total" },
		{ "py::_load:<frozen importlib._bootstrap>", 10, "py::_load" },
		{ "total (shop/cart.py:12)", 18, "total (cart.py:12)" },
		{ "total (shop/cart.py:12)", 17, "total" },
		{ "/srv/shop/cart.py:total:12", 16, "cart.py:total:12" },
		{ "/srv/shop/cart.py:total:12", 10, "total:12" },
		{ "block in total - /srv/shop/cart.rb:12", 20, "block in total" },
		{ "never<closed<at_all", 5, "never<closed<at_all" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *shorter = shorten_name(cases[i].name, cases[i].width);

		assert_string_equal(shorter, cases[i].expected);
	}
}

static void any_text_stays_text_and_never_grows(void **state G_GNUC_UNUSED)
{
	static const char *const pieces[] = { "a",    "::", "<",        ">",   "(",    ")",
					      "{",    "}",  "operator", " ",   " as ", ".",
					      "poll", "é",  "<impl ",   "(*",  "/",    " for ",
					      "py::", ":",  ":1",       ".py", " (" };
	g_autoptr(GRand) random = g_rand_new_with_seed(18);

	for (int round = 0; round < 50000; round++) {
		g_autoptr(GString) name = g_string_new(NULL);

		for (int left = g_rand_int_range(random, 0, 10); left > 0; left--)
			g_string_append(name,
					pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);

		g_autofree char *shorter = shorten_name(name->str, g_rand_int_range(random, 0, 12));

		assert_true(g_utf8_validate(shorter, -1, NULL));
		assert_true(text_width(shorter) <= text_width(name->str));
	}
}

static void stable_names_lack_what_a_run_changes(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "py::total:/srv/1/cart.py", "py::total:cart.py" },
		{ "total (C:\\shop\\cart.py:12)", "total (cart.py)" },
		{ "_load (<frozen importlib._bootstrap>:986)",
		  "_load (<frozen importlib._bootstrap>)" },
		{ "/srv/1/cart.py:Cart.total:12", "cart.py:Cart.total" },
		{ "total - /srv/1/cart.rb:12", "total - cart.rb" },
		{ "JS:*total /srv/1/cart.js:12:3", "JS:*total cart.js" },
		{ "JS:* /srv/1/cart.js:12:3", "JS:* cart.js:12:3" },
		{ "Shop$$Lambda$14/0x0000000800c01200.apply", "Shop$$Lambda.apply" },
		{ "a/Shop$$Lambda$14.1831932724.apply", "a/Shop$$Lambda.apply" },
		{ "void Shop$$Lambda/0x00007f3b.run()", "void Shop$$Lambda.run()" },
		{ "LambdaForm$MH/0x00007f3b.invoke", "LambdaForm$MH.invoke" },
		{ "jdk.proxy1.$Proxy41.find", "jdk.proxy1.$Proxy.find" },
		{ "Shop.lambda$main$0", "Shop.lambda$main$0" },
		{ "P4711", "P" },
		{ "T0:4712", "T" },
		{ "process 4711:\"python a.py\"", "process:\"python a.py\"" },
		{ "thread (4712): MainThread", "thread: MainThread" },
		{ "[main tid=4712]", "[main]" },
		{ "std::get<0>", NULL },
		{ "main.(*Cart).Total", NULL },
		{ "kworker/3:1", NULL },
		{ "helper (a.c)", NULL },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *stable = name_stable(cases[i][0], 1);

		assert_string_equal(stable ? stable : "none", cases[i][1] ? cases[i][1] : "none");
	}
	assert_true(name_has_stable("f (/a/b/c.py:3)", "f (b/c.py)"));
	assert_false(name_has_stable("f (/a/ab/c.py:3)", "f (b/c.py)"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(long_names_keep_what_says_most),
		cmocka_unit_test(any_text_stays_text_and_never_grows),
		cmocka_unit_test(stable_names_lack_what_a_run_changes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
