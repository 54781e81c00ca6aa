#include "analysis/annotation/disassembler.h"
#include "support/test.h"

#include <elf.h>

#define CODE(text) ((struct bytes){ (const uint8_t *)(text), sizeof(text) - 1 })

/* Each instruction's text, with how and where it branches. */
static void expect(uint16_t machine, struct bytes code, const char *expected)
{
	static const char *const flows[] = { "", " (jump", " (call" };
	SCOPED(disassembler) disassembler = { 0 };
	g_autoptr(GString) text = g_string_new(NULL);
	struct decoded decoded;
	bool opened =
		disassembler_init(&disassembler, (struct target){ .machine = machine }, code, NULL);

	assert_int_equal(opened, machine != EM_RISCV);
	for (size_t at = 0; at < code.size; at += decoded.size) {
		disassembler_decode(&disassembler, (struct bytes){ code.data + at, code.size - at },
				    0x1000 + at, &decoded);
		g_string_append_printf(text, "%s%s%s", at ? " | " : "", decoded.text,
				       flows[decoded.flow]);
		if (decoded.has_target)
			g_string_append_printf(text, " %s%x", decoded.through_memory ? "*" : "",
					       (unsigned)decoded.target);
		if (decoded.flow != FLOW_ONWARD)
			g_string_append_c(text, ')');
	}
	assert_string_equal(text->str, expected);
}

static void test_x86(void **state G_GNUC_UNUSED)
{
	expect(EM_X86_64, CODE("\xff\x15\x10\0\0\0\x06\xeb\xfe\xe8"),
	       "call [0x1016] (call *1016) | .byte 0x06 | jmp 0x1007 (jump 1007) | .byte 0xe8");
	expect(EM_386, CODE("\x40\xff\xd0"), "inc eax | call eax (call)");
}

static void test_aarch64(void **state G_GNUC_UNUSED)
{
	expect(EM_AARCH64, CODE("\x02\0\0\x94\xff\xff\xff\xff\xc0\xff\xff\xb4\0\0\x3f\xd6\x01"),
	       "bl #0x1008 (call 1008) | .byte 0xff, 0xff, 0xff, 0xff | "
	       "cbz x0, #0x1000 (jump 1000) | blr x0 (call) | .byte 0x01");
}

static void test_arm_and_thumb(void **state G_GNUC_UNUSED)
{
	expect(EM_ARM, CODE("\x01\0\xa0\xe3\xfd\xff\xff\xeb"),
	       "mov r0, #1 | bl #0x1000 (call 1000)");
	expect(EM_ARM, CODE("\x01\x20\xfd\xd1\xff\xff\xff\xff"),
	       "movs r0, #1 | bne #0x1000 (jump 1000) | .byte 0xff, 0xff, 0xff, 0xff");
}

static void test_riscv_shows_bytes_in_step(void **state G_GNUC_UNUSED)
{
	expect(EM_RISCV, CODE("\x82\x80\x73\0\0\0"),
	       ".byte 0x82, 0x80 | .byte 0x73, 0x00, 0x00, 0x00");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_x86),
		cmocka_unit_test(test_aarch64),
		cmocka_unit_test(test_arm_and_thumb),
		cmocka_unit_test(test_riscv_shows_bytes_in_step),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
