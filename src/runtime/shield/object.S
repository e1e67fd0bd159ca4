/* Carries the compiled XDP program, whose path is OBJECT, inside turnpike-dp. */
	.section .rodata
	.globl tp_shield_object, tp_shield_object_size
	.balign 8
tp_shield_object_size:
	.quad .Lend - tp_shield_object
tp_shield_object:
	.incbin OBJECT
.Lend:
	.section .note.GNU-stack, "", @progbits
