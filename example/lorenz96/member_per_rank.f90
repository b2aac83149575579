! Couples a model in which each rank runs one member: mpirun -n 8 lorenz96_member_per_rank
!
! The model is Lorenz-96. Every rank also runs the same truth, from which rank 0 makes the observations. The folder
! lorenz96_analysis gets the diagnostics of the last cycle.
program member_per_rank
  use, intrinsic :: iso_fortran_env, only: real64
  use kairos_cycle
  use mpi_f08
  implicit none
  integer, parameter :: n = 40, cycles = 12, spin_up_steps = 500
  character(*), parameter :: settings = "{Localization: {Geometry: Cartesian, Periods: [40], Cutoff: 8}, " // &
                             "Inflation: {Multiplicative: 1.15}, Output: {Directory: lorenz96_analysis}}"
  real(real64), target :: state(n)
  real(real64) :: truth(n), free(n), x(n), errors(2)
  type(kairos_cycle_handle) :: coupling
  integer :: rank, ranks, rows, i, step

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  x = [(i - 1, i=1, n)]
  truth = 8 + sin(x)
  do step = 1, spin_up_steps
    call advance(truth)
  end do
  call seed_with(rank)
  state = truth + noise()
  free = state

  ! The model describes itself once. It has one of the members, and all of the ring.
  call check(kairos_cycle_create(MPI_COMM_WORLD, settings, coupling))
  call check(kairos_cycle_add_dimension(coupling, "x", n))
  call check(kairos_cycle_add_dimension(coupling, "member", ranks))
  call check(kairos_cycle_set_share(coupling, "member", count=1, first=rank))
  call check(kairos_cycle_add_constant(coupling, "x", "x", "", x))
  call check(kairos_cycle_add_field(coupling, "u", "x, member", "", state))

  rows = merge(n, 0, rank == 0)
  do step = 1, cycles
    call advance(truth)
    call advance(state)
    call advance(free)

    associate (observed => truth + noise())
      call check(kairos_cycle_add_texts(coupling, "ring", "variable", [("u", i=1, rows)]))
      call check(kairos_cycle_add_numbers(coupling, "ring", "x", x(:rows)))
      call check(kairos_cycle_add_numbers(coupling, "ring", "value", observed(:rows)))
      call check(kairos_cycle_add_numbers(coupling, "ring", "error", [(1.0_real64, i=1, rows)]))
    end associate
    call check(kairos_cycle_analyze(coupling, "ring"))
  end do
  call kairos_cycle_destroy(coupling)

  errors = [error_of_mean(state), error_of_mean(free)]
  if (rank == 0) print "('RMS error ', f4.2, ', and ', f4.2, ' without observations')", errors
  call MPI_Finalize()
  if (errors(1) > 1) error stop "the analysis is worse than the observations"

contains

  subroutine check(status)
    integer, intent(in) :: status
    if (status == KAIROS_OK) return
    if (rank == 0) print "(a)", kairos_last_error()
    call MPI_Finalize()
    error stop
  end subroutine

  pure function tendency(u)
    real(real64), intent(in) :: u(n)
    real(real64) :: tendency(n)
    tendency = (cshift(u, 1) - cshift(u, -2)) * cshift(u, -1) - u + 8
  end function

  ! By six hours, with one Runge-Kutta step.
  subroutine advance(u)
    real(real64), intent(inout) :: u(n)
    real(real64), parameter :: dt = 0.05_real64
    real(real64) :: a(n), b(n), c(n)
    a = tendency(u)
    b = tendency(u + dt / 2 * a)
    c = tendency(u + dt / 2 * b)
    u = u + dt / 6 * (a + 2 * b + 2 * c + tendency(u + dt * c))
  end subroutine

  subroutine seed_with(number)
    integer, intent(in) :: number
    integer :: length, k
    call random_seed(size=length)
    call random_seed(put=[(104729 * (number + 1) + 7919 * k, k=1, length)])
  end subroutine

  ! Of mean 0 and variance 1, as a sum of twelve uniform numbers is.
  function noise()
    real(real64) :: noise(n), uniform(n, 12)
    call random_number(uniform)
    noise = sum(uniform, 2) - 6
  end function

  real(real64) function error_of_mean(member)
    real(real64), intent(in) :: member(n)
    real(real64) :: total(n)
    call MPI_Allreduce(member, total, n, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
    error_of_mean = sqrt(sum((total / ranks - truth)**2) / n)
  end function
end program
