/* The instruction sets that the CPU's kernels are compiled for. */
#ifndef KAIROS_ISA_H
#define KAIROS_ISA_H

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { KAIROS_ISA_PORTABLE, KAIROS_ISA_AVX2, KAIROS_ISA_AVX512 } kairos_isa;

/* The widest that this processor and this build have; all below it work too. */
kairos_isa kairos_best_isa(void);

#ifdef __cplusplus
}
#endif

/* An array's initialiser: the address of each instruction set's `name`, by kairos_isa. */
#ifdef KAIROS_HAVE_X86_KERNELS
#define KAIROS_FOR_EACH_ISA(name) \
  { &kairos_portable_##name, &kairos_avx2_##name, &kairos_avx512_##name }
#else
#define KAIROS_FOR_EACH_ISA(name) \
  { &kairos_portable_##name }
#endif

#endif
