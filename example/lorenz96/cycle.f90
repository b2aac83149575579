! Cycles a 7-member LETKF on Lorenz-96 from Fortran, with the ensemble in single precision.
!
!   mpifort cycle.f90 $(pkg-config --cflags --libs kairos-fortran) && mpirun -n 2 ./a.out
program cycle_lorenz96
  use, intrinsic :: iso_fortran_env, only: error_unit, real32, real64
  use kairos
  use mpi_f08
  implicit none

  integer, parameter :: variables = 40, members = 7, spin_up = 200, cycles = 1000
  character(*), parameter :: settings = "{Localization: {Geometry: Cartesian, Periods: [40], Cutoff: 14.56}, &
                                        &Inflation: {Posterior: 1.05}, Rotation Seed: 1}"
  type(kairos_filter) :: filter
  real(real32) :: truth(variables), ensemble(variables, members)
  real(real64) :: positions(1, variables), values(variables), variances(variables), error
  integer :: rank, ranks, first, last, step, i, j

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  first = variables * rank / ranks + 1  ! every rank runs the whole model, and analyses these variables
  last = variables * (rank + 1) / ranks

  call random_seed(size=j)
  call random_seed(put=[(i, i=1, j)])
  truth = 8 + noise()
  do step = 1, spin_up
    call advance(truth)
  end do
  do j = 1, members
    ensemble(:, j) = truth + noise()
  end do

  positions(1, :) = [(i, i=1, variables)]
  variances = 1
  call check(kairos_create(MPI_COMM_WORLD, settings, filter))
  call check(kairos_set_points(filter, positions(:, first:last), dofs_per_point=1))
  call check(kairos_set_observation_sites(filter, positions(:, first:last)))

  error = 0
  do step = 1 - spin_up, cycles
    call advance(truth)
    do j = 1, members
      call advance(ensemble(:, j))
    end do
    values = truth + noise()

    ! Every variable is observed, so the members are their own predictions. The section is updated in place.
    call check(kairos_analyze(filter, ensemble(first:last, :), real(ensemble(first:last, :), real64), &
                              values(first:last), variances(first:last)))
    ensemble(:first - 1, :) = 0
    ensemble(last + 1:, :) = 0
    call MPI_Allreduce(MPI_IN_PLACE, ensemble, size(ensemble), MPI_REAL4, MPI_SUM, MPI_COMM_WORLD)
    if (step > 0) error = error + norm2(sum(ensemble, 2) / members - truth) / sqrt(real(variables)) / cycles
  end do
  call kairos_destroy(filter)

  if (rank == 0) print "(a, f6.3, a)", "RMS error of the mean:", error, ", against 1 for an observation"
  call MPI_Finalize()
  if (.not. error < 0.3) error stop

contains

  subroutine check(status)
    integer, intent(in) :: status
    if (status == KAIROS_OK) return
    write (error_unit, "(a)") kairos_last_error()
    call MPI_Abort(MPI_COMM_WORLD, 1)
  end subroutine

  pure function tendency(x)
    real(real32), intent(in) :: x(variables)
    real(real32) :: tendency(variables)
    tendency = (cshift(x, 1) - cshift(x, -2)) * cshift(x, -1) - x + 8
  end function

  ! One Runge-Kutta step.
  subroutine advance(x)
    real(real32), intent(inout) :: x(variables)
    real(real32), parameter :: dt = 0.05
    real(real32), dimension(variables) :: k1, k2, k3, k4
    k1 = tendency(x)
    k2 = tendency(x + dt / 2 * k1)
    k3 = tendency(x + dt / 2 * k2)
    k4 = tendency(x + dt * k3)
    x = x + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
  end subroutine

  ! Standard normal numbers, the same on every rank.
  function noise()
    real(real32) :: noise(variables), uniform(variables, 2)
    call random_number(uniform)
    noise = sqrt(-2 * log(1 - uniform(:, 1))) * cos(2 * acos(-1.0) * uniform(:, 2))
  end function
end program
