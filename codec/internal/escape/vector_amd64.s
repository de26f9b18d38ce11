//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The contracts are in vector_amd64.go, and the tables in tables_amd64.go.
// No function here reads or writes a byte outside the buffers it is given.
//
// Throughout, SI is the source, DI the destination and BX the tables. A block
// is 32 bytes. Operands are in Go's order, so "VPSHUFB index, table, out".

// SPECIAL sets each byte of out whose byte in v is not plain. Flipping bit 1
// moves the quote to just above the control characters, and a signed comparison
// takes in the bytes beyond ASCII too. It needs Y13 to Y15 from copyPlain.
#define SPECIAL(v, out, tmp) \
	VPXOR    Y13, v, out;   \
	VPCMPGTB out, Y14, out; \
	VPCMPEQB Y15, v, tmp;   \
	VPOR     tmp, out, out

// PAD copies the CX < 32 bytes at SI to the block at buf, and fills the rest of
// it with spaces. It clobbers AX and Y0, and defines labels, so a function can
// use it once.
#define PAD(buf) \
	VMOVDQU lookup_x20(BX), Y0;   \
	VMOVDQU Y0, (buf);            \
	CMPQ    CX, $16;              \
	JB      pad8;                 \
	VMOVDQU (SI), X0;             \
	VMOVDQU X0, (buf);            \
	VMOVDQU -16(SI)(CX*1), X0;    \
	VMOVDQU X0, -16(buf)(CX*1);   \
	JMP     padded;               \
pad8:                             \
	CMPQ    CX, $8;               \
	JB      pad4;                 \
	MOVQ    (SI), AX;             \
	MOVQ    AX, (buf);            \
	MOVQ    -8(SI)(CX*1), AX;     \
	MOVQ    AX, -8(buf)(CX*1);    \
	JMP     padded;               \
pad4:                             \
	CMPQ    CX, $4;               \
	JB      pad2;                 \
	MOVL    (SI), AX;             \
	MOVL    AX, (buf);            \
	MOVL    -4(SI)(CX*1), AX;     \
	MOVL    AX, -4(buf)(CX*1);    \
	JMP     padded;               \
pad2:                             \
	CMPQ    CX, $1;               \
	JB      padded;               \
	MOVB    (SI), AX;             \
	MOVB    AX, (buf);            \
	JE      padded;               \
	MOVW    -2(SI)(CX*1), AX;     \
	MOVW    AX, -2(buf)(CX*1);    \
padded:

// func copyPlainAVX2(dst, src *byte, n int) int
//
// AX counts the bytes that are copied and known to be plain.
TEXT ·copyPlainAVX2(SB), NOSPLIT, $0-32
	MOVQ    dst+0(FP), DI
	MOVQ    src+8(FP), SI
	MOVQ    n+16(FP), CX
	LEAQ    ·tables(SB), BX
	VMOVDQU lookup_x02(BX), Y13
	VMOVDQU lookup_x21(BX), Y14
	VMOVDQU lookup_x5C(BX), Y15
	XORL    AX, AX
	CMPQ    CX, $32
	JBE     halves
	LEAQ    -64(CX), DX
	CMPQ    CX, $64
	JBE     last

	// The first step is cut short so that later stores are aligned, which
	// makes them several times as fast.
	MOVL DI, R9
	ANDL $31, R9
	NEGL R9
	ADDL $64, R9

pairs:
	VMOVDQU   (SI)(AX*1), Y0
	VMOVDQU   32(SI)(AX*1), Y1
	VMOVDQU   Y0, (DI)(AX*1)
	VMOVDQU   Y1, 32(DI)(AX*1)
	SPECIAL(Y0, Y2, Y3)
	SPECIAL(Y1, Y4, Y5)
	VPOR      Y4, Y2, Y2
	VPMOVMSKB Y2, R8
	TESTL     R8, R8
	JNZ       done
	ADDQ      R9, AX
	MOVL      $64, R9
	CMPQ      AX, DX
	JB        pairs

last:
	// At most 64 bytes are left. Two blocks cover them, and may overlap each
	// other or what is already copied.
	LEAQ    -32(CX), DX
	CMPQ    AX, DX
	CMOVQLT AX, DX
	VMOVDQU (SI)(DX*1), Y0
	VMOVDQU -32(SI)(CX*1), Y1
	VMOVDQU Y0, (DI)(DX*1)
	VMOVDQU Y1, -32(DI)(CX*1)
	SPECIAL(Y0, Y2, Y3)
	SPECIAL(Y1, Y4, Y5)
	VPOR    Y4, Y2, Y2
	JMP     judge

halves:
	// 16 to 32 bytes: the first 16 and the last make one block.
	VMOVDQU     (SI), X0
	VMOVDQU     -16(SI)(CX*1), X1
	VMOVDQU     X0, (DI)
	VMOVDQU     X1, -16(DI)(CX*1)
	VINSERTI128 $1, X1, Y0, Y0
	SPECIAL(Y0, Y2, Y3)

judge:
	VPMOVMSKB Y2, R8
	TESTL     R8, R8
	CMOVQEQ   CX, AX

done:
	MOVQ AX, ret+24(FP)
	VZEROUPPER
	RET

// CLASSIFY takes the block at SI from Y10 into Y0, and moves SI on. It marks
// control characters in Y1, and bytes of the constant common in Y2.
//
// It loads the next block, if there is one, before this one is stored. Many
// hosts stop a load from passing a store whose address is not yet known, which
// would otherwise make each block wait for the length of the one before.
#define CLASSIFY \
	VMOVDQA  Y10, Y0;      \
	LEAQ     32(SI), SI;   \
	MOVQ     SI, AX;       \
	CMPQ     AX, R8;       \
	CMOVQGT  R8, AX;       \
	VMOVDQU  (AX), Y10;    \
	VPOR     Y0, Y15, Y15; \
	VPMINUB  Y0, Y11, Y1;  \
	VPCMPEQB Y0, Y1, Y1;   \
	VPSHUFB  Y0, Y12, Y2;  \
	VPCMPEQB Y0, Y2, Y2

// EIGHTH leaves in CX the offset of the shuffle for the ith byte of the mask in
// AX, and in count the number of its bits.
#define EIGHTH(i, count) \
	RORXL   $((8*i+28)%32), AX, CX; \
	ANDL    $(0xFF<<4), CX;         \
	POPCNTL CX, count

// GROUPS spells out the four bytes at the start of each half of v, by bytes i
// and i+2 of forms, and leaves the lengths of the results in low and high. The
// indexes are doubled, so that one serves both tables.
#define GROUPS(v, forms, i, low, high) \
	RORXL       $((8*i+31)%32), forms, low;            \
	RORXL       $(8*i+15), forms, high;                \
	ANDL        $(0xFF<<1), low;                       \
	ANDL        $(0xFF<<1), high;                      \
	VMOVDQU     lookup_wide(BX)(low*8), X4;            \
	VINSERTI128 $1, lookup_wide(BX)(high*8), Y4, Y4;   \
	MOVWLZX     lookup_wideLength(BX)(low*1), low;     \
	MOVWLZX     lookup_wideLength(BX)(high*1), high;   \
	VPOR        Y4, Y8, Y8;                            \
	VPSHUFB     Y4, v, v

// func expandAVX2(dst *byte, room int, src *byte, n int) (written int, ascii, complete bool)
//
// Source text has an escape every dozen bytes, at places that no branch
// predictor can learn. So neither loop here looks for the next escape: each does
// the same work on every block. The narrow loop handles escapes of two bytes.
// At the first block that needs more, the wide loop takes over for good.
//
//	R8   the last address at which a whole block starts
//	R9   the last address at which a block's output may start
//	Y8   the OR of the wide loop's shuffles
//	Y15  the OR of all blocks
TEXT ·expandAVX2(SB), $40-42
	MOVQ    dst+0(FP), DI
	MOVQ    room+8(FP), R9
	MOVQ    src+16(FP), SI
	MOVQ    n+24(FP), R8
	LEAQ    -32(SI)(R8*1), R8
	LEAQ    -const_blockSlack(DI)(R9*1), R9
	MOVQ    $0, padding-8(SP)
	LEAQ    ·tables(SB), BX
	VMOVDQU lookup_x0C(BX), Y9
	VMOVDQU lookup_x1F(BX), Y11
	VMOVDQU lookup_common(BX), Y12
	VMOVDQU lookup_commonLetter(BX), Y13
	VMOVDQU lookup_pieces(BX), Y14
	VPXOR   Y8, Y8, Y8
	VPXOR   Y15, Y15, Y15
	CMPQ    SI, R8
	JGT     tail

start:
	VMOVDQU (SI), Y10

narrow:
	CMPQ   DI, R9
	JGT    full
	CLASSIFY
	VPTEST Y1, Y2 // carry is set if every control character is a common one
	JCC    widen

	// Turn each byte to escape into its letter. Then give each 8 bytes a
	// half register, with backslashes beside them for the shuffle to draw on.
	VPMOVMSKB   Y2, AX
	VPSHUFB     Y0, Y13, Y3
	VPBLENDVB   Y2, Y3, Y0, Y0
	VPUNPCKLQDQ Y14, Y0, Y3    // the first and third eighths
	VPUNPCKHQDQ Y14, Y0, Y4    // the second and fourth

	EIGHTH(0, DX)
	VMOVDQU     lookup_narrow(BX)(CX*1), X5
	EIGHTH(1, R11)
	VMOVDQU     lookup_narrow(BX)(CX*1), X6
	EIGHTH(2, R12)
	VINSERTI128 $1, lookup_narrow(BX)(CX*1), Y5, Y5
	EIGHTH(3, R13)
	VINSERTI128 $1, lookup_narrow(BX)(CX*1), Y6, Y6
	VPSHUFB     Y5, Y3, Y3
	VPSHUFB     Y6, Y4, Y4

	// Each store overwrites what the one before it wrote in excess.
	ADDL         DX, R11
	ADDL         R11, R12
	ADDL         R12, R13
	VMOVDQU      X3, (DI)
	VMOVDQU      X4, 8(DI)(DX*1)
	VEXTRACTI128 $1, Y3, 16(DI)(R11*1)
	VEXTRACTI128 $1, Y4, 24(DI)(R12*1)
	LEAQ         32(DI)(R13*1), DI
	CMPQ         SI, R8
	JLE          narrow
	JMP          tail

wide:
	CMPQ DI, R9
	JGT  full
	CLASSIFY

widen:
	// The last character of each byte's output: itself, a hex digit or a letter.
	VPCMPEQB  Y9, Y0, Y3
	VMOVDQU   lookup_hexDigit(BX), Y4
	VPSHUFB   Y0, Y4, Y4
	VPSHUFB   Y0, Y13, Y5
	VPBLENDVB Y1, Y4, Y0, Y7
	VPBLENDVB Y2, Y5, Y7, Y7
	VPBLENDVB Y3, lookup_f(BX), Y7, Y7

	// The form of each byte: its high bit in DX, and its low bit in AX.
	VPOR      Y3, Y2, Y2 // asLetter
	VPANDN    Y1, Y2, Y1 // asLowHex or asHighHex
	VPSLLW    $3, Y0, Y0 // bit 4 tells which
	VPAND     Y1, Y0, Y0
	VPOR      Y2, Y0, Y0
	VPMOVMSKB Y1, DX
	VPMOVMSKB Y0, AX

	// Swap the odd nibbles of AX with the even ones of DX. That leaves a byte
	// for each group of four: the even groups in AX, and the odd ones in CX.
	MOVL AX, CX
	SHRL $4, CX
	XORL DX, CX
	ANDL $0x0F0F0F0F, CX
	MOVL CX, R10
	XORL DX, CX
	SHLL $4, R10
	XORL R10, AX

	// Give each group a half register, with the pieces of an escape beside it.
	VPUNPCKLDQ  Y14, Y7, Y0 // groups 0 and 4
	VPUNPCKHQDQ Y0, Y0, Y1  // 1 and 5
	VPUNPCKHDQ  Y14, Y7, Y2 // 2 and 6
	VPUNPCKHQDQ Y2, Y2, Y3  // 3 and 7

	// All the loads come before the stores, for the reason given at CLASSIFY.
	GROUPS(Y0, AX, 0, DX, R13)
	GROUPS(Y1, CX, 0, R10, R14)
	GROUPS(Y2, AX, 1, R11, AX)
	GROUPS(Y3, CX, 1, R12, CX)
	VMOVDQU      X0, (DI)
	ADDQ         DX, DI
	VMOVDQU      X1, (DI)
	ADDQ         R10, DI
	VMOVDQU      X2, (DI)
	ADDQ         R11, DI
	VMOVDQU      X3, (DI)
	ADDQ         R12, DI
	VEXTRACTI128 $1, Y0, (DI)
	ADDQ         R13, DI
	VEXTRACTI128 $1, Y1, (DI)
	ADDQ         R14, DI
	VEXTRACTI128 $1, Y2, (DI)
	ADDQ         AX, DI
	VEXTRACTI128 $1, Y3, (DI)
	ADDQ         CX, DI
	CMPQ         SI, R8
	JLE          wide

tail:
	// Pad what is left to a block and go round once more. Each space makes
	// one byte of output, to be taken back.
	LEAQ 32(R8), CX
	SUBQ SI, CX
	JZ   done
	MOVQ SI, AX
	SUBQ R8, AX
	MOVQ AX, padding-8(SP)
	MOVQ SP, R8
	PAD(R8)
	MOVQ R8, SI
	JMP  start

done:
	SUBQ      padding-8(SP), DI
	SUBQ      dst+0(FP), DI
	MOVQ      DI, written+32(FP)
	VPMOVMSKB Y15, AX
	TESTL     AX, AX
	SETEQ     ascii+40(FP)
	VPMOVMSKB Y8, AX
	TESTL     AX, AX
	SETEQ     complete+41(FP)
	VZEROUPPER
	RET

full:
	MOVQ $-1, written+32(FP)
	MOVB $0, ascii+40(FP)
	MOVB $0, complete+41(FP)
	VZEROUPPER
	RET

// VALIDATE checks the block at SI, given the one before it in Y14, and
// collects faults in Y15.
#define VALIDATE \
	VMOVDQU    (SI), Y0;               \
	VPERM2I128 $0x21, Y0, Y14, Y3;     \
	VMOVDQA    Y0, Y14;                \
	VPALIGNR   $15, Y3, Y0, Y1;        /* the bytes one place back */ \
	VPALIGNR   $14, Y3, Y0, Y2;        /* two places */ \
	VPALIGNR   $13, Y3, Y0, Y3;        /* three places */ \
	                                   \
	VPSRLW     $4, Y1, Y4;             /* a pair has a fault if three nibbles agree on it */ \
	VPSRLW     $4, Y0, Y6;             \
	VPAND      Y10, Y4, Y4;            \
	VPAND      Y10, Y1, Y5;            \
	VPAND      Y10, Y6, Y6;            \
	VPSHUFB    Y4, Y11, Y4;            \
	VPSHUFB    Y5, Y12, Y5;            \
	VPSHUFB    Y6, Y13, Y6;            \
	VPAND      Y5, Y4, Y4;             \
	VPAND      Y6, Y4, Y4;             \
	                                   \
	VPSUBUSB   lookup_x60(BX), Y2, Y5; /* the top bit is left in a third byte */ \
	VPSUBUSB   lookup_x70(BX), Y3, Y3; /* or a fourth */ \
	VPOR       Y5, Y3, Y3;             \
	VPAND      Y9, Y3, Y3;             \
	VPXOR      Y3, Y4, Y4;             \
	VPOR       Y4, Y15, Y15;           \
	                                   \
	VPOR       lookup_x01(BX), Y0, Y0; /* E2 80 A8 and E2 80 A9 */ \
	VPCMPEQB   lookup_xA9(BX), Y0, Y0; \
	VPCMPEQB   Y9, Y1, Y1;             \
	VPCMPEQB   lookup_xE2(BX), Y2, Y2; \
	VPAND      Y1, Y0, Y0;             \
	VPAND      Y2, Y0, Y0;             \
	VPOR       Y0, Y15, Y15

// func verbatimUTF8AVX2(src *byte, n int) bool
//
// CX counts the bytes left.
TEXT ·verbatimUTF8AVX2(SB), $32-17
	MOVQ    src+0(FP), SI
	MOVQ    n+8(FP), CX
	LEAQ    ·tables(SB), BX
	VMOVDQU lookup_x80(BX), Y9
	VMOVDQU lookup_x0F(BX), Y10
	VMOVDQU lookup_firstHigh(BX), Y11
	VMOVDQU lookup_firstLow(BX), Y12
	VMOVDQU lookup_secondHigh(BX), Y13
	VPXOR   Y14, Y14, Y14
	VPXOR   Y15, Y15, Y15
	JMP     next

stretch:
	// Pass over four blocks if they and the one before are ASCII. Y14 need
	// not move on, since any ASCII does as well as any other.
	VPOR      (SI), Y14, Y0
	VPOR      32(SI), Y0, Y0
	VPOR      64(SI), Y0, Y0
	VPOR      96(SI), Y0, Y0
	VPMOVMSKB Y0, AX
	MOVL      $4, DX
	TESTL     AX, AX
	JNZ       blocks
	ADDQ      $128, SI
	SUBQ      $128, CX

next:
	CMPQ CX, $128
	JAE  stretch
	MOVQ CX, DX
	SHRQ $5, DX
	JZ   tail

blocks:
	VALIDATE
	ADDQ $32, SI
	SUBQ $32, CX
	DECL DX
	JNZ  blocks
	JMP  next

tail:
	// There is at least one space, which exposes a character cut short.
	MOVQ   SP, DX
	PAD(DX)
	MOVQ   DX, SI
	VALIDATE
	VPTEST Y15, Y15
	SETEQ  ret+16(FP)
	VZEROUPPER
	RET
