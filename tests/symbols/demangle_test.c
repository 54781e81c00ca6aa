#include "support/test.h"
#include "symbols/demangle.h"
#include "symbols/mangling/schemes.h"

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

		{ "_ZN4shop5drillITkNS_5SmallEiEEvT_", "shop::drill<int>",
		  "void shop::drill<int>(int)" },
		{ "_ZN4shop4kilnITnDaLi3EEEvv@plt", "shop::kiln<3>@plt",
		  "void shop::kiln<3>()@plt" },

		{ "_ZN4shop5pressITk5SmalliEEvT_Q5SmallIS1_E.cold", "shop::press<int>",
		  "void shop::press<int>(int) [clone .cold]" },
		/* The parameter is a substitution that only the constraint defines. */
		{ "_ZN4shop5latheITk3AnyiQ5SmallIT_EEEvS1_", "shop::lathe<int>",
		  "void shop::lathe<int>(int)" },
		{ "_Z1fITk3AnyiEvT_QrQS0__Xplfp_fp_NR1CIbETNS0_4typeEQLb1EE", "f<int>",
		  "void f<int>(int)" },
		{ "_ZNH3Box3getITk5SmalliEEvRKS_", "Box::get<int>",
		  "void Box::get<int>(Box const&)" },
		{ "_ZN3BoxFeqITk5SmalliEEbS_T_", "Box::operator==<int>",
		  "bool Box::operator==<int>(Box, int)" },
		{ "_ZNK3BoxcvSt4pairIT_T0_EIS_cEEv",
		  "Box::operator std::pair<Box, char><Box, char>",
		  "Box::operator std::pair<Box, char><Box, char>() const" },
		{ "_ZN3BoxC2B3tagITk5SmallcEET_l", "Box::Box<char>", "Box::Box<char>(char, long)" },
		{ "_ZZ4mainENKUlTk5SmallT_E_clIiEEDaS_",
		  "main::{lambda<typename $T0>($T0)#1}::operator()<int>",
		  "auto main::{lambda<typename $T0>($T0)#1}::operator()<int>(int) const" },
		{ "_Z1fIiEu7__decayIT_ES0_", "f<int>", "__decay<int> f<int>(int)" },
		{ "_Z1gIXadsoKcL_Z2nmEEEEvv", "g<&nm>", "void g<&nm>()" },
		{ "_ZN3BoxC2B3tagIcEET_l", "Box::Box[abi:tag]<char>",
		  "Box::Box<char>(char, long)" },
		{ "_Z1fIiEv1XIu7__decayIT_EES1_", "f<int>", "void f<int>(X<__decay<int> >, int)" },
		{ "_ZrsITk5SmalliEvT_", "operator>><int>", "void operator>><int>(int)" },
		{ "_Z3bitDB37_", "bit", "bit(_BitInt(37))" },
		{ "_ZW4shop4millITk5SmalliEvS_5Stone", "mill@shop<int>",
		  "void mill@shop<int>(Stone@shop)" },
		/* Clang and GCC number the substitutions of dependent names differently. */
		{ "_Z1fI1ATnNSt9enable_ifIXsrNT_2inE1vEiE4typeELi0EEvS2_1BPS5_", "f<A, 0>",
		  "void f<A, 0>(A, B, B*)" },
		{ "_Z1fI1AJcEEv1XIXsrNT_2inE1vEE1BPS5_DpT0_3src", "f<A, char>",
		  "void f<A, char>(X<A::in::v>, B, B*, char, src)" },
		{ "_Z1fIJiEEv1XIXsr1A1vEEDpT_", "f<int>", "void f<int>(X<A::v>, int)" },

		{ "_DYNAMIC", "_DYNAMIC", "_DYNAMIC" },
		{ "_Dmain", "D main", "D main" },
		{ "_D4work4Mill5grindMxFiZv", "work.Mill.grind", "work.Mill.grind(int) const" },
		{ "_D4work5outerFZ5innerMFAiZv", "work.outer().inner",
		  "work.outer().inner(int[])" },
		{ "_D4work__T3maxTiZQhFiiZi", "work.max!(int).max",
		  "work.max!(int).max(int, int)" },
		{ "_D4work__T3BoxTiZQh5counti", "work.Box!(int).Box.count",
		  "work.Box!(int).Box.count" },

		{ "_D4work4Mill6__ctorMFNaKxAyaDFNbiZlYv", "work.Mill.this",
		  "work.Mill.this(ref const(immutable(char)[]), long(int) nothrow delegate, ...)" },
		{ "_D4work4Mill6__initZ", "initializer for work.Mill",
		  "initializer for work.Mill" },
		{ "_D4work1fFHAyaG3iPUiZvB2ilZv", "work.f",
		  "work.f(int[3][immutable(char)[]], extern(C) void(int) function, Tuple!(int, "
		  "long))" },
		{ "_D1a__T1fVai97VmN2Vbi1VAyaa2_610aVAiA2i1i2VdeA8P1VS1a1PS1nZ1fFZv",
		  "a.f!('a', -2uL, true, \"a\\n\", [1, 2], 0xA.8p1, a.P(null)).f",
		  "a.f!('a', -2uL, true, \"a\\n\", [1, 2], 0xA.8p1, a.P(null)).f()" },
		/* V starts a value here, and not a function in Pascal's convention. */
		{ "_D1a__T1fTE1a1EVQgi1Z1gyQo", "a.f!(a.E, 1).g", "a.f!(a.E, 1).g" },
		{ "_D1a13__T1fS41a1bZ1gFZv", "_D1a13__T1fS41a1bZ1gFZv", "_D1a13__T1fS41a1bZ1gFZv" },
		{ "_D1a12__T1fS41a1bZ1gFZv", "a.f!(a.b).g", "a.f!(a.b).g()" },

		{ "caml_alloc__fast", "caml_alloc__fast", "caml_alloc__fast" },
		{ "camlHelper", "camlHelper", "camlHelper" },
		{ "camlStdlib__List__map_236", "Stdlib.List.map_236", "Stdlib.List.map_236" },
		{ "camlStdlib__List.map_236", "Stdlib.List.map_236", "Stdlib.List.map_236" },
		{ "camlMill$face_7", "Mill.face_7", "Mill.face_7" },
		{ "camlMill__$3e$3e$3d_81", "Mill.>>=_81", "Mill.>>=_81" },

		{ "Ljava/util/HashMap;get(Ljava/lang/Object;)Ljava/lang/Object;",
		  "java.util.HashMap.get",
		  "java.lang.Object java.util.HashMap.get(java.lang.Object)" },
		{ "LMill$Stone;<init>([[IZ)V", "Mill$Stone.<init>",
		  "void Mill$Stone.<init>(int[][], boolean)" },
		{ "Lshop/Mill;::grind", "shop.Mill.grind", "shop.Mill.grind" },
		{ "int[] shop.Mill.grind(long, a.B)", "shop.Mill.grind",
		  "int[] shop.Mill.grind(long, a.B)" },
		{ "LMill;grind()V (uncertain)", "Mill.grind (uncertain)",
		  "void Mill.grind() (uncertain)" },
		{ "LMill;grind(Q)V", "LMill;grind(Q)V", "LMill;grind(Q)V" },
		{ "LMill;grind(I", "LMill;grind(I", "LMill;grind(I" },
		{ "LazyCompile:*f a.js:1", "LazyCompile:*f a.js:1", "LazyCompile:*f a.js:1" },
		{ "StubRoutines (1)", "StubRoutines (1)", "StubRoutines (1)" },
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

/* Each type is a function pointer that takes two of the one before. */
static void a_d_name_that_explodes_stays_mangled(void **state G_GNUC_UNUSED)
{
	for (int levels = 2; levels <= 62; levels += 60) {
		g_autoptr(GString) symbol = g_string_new("_D1fFPFAiAiZv");

		for (int i = 0; i < levels; i++)
			g_string_append(symbol, "PFQkQmZv");
		g_string_append(symbol, "Zv");

		g_autofree char *name = demangle_full(symbol->str);

		assert_int_equal(g_str_has_prefix(name, "f("), levels == 2);
	}
}

/* `head`, then `opening` and `closing` nested around `core`, then `tail`. */
static char *nest(const char *head, const char *opening, const char *core, const char *closing,
		  const char *tail, int levels)
{
	GString *symbol = g_string_new(head);

	for (int i = 0; i < levels; i++)
		g_string_append(symbol, opening);
	g_string_append(symbol, core);
	for (int i = 0; i < levels; i++)
		g_string_append(symbol, closing);
	return g_string_free(g_string_append(symbol, tail), false);
}

static void assert_stays_mangled(char *symbol)
{
	g_autofree char *name = demangle_full(symbol);

	assert_string_equal(name, symbol);
	g_free(symbol);
}

static void names_that_make_a_parser_backtrack_stay_mangled(void **state G_GNUC_UNUSED)
{
	assert_stays_mangled(nest("_D3foo__", "T3barV", "ii5TAiZQmFQiZQl", "", "", 60));
	assert_stays_mangled(nest("_D1a", "__T1fS111", "", "", "", 60));
	assert_stays_mangled(nest("_ZN1Acv", "T_I", "i", "E", "Ev", 60));
}

/* Each function's empty pack is four of that of the function around it. */
static void empty_packs_that_multiply_stay_mangled(void **state G_GNUC_UNUSED)
{
	assert_stays_mangled(nest("_Z1fIJJEEEv", "Z1gIJJT_T_T_T_EEEv", "T_", "E1a", "", 40));
}

/* Thirty pairs of pairs of a method whose path is long, and is read but never printed. */
static void rust_names_that_read_much_to_print_little_stay_mangled(void **state G_GNUC_UNUSED)
{
	static const char digits[] =
		"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	g_autofree char *method = nest("_RINvC1a1bMINvC1a1b", "FGZ_Eu", "Eu", "", "", 500);
	GString *symbol = g_string_new(method);
	size_t earlier = strlen("_RINvC1a1b");

	for (int i = 0; i < 30; i++) {
		size_t number = earlier - strlen("_R") - 1;
		char high = digits[number / 62], low = digits[number % 62];

		earlier = symbol->len;
		g_string_append_printf(symbol, "TB%c%c_B%c%c_E", high, low, high, low);
	}
	assert_stays_mangled(g_string_free(g_string_append_c(symbol, 'E'), false));
}

static void names_that_would_crash_libiberty_stay_mangled(void **state G_GNUC_UNUSED)
{
	g_autofree char *templates = nest("Fv", "1aIiERT_", "", "", "E", 30);

	assert_stays_mangled(nest("_Z1fIiEv", templates, "", "", "", 30));
	assert_stays_mangled(g_strdup("_ZN1aUlDTsZT_EE_clEv"));
	assert_stays_mangled(g_strdup("_ZN1aUlTyTyTyZ1fIiiiEvT1_E1bE_clEv"));
}

/* Parts that refer to earlier ones or can be read in two ways, nested and repeated at random. */
static void no_name_grows_without_bound(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *head, *parts;
	} grammars[] = {
		{ "_Z1fIJJEiEEv",
		  "1aI J F Dp R T_ T_ T_I S_I S0_ S1_ S3_ E E E Z1gIJT_T_EEv E1a N1acv "
		  "DTsZ Xsp Xsr1a UlTy E_ Tk1c Tn Q i" },
		{ "_RINvC1a1b",
		  "T T I Nv M X F FG0_ D B_ B2_ B7_ B9_ Bb_ E E C1a 1b 0 R A Kj1_ u u3a_b" },
		{ "_D1a", "__T1f T V S S11 1b 1b F Y M Z Z Qc Qd Qf Qi Qm P H D B2 A2 i i1" },
		{ "La;f(", "[ [ I La; La/b; )V" },
		{ "camlA__", "__ $ $3e . a" },
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(23);
	size_t demangled[G_N_ELEMENTS(grammars)] = { 0 };

	for (size_t round = 0; round < 10000; round++) {
		size_t which = round % G_N_ELEMENTS(grammars);
		g_auto(GStrv) parts = g_strsplit(grammars[which].parts, " ", 0);
		char runs[4][64] = { "" };

		for (size_t run = 0; run < G_N_ELEMENTS(runs); run++)
			for (int left = g_rand_int_range(random, 0, 4); left; left--)
				g_strlcat(runs[run],
					  parts[g_rand_int(random) % g_strv_length(parts)],
					  sizeof(runs[run]));

		g_autofree char *symbol = nest(grammars[which].head, runs[0], runs[1], runs[2],
					       runs[3], 1 << g_rand_int_range(random, 0, 10));
		g_autofree char *brief = demangle_short(symbol), *full = demangle_full(symbol);

		assert_in_range(strlen(brief), 1, 2 * MAX_DEMANGLED_LENGTH);
		assert_in_range(strlen(full), 1, 2 * MAX_DEMANGLED_LENGTH);
		demangled[which] += strcmp(full, symbol) != 0;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(grammars); i++)
		assert_true(demangled[i] > 0);
}

/* Whatever the damage, every scheme ends with some name and reads nothing past the symbol. */
static void damaged_names_are_survived(void **state G_GNUC_UNUSED)
{
	static const char *const symbols[] = {
		"_ZN4shop5latheIJiPcEQ5SmallIDpT_EEEvDpS3_",
		"_D4work__T3maxTAiZQiFQiQkZQn",
		"camlMill__$3e$3e$3d_81",
		"Lshop/Mill;grind(Ljava/lang/String;[I)J",
		"int[] shop.Mill.grind(long, a.B)",
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(13);

	for (size_t round = 0; round < 20000; round++) {
		const char *original = symbols[round % G_N_ELEMENTS(symbols)];
		int length = (int)strlen(original);
		g_autofree char *symbol = g_strndup(
			original, (size_t)g_rand_int_range(random, length / 2, length + 1));

		for (int i = 0; i < 2; i++)
			symbol[g_rand_int(random) % strlen(symbol)] =
				original[g_rand_int_range(random, 0, length)];

		g_autofree char *brief = demangle_short(symbol), *full = demangle_full(symbol);

		assert_true(*brief && *full);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_read_as_written),
		cmocka_unit_test(long_template_names_are_demangled),
		cmocka_unit_test(a_d_name_that_explodes_stays_mangled),
		cmocka_unit_test(names_that_make_a_parser_backtrack_stay_mangled),
		cmocka_unit_test(empty_packs_that_multiply_stay_mangled),
		cmocka_unit_test(rust_names_that_read_much_to_print_little_stay_mangled),
		cmocka_unit_test(names_that_would_crash_libiberty_stay_mangled),
		cmocka_unit_test(no_name_grows_without_bound),
		cmocka_unit_test(damaged_names_are_survived),
		cmocka_unit_test(a_name_that_explodes_stays_mangled),
		cmocka_unit_test(names_that_take_long_and_print_nothing_stay_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
