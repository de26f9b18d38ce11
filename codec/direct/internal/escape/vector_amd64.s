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

// func copyPlain(dst, src *byte, n int) int
//
// AX counts the bytes that are copied and known to be plain.
TEXT ·copyPlain(SB), NOSPLIT, $0-32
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
	ADDQ      $64, AX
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

// CLASSIFY loads the block at SI into Y0, and marks its control characters in
// Y1 and its bytes of the constant common in Y2.
#define CLASSIFY \
	VMOVDQU  (SI), Y0;     \
	VPOR     Y0, Y15, Y15; \
	VPMINUB  Y0, Y11, Y1;  \
	VPCMPEQB Y0, Y1, Y1;   \
	VPSHUFB  Y0, Y12, Y2;  \
	VPCMPEQB Y0, Y2, Y2

// EIGHTH takes the next 8 bits from the mask in AX. It leaves the offset of
// their shuffle in shuffle, and their count in count.
#define EIGHTH(shuffle, count) \
	MOVBLZX AL, shuffle;    \
	SHRL    $8, AX;         \
	POPCNTL shuffle, count; \
	SHLL    $4, shuffle

// GROUP spells out the ith four bytes of a block, whose input is at the offset
// given in the scratch space.
#define GROUP(i, input) \
	MOVL         (64+4*i)(R10), AX;             \
	VPBROADCASTQ input(R10), Y0;                \
	VPSHUFB      lookup_wide(BX)(AX*1), Y0, Y0; \
	MOVBLZX      (lookup_wide+31)(BX)(AX*1), AX; \
	VMOVDQU      Y0, (DI);                      \
	ADDQ         AX, DI

// func expand(dst *byte, room int, src *byte, n int) (written int, ascii bool)
//
// Source text has an escape every dozen bytes, at places that no branch
// predictor can learn. So neither loop here looks for the next escape: each does
// the same work on every block. The narrow loop handles escapes of two bytes.
// At the first block that needs more, the wide loop takes over for good.
//
//	R8   the last address at which a whole block starts
//	R9   the last address at which a block's output may start
//	R10  aligned scratch: 64 bytes of input for GROUP, 32 of its offsets, 32 for PAD
//	Y15  the OR of all blocks
TEXT ·expand(SB), $168-41
	MOVQ    dst+0(FP), DI
	MOVQ    room+8(FP), R9
	MOVQ    src+16(FP), SI
	MOVQ    n+24(FP), R8
	LEAQ    -32(SI)(R8*1), R8
	LEAQ    -const_blockSlack(DI)(R9*1), R9
	LEAQ    31(SP), R10
	ANDQ    $~31, R10
	MOVQ    $0, padding-8(SP)
	LEAQ    ·tables(SB), BX
	VMOVDQU lookup_x1F(BX), Y11
	VMOVDQU lookup_common(BX), Y12
	VMOVDQU lookup_commonLetter(BX), Y13
	VMOVDQU lookup_pieces(BX), Y14
	VPXOR   Y15, Y15, Y15
	CMPQ    SI, R8
	JGT     tail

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

	EIGHTH(CX, DX)
	VMOVDQU     lookup_narrow(BX)(CX*1), X5
	EIGHTH(CX, R11)
	VMOVDQU     lookup_narrow(BX)(CX*1), X6
	EIGHTH(CX, R12)
	VINSERTI128 $1, lookup_narrow(BX)(CX*1), Y5, Y5
	POPCNTL     AX, R13
	SHLL        $4, AX
	VINSERTI128 $1, lookup_narrow(BX)(AX*1), Y6, Y6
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
	ADDQ         $32, SI
	CMPQ         SI, R8
	JLE          narrow
	JMP          tail

wide:
	CMPQ DI, R9
	JGT  full
	CLASSIFY

widen:
	// An index with its top bit set looks up zero, so Y3 serves bytes below 0x10 alone.
	VPADDUSB lookup_x70(BX), Y0, Y3

	// The last character of each byte's output: itself, a letter or a hex digit.
	VMOVDQU   lookup_hexDigit(BX), Y4
	VMOVDQU   lookup_lowDigitFix(BX), Y5
	VPSHUFB   Y0, Y4, Y4
	VPSHUFB   Y3, Y5, Y5
	VPXOR     Y5, Y4, Y4
	VPBLENDVB Y1, Y4, Y0, Y0

	// Give each 4 bytes a quadword, with the pieces of an escape beside them.
	VPUNPCKLDQ Y14, Y0, Y4 // groups 0, 1, 4 and 5
	VPUNPCKHDQ Y14, Y0, Y5 // groups 2, 3, 6 and 7
	VMOVDQA    Y4, (R10)
	VMOVDQA    Y5, 32(R10)

	// The form of each byte, and from those the offset of each group's shuffle.
	VMOVDQU    lookup_lowFormFix(BX), Y4
	VPSHUFB    Y3, Y4, Y4
	VPAND      lookup_x03(BX), Y1, Y1         // asHighHex
	VPAND      lookup_x01(BX), Y2, Y2         // asLetter
	VPXOR      Y4, Y1, Y1
	VPOR       Y2, Y1, Y1
	VPMADDUBSW lookup_pairWeights(BX), Y1, Y1
	VPMADDWD   lookup_quadWeights(BX), Y1, Y1
	VMOVDQA    Y1, 64(R10)

	GROUP(0, 0)
	GROUP(1, 8)
	GROUP(2, 32)
	GROUP(3, 40)
	GROUP(4, 16)
	GROUP(5, 24)
	GROUP(6, 48)
	GROUP(7, 56)
	ADDQ $32, SI
	CMPQ SI, R8
	JLE  wide

tail:
	// Pad what is left to a block and go round once more. Each space makes
	// one byte of output, to be taken back.
	LEAQ 32(R8), CX
	SUBQ SI, CX
	JZ   done
	MOVQ SI, AX
	SUBQ R8, AX
	MOVQ AX, padding-8(SP)
	LEAQ 96(R10), R8
	PAD(R8)
	MOVQ R8, SI
	JMP  narrow

done:
	SUBQ      padding-8(SP), DI
	SUBQ      dst+0(FP), DI
	MOVQ      DI, written+32(FP)
	VPMOVMSKB Y15, AX
	TESTL     AX, AX
	SETEQ     ascii+40(FP)
	VZEROUPPER
	RET

full:
	MOVQ $-1, written+32(FP)
	MOVB $0, ascii+40(FP)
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

// func verbatimUTF8(src *byte, n int) bool
//
// CX counts the bytes left.
TEXT ·verbatimUTF8(SB), $32-17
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
