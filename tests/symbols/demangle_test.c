#include "support/test.h"
#include "symbols/demangle.h"

static void names_read_as_written(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][3] = {
		{ "main", "main", "main" },
		{ "_Zebra", "_Zebra", "_Zebra" },
		{ "_ZNK1a1bEPKci", "a::b", "a::b(char const*, int) const" },
		{ "_Z3maxIiET_S0_S0_", "max<int>", "int max<int>(int, int)" },
		{ "_ZN7FunctorclEv", "Functor::operator()", "Functor::operator()()" },
		{ "_Znwm@plt", "operator new@plt", "operator new(unsigned long)@plt" },
		{ "_Z1fv.cold", "f", "f() [clone .cold]" },
		{ "_ZN4work4turn17h0123456789abcdefE", "work::turn", "work::turn" },
		{ "_ZN4work4turn17h0123456789abcdefE.llvm.42", "work::turn", "work::turn" },
		{ "_RNvCsFG12_4work7CFGuard", "work::CFGuard", "work::CFGuard" },
		{ "_Z1fIJicEEvDpT_", "f<int, char>", "void f<int, char>(int, char)" },
		{ "_RNvCs1234_4work4turn", "work::turn", "work::turn" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *brief = demangle_short(cases[i][0]);
		g_autofree char *full = demangle_full(cases[i][0]);

		assert_string_equal(brief, cases[i][1]);
		assert_string_equal(full, cases[i][2]);
	}
}

static void long_template_names_are_demangled(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) symbol = g_string_new("_Z1fI");

	for (int i = 0; i < 400; i++)
		g_string_append(symbol, "4Type");
	g_string_append(symbol, "Evv");

	g_autofree char *name = demangle_short(symbol->str);

	assert_true(g_str_has_prefix(name, "f<Type, Type, "));
}

/* Each parameter is a pair of two of the one before. */
static void a_name_that_explodes_stays_mangled(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) symbol = g_string_new("_Z1f1PIiiE");

	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		g_string_append_printf(symbol, "S_IS%c_S%c_E", *digit, *digit);

	g_autofree char *name = demangle_full(symbol->str);

	assert_string_equal(name, symbol->str);
}

static void names_that_take_long_and_print_nothing_stay_mangled(void **state G_GNUC_UNUSED)
{
	const char *lifetimes = "_RNvC1a1bINvC1a1bFGzzzzzzzzzz_EuE";
	g_autoptr(GString) pack = g_string_new("S_IiiE");

	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		g_string_append_printf(g_string_prepend(pack, "S_I"), "S%c_E", *digit);
	g_string_append(g_string_prepend(pack, "_Z1PIDp"), "Evv");

	g_autofree char *rust = demangle_short(lifetimes), *cxx = demangle_short(pack->str);

	assert_string_equal(rust, lifetimes);
	assert_string_equal(cxx, pack->str);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_read_as_written),
		cmocka_unit_test(long_template_names_are_demangled),
		cmocka_unit_test(a_name_that_explodes_stays_mangled),
		cmocka_unit_test(names_that_take_long_and_print_nothing_stay_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
