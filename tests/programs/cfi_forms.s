# Call frame information that compilers seldom write, byte by byte, for x86_64.
	.text
	.globl	wide, odd
	.type	wide, @function
wide:	.fill	0x40, 1, 0x90
	.size	wide, . - wide
	.type	odd, @function
odd:	.fill	0x20000, 1, 0x90
	.size	odd, . - odd

	.section .debug_frame, "", @progbits
cie64:	.long	0xffffffff
	.quad	2f - 1f
1:	.quad	-1
	.byte	4			# version
	.asciz	""
	.byte	8, 0			# address and segment sizes
	.uleb128 2			# code alignment
	.sleb128 -8			# data alignment
	.uleb128 16
	.byte	0x0c, 7, 8		# def_cfa
	.byte	0x90, 1			# offset
	.balign	8, 0
2:	.long	0xffffffff
	.quad	2f - 1f
1:	.quad	cie64, wide, 0x40
	.byte	0x42			# advance_loc
	.byte	0x0e, 32		# def_cfa_offset
	.byte	0x83, 2			# offset
	.byte	0x09, 12, 0		# register
	.byte	0x14, 6, 3		# val_offset
	.balign	8, 0
2:	.long	0xffffffff
	.quad	2f - 1f
1:	.quad	cie64, odd, 0x20000
	.byte	0x02, 3			# advance_loc1
	.byte	0x03, 0, 1		# advance_loc2
	.byte	0x04, 0, 0x80, 0, 0	# advance_loc4
	.byte	0x01			# set_loc
	.quad	odd + 0x18000
	.byte	0x05, 99, 2		# offset_extended
	.byte	0x06, 99		# restore_extended
	.byte	0x07, 3, 0x08, 3	# undefined, same_value
	.byte	0x11, 3, 0x7e		# offset_extended_sf
	.byte	0x12, 6, 0x7e		# def_cfa_sf
	.byte	0x13, 0x7c		# def_cfa_offset_sf
	.byte	0x15, 3, 0x7f		# val_offset_sf
	.byte	0x2e, 16		# GNU_args_size
	.byte	0x2f, 3, 2		# GNU_negative_offset_extended
	.byte	0x10, 3, 4, 0x76, 0x78, 0x09, 0xf0		# expression
	.byte	0x16, 3, 7, 0x92, 17, 8, 0x94, 4, 0x23, 5	# val_expression
	.balign	8, 0
2:
