	.include "macros.inc"

	.macro	framed name
	func	\name
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
.L\name\()_pushed:
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
.L\name\()_body:
	.endm

	.macro	unframe
	pop	%rbp
	.cfi_def_cfa %rsp, 8
	.endm

.ifdef LIBRARY
	framed	exported
	call	library_leaf
	unframe
	ret
	endfunc	exported

	func	library_leaf
	nop
	ret
	endfunc	library_leaf
.else
	func	leaf
	nop
.Lleaf_end:
	ret
	endfunc	leaf

	framed	callee
	nop
	unframe
.Lcallee_popped:
	ret
	endfunc	callee

	# It has a frame, though its rules go on counting from rsp.
	func	odd
	push	%rbp
	.cfi_def_cfa_offset 16
	mov	%rsp, %rbp
.Lodd_body:
	pop	%rbp
	ret
	endfunc	odd

	framed	caller
	call	leaf
.Lcaller_leaf:
	nop
.Lcaller_later:
	call	callee
.Lcaller_callee:
	nop
.Lcaller_pointer:
	call	*%rax
	unframe
	ret
	endfunc	caller

	# These two call without a frame: one leaves rbp alone, and one takes it for its own use.
	func	passer
	push	%rbx
	.cfi_def_cfa_offset 16
	call	callee
.Lpasser_callee:
	pop	%rbx
	ret
	endfunc	passer

	func	borrower
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	call	callee
.Lborrower_callee:
	pop	%rbp
	ret
	endfunc	borrower

	func	thunk
	jmp	caller
	endfunc	thunk

	framed	vague
	call	callee
	unframe
	jmp	*%rax
	endfunc	vague

	framed	main
	call	caller
.Lmain_caller:
	call	thunk
.Lmain_thunk:
	call	vague
.Lmain_vague:
	call	*%rax
.Lmain_pointer:
	call	*caller@GOTPCREL(%rip)
.Lmain_slot:
	call	exported@PLT
.Lmain_stub:
	call	*exported@GOTPCREL(%rip)
.Lmain_import:
	call	nowhere@PLT
.Lmain_nowhere:
	call	leaf
.Lmain_leaf:
	.fill	8, 1, 0x90
.Lmain_no_call:
	unframe
	ret
	endfunc	main

	# No rules, and no frame pointer.
	.type	handmade, %function
handmade:
	push	%rbx
	sub	$16, %rsp
.Lhandmade_body:
	add	$16, %rsp
	pop	%rbx
.Lhandmade_end:
	ret
	.size	handmade, . - handmade

	# No name either.
.Lstripped:
	push	%rbx
.Lstripped_body:
	pop	%rbx
	ret

	func	start
	.cfi_undefined %rip
	call	.Lstripped
.Lstart_called:
	.fill	8, 1, 0x90
.Lstart_no_call:
	hlt
	endfunc	start
.endif
