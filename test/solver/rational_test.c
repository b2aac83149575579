/* The CPU's Rational solver, with each instruction set that this processor has. */
#include "solver/rational/rational.h"

#include "solver/solver_cases.h"
#include "support/check.h"

int main(void) {
  const char *const names[] = {"portable", "AVX2", "AVX-512"};
  for (kairos_isa isa = KAIROS_ISA_PORTABLE; isa <= kairos_best_isa(); isa++) {
    kairos_solver *solver = kairos_rational_cpu(isa);
    if (!CHECK(solver != NULL, "%s: no solver", names[isa])) continue;
    solver_cases_run(&(solver_harness){.name = names[isa], .solver = solver, .same_bits = 1});
    solver->destroy(solver);
  }
  return test_failures != 0;
}
