/* Assembly with missing or wrong unwind information. Each function calls its argument, but for
 * undescribed_leaf, which counts its argument down. Include this in one file of a program. */
#ifndef INSTR_TESTS_ODD_FRAMES_H
#define INSTR_TESTS_ODD_FRAMES_H

void undescribed(void (*inner)(void));
void frame_too_small(void (*inner)(void));
void frame_far_away(void (*inner)(void));
void frame_in_circles(void (*inner)(void));
void undescribed_leaf(long rounds);

#if defined(__x86_64__)
#define ODD_BODY "sub $40, %rsp; movq $1, (%rsp); movq $-1, 8(%rsp); call *%rdi; add $40, %rsp; ret"
#define ODD_LEAF "sub $200, %rsp; 1: dec %rdi; jnz 1b; add $200, %rsp; ret"
#elif defined(__aarch64__)
#define ODD_BODY                                                                                   \
    "stp xzr, xzr, [sp, -48]!; str x30, [sp, 32]; blr x0; ldr x30, [sp, 32];"                      \
    "add sp, sp, 48; ret"
#define ODD_LEAF "sub sp, sp, 208; 1: subs x0, x0, 1; b.ne 1b; add sp, sp, 208; ret"
#endif

#ifdef ODD_BODY
#define ODD_FUNCTION(name, code)                                                                   \
    __asm__(".pushsection .text; .p2align 4; .globl " #name "; .type " #name ", %function;" #name  \
            ":;" code "; .size " #name ", . - " #name "; .popsection")
#define ODD_DESCRIBED(name, rules)                                                                 \
    ODD_FUNCTION(name, ".cfi_startproc;" rules ";" ODD_BODY "; .cfi_endproc")

ODD_FUNCTION(undescribed, ODD_BODY);
ODD_FUNCTION(undescribed_leaf, ODD_LEAF);
ODD_DESCRIBED(frame_too_small, ".cfi_def_cfa_offset 16");
ODD_DESCRIBED(frame_far_away, ".cfi_def_cfa_offset 0x7ff00000");
ODD_DESCRIBED(frame_in_circles, ".cfi_def_cfa_offset 0");
#endif

#endif
