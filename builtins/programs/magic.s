# The compiled database of file.
	.section .data.magic,"",@
	.p2align 3
	.globl magic_start, magic_end
magic_start:
	.incbin "magic.packed"
magic_end:
	.size magic_start, magic_end-magic_start
	.size magic_end, 0
