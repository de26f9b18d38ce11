//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// CLASSIFY loads the block at offset DI into Y0, and marks its quotes in Y1,
// its backslashes in Y2 and its control characters in Y3.
#define CLASSIFY \
	VMOVDQU  (SI)(DI*1), Y0;                    \
	VPCMPEQB vectorSet_quote(BX), Y0, Y1;       \
	VPCMPEQB vectorSet_backslash(BX), Y0, Y2;   \
	VPMINUB  vectorSet_lastControl(BX), Y0, Y3; \
	VPCMPEQB Y0, Y3, Y3

// func skipBlocks(text *byte, n int) int
//
// The first loop runs to the first byte that is not plain, which is most often
// the closing quote. If not, the second takes over. It checks all the escapes of
// a block at once, by arithmetic on masks that hold a bit for each byte. The
// masks are 64 bits wide, so what reaches into the next block is in their top half.
//
//	SI  text
//	DI  the offset of the block
//	R8  the last offset at which a whole block starts
TEXT ·skipBlocks(SB), NOSPLIT, $0-24
	MOVQ text+0(FP), SI
	MOVQ n+8(FP), R8
	SUBQ $const_blockSize, R8
	LEAQ ·vectors(SB), BX
	XORL DI, DI

plain:
	CLASSIFY
	VPOR      Y2, Y3, Y4
	VPOR      Y1, Y4, Y4
	VPMOVMSKB Y4, AX
	TESTL     AX, AX
	JNZ       found
	ADDQ      $const_blockSize, DI
	CMPQ      DI, R8
	JLE       plain
	JMP       done

found:
	VPMOVMSKB Y1, CX
	TZCNTL    AX, AX
	BTL       AX, CX
	JCC       escapes
	ADDQ      AX, DI

done:
	MOVQ DI, ret+16(FP)
	VZEROUPPER
	RET

escapes:
	VMOVDQU vectorSet_byHigh(BX), Y8
	VMOVDQU vectorSet_byLow(BX), Y9
	VMOVDQU vectorSet_lowNibble(BX), Y10
	VPXOR   Y11, Y11, Y11
	MOVQ    $0xAAAAAAAAAAAAAAAA, R9      // the odd places
	XORL    R10, R10                     // the bytes that a backslash escapes
	XORL    R11, R11                     // the bytes that must be hex digits

block:
	CLASSIFY
	VPSRLW   $4, Y0, Y4
	VPAND    Y10, Y4, Y4
	VPSHUFB  Y4, Y8, Y4
	VPSHUFB  Y0, Y9, Y5                       // zero beyond ASCII
	VPAND    Y5, Y4, Y4
	VPAND    vectorSet_hexMask(BX), Y4, Y5
	VPAND    vectorSet_letterMask(BX), Y4, Y4
	VPCMPEQB Y11, Y4, Y4                      // may not follow a backslash
	VPCMPEQB Y11, Y5, Y5                      // is not a hex digit
	VPCMPEQB vectorSet_u(BX), Y0, Y6

	// In a run of backslashes, the first, third and so on start escapes. The
	// subtraction borrows through just those runs that start at an even place,
	// which picks out every other bit from the start of each run. This is
	// simdjson's method.
	VPMOVMSKB Y2, CX
	ANDNQ     CX, R10, CX    // less one that the block before escaped
	LEAQ      (CX)(CX*1), AX
	ORQ       R9, AX
	SUBQ      CX, AX
	XORQ      R9, AX
	ANDQ      AX, CX         // the backslashes that start escapes
	LEAQ      (R10)(CX*2), R10

	// The four bytes after each \u. They overlap only after a fault.
	VPMOVMSKB Y6, AX
	ANDL      R10, AX
	IMUL3Q    $0b11110, AX, AX
	ORQ       AX, R11

	VPMOVMSKB Y3, DX     // the faults
	VPMOVMSKB Y4, AX
	ANDL      R10, AX
	ORL       AX, DX
	VPMOVMSKB Y5, AX
	ANDL      R11, AX
	ORL       AX, DX
	VPMOVMSKB Y1, AX
	ANDNL     AX, R10, AX // the quotes that are not escaped
	ORL       DX, AX
	JNZ       stop

	SHRQ $const_blockSize, R10
	SHRQ $const_blockSize, R11
	ADDQ $const_blockSize, DI
	CMPQ DI, R8
	JLE  block

	// Out of blocks. If the last escape is not finished, go back to its backslash.
	ORQ  R10, R11
	JZ   done
	BSRL CX, CX
	LEAQ -const_blockSize(DI)(CX*1), DI
	JMP  done

stop:
	TZCNTL AX, AX
	ADDQ   AX, DI
	BTL    AX, DX
	JCC    done
	XORL   DI, DI // a fault, for the caller to find and report
	JMP    done
