# Code at known addresses, said to come from lines of /nowhere/src/counted.c.
	.intel_syntax noprefix
	.file 1 "/nowhere/src/counted.c"
	.text

	.macro function name, offset
	.org \offset, 0xcc
	.globl \name
	.type \name, @function
\name:
	.endm

	function hot, 0x00
	.loc 1 2
	xor eax, eax			# 00
	.loc 1 3
1:	inc eax				# 02
	vpaddd zmm0, zmm1, zmm2		# 04
	jne 1b				# 0a
	.loc 1 4
	call hot			# 0c
	call hot			# 11
	.loc 1 40
	call cold			# 16
	call rax			# 1b
	.byte 0x06, 0xb8		# 1d: no instruction, then one that would swallow the next
	nop				# 1f
	nop
	nop
	ret
	.size hot, . - hot

	function cold, 0x40
	jmp _Z4twini
	.size cold, . - cold

	function _Z4twini, 0x50
	ret
	.size _Z4twini, . - _Z4twini

	function _Z4twinl, 0x60
	ret
	.size _Z4twinl, . - _Z4twinl

# More jumps than there are lanes, and one too long to draw.
	function tangle, 0x80
	.irp target, 1, 2, 3, 4, 5, 6, 7, 8
	je \target\()f
	.endr
	jmp 9f
	.irp target, 1, 2, 3, 4, 5, 6, 7, 8
\target: nop
	.endr
	.fill 300, 1, 0x90
9:	ret
	.size tangle, . - tangle
