! The calls that only some methods need.
module kairos_methods
  use kairos_analysis
  implicit none

  interface
    integer(c_int) function c_set_levels(filter, count, levels) bind(C, name="kairos_set_levels")
      import
      type(c_ptr), value :: filter
      integer(c_int64_t), value :: count
      real(c_double), intent(in) :: levels(*)
    end function
    integer(c_int) function c_set_piece(filter, seed) bind(C, name="kairos_set_piece")
      import
      type(c_ptr), value :: filter
      integer(c_int64_t), value :: seed
    end function
    integer(c_int) function c_get_modes(filter, count, modes) bind(C, name="kairos_get_modes")
      import
      type(c_ptr), value :: filter, modes
      integer(c_int64_t), intent(inout) :: count
    end function
    integer(c_int) function c_set_static(filter, members, ensemble) bind(C, name="kairos_set_static_ensemble")
      import
      type(c_ptr), value :: filter, ensemble
      integer(c_int64_t), value :: members
    end function
    integer(c_int) function c_augmented_count(filter, members, count) bind(C, name="kairos_get_augmented_count")
      import
      type(c_ptr), value :: filter
      integer(c_int64_t), value :: members
      integer(c_int64_t), intent(inout) :: count
    end function
    integer(c_int) function c_augment(filter, members, ensemble, first, count, augmented) bind(C, name="kairos_augment")
      import
      type(c_ptr), value :: filter, ensemble, augmented
      integer(c_int64_t), value :: members, first, count
    end function
    integer(c_int) function c_set_augmented(filter, count, predicted, stride) &
        bind(C, name="kairos_set_augmented_predictions")
      import
      type(c_ptr), value :: filter, predicted
      integer(c_int64_t), value :: count, stride
    end function
    integer(c_int) function c_get_cutoff(filter, cutoff, memory) bind(C, name="kairos_get_cutoff")
      import
      type(c_ptr), value :: filter
      real(c_double), intent(out) :: cutoff, memory
    end function
    integer(c_int) function c_set_cutoff(filter, cutoff, memory) bind(C, name="kairos_set_cutoff")
      import
      type(c_ptr), value :: filter
      real(c_double), value :: cutoff, memory
    end function
    integer(c_int) function c_impacts(filter, members, forecast, sensitivity, predicted, stride, values, variances, &
                                      impacts) bind(C, name="kairos_impacts")
      import
      type(c_ptr), value :: filter, forecast, sensitivity, predicted
      integer(c_int64_t), value :: members, stride
      real(c_double), intent(in) :: values(*), variances(*)
      real(c_double), intent(inout) :: impacts(*)
    end function
  end interface

contains

  integer function kairos_set_levels(filter, levels) result(status)
    type(kairos_filter), intent(in) :: filter
    real(c_double), intent(in) :: levels(:)
    status = c_set_levels(filter%handle, size(levels, kind=c_int64_t), levels)
  end function

  integer function kairos_set_piece(filter, seed) result(status)
    type(kairos_filter), intent(in) :: filter
    integer, intent(in) :: seed
    status = c_set_piece(filter%handle, wide(seed))
  end function

  ! Allocates modes(mode, level), for the levels that were set.
  integer function kairos_get_modes(filter, modes) result(status)
    type(kairos_filter), intent(in) :: filter
    real(c_double), allocatable, target, intent(out) :: modes(:, :)
    type(filter_sizes) :: sizes
    integer(c_int64_t) :: count
    integer :: failure
    count = 0
    sizes = sizes_of(filter)
    status = c_get_modes(filter%handle, count, c_null_ptr)
    allocate(modes(count, sizes%levels), stat=failure)  ! gfortran's own message would name the build's folder
    if (failure /= 0) error stop "kairos_get_modes: there is no memory for the modes"
    if (status == KAIROS_OK .and. count > 0) status = c_get_modes(filter%handle, count, c_loc(modes))
  end function

  integer function kairos_set_static_ensemble(filter, ensemble) result(status)
    type(kairos_filter), intent(in) :: filter
    type(kairos_fields), intent(in), optional :: ensemble
    type(kairos_fields) :: given
    type(filter_sizes) :: sizes
    type(complaint) :: shapes
    if (present(ensemble)) given = ensemble
    sizes = sizes_of(filter)
    call shapes%expect_fields("the static ensemble", given, sizes%points, given%members)
    status = agreed(filter, shapes)
    if (status == KAIROS_OK) status = c_set_static(filter%handle, given%members, given%handle)
  end function

  integer function kairos_get_augmented_count(filter, members, count) result(status)
    type(kairos_filter), intent(in) :: filter
    integer, intent(in) :: members
    integer, intent(out) :: count
    integer(c_int64_t) :: found
    found = 0
    status = c_augmented_count(filter%handle, wide(members), found)
    count = int(found)
  end function

  ! Writes as many as `augmented` has members, from `first` on.
  integer function kairos_augment(filter, ensemble, first, augmented) result(status)
    type(kairos_filter), intent(in) :: filter
    type(kairos_fields), intent(in) :: ensemble, augmented
    integer, intent(in) :: first
    type(filter_sizes) :: sizes
    type(complaint) :: shapes
    sizes = sizes_of(filter)
    call shapes%expect_fields("the ensemble", ensemble, sizes%points, ensemble%members)
    call shapes%expect_fields("the augmented members", augmented, sizes%points, augmented%members)
    status = agreed(filter, shapes)
    if (status == KAIROS_OK) status = c_augment(filter%handle, ensemble%members, ensemble%handle, wide(first), &
                                                augmented%members, augmented%handle)
  end function

  integer function kairos_set_augmented_predictions(filter, predicted) result(status)
    type(kairos_filter), intent(in) :: filter
    real(c_double), intent(in), target :: predicted(:, :)
    type(filter_sizes) :: sizes
    type(complaint) :: shapes
    type(layout) :: z
    sizes = sizes_of(filter)
    z = layout_of(predicted)
    call shapes%expect_columns("predicted", z, sizes%sites, z%extents(2))
    status = agreed(filter, shapes)
    if (status == KAIROS_OK) status = c_set_augmented(filter%handle, z%extents(2), z%start, z%strides(2))
  end function

  integer function kairos_get_cutoff(filter, cutoff, memory) result(status)
    type(kairos_filter), intent(in) :: filter
    real(c_double), intent(out) :: cutoff, memory
    status = c_get_cutoff(filter%handle, cutoff, memory)
  end function

  integer function kairos_set_cutoff(filter, cutoff, memory) result(status)
    type(kairos_filter), intent(in) :: filter
    real(c_double), intent(in) :: cutoff, memory
    status = c_set_cutoff(filter%handle, cutoff, memory)
  end function

  integer function kairos_impacts(filter, forecast, sensitivity, predicted, values, error_variances, impacts) &
      result(status)
    type(kairos_filter), intent(in) :: filter
    type(kairos_fields), intent(in) :: forecast, sensitivity
    real(c_double), intent(in), target :: predicted(:, :)
    real(c_double), intent(in) :: values(:), error_variances(:)
    real(c_double), intent(inout) :: impacts(:)
    type(filter_sizes) :: sizes
    type(complaint) :: shapes
    type(layout) :: z
    sizes = sizes_of(filter)
    z = layout_of(predicted)
    call expect_observations(shapes, sizes, values, error_variances)
    call shapes%expect("size(impacts)", size(impacts, kind=c_int64_t), sizes%sites)
    call shapes%expect_fields("the forecast", forecast, sizes%points, forecast%members)
    call shapes%expect_fields("the sensitivity", sensitivity, sizes%points, 1_c_int64_t)
    call shapes%expect_columns("predicted", z, sizes%sites, forecast%members)
    status = agreed(filter, shapes)
    if (status == KAIROS_OK) status = c_impacts(filter%handle, forecast%members, forecast%handle, sensitivity%handle, &
                                                z%start, z%strides(2), values, error_variances, impacts)
  end function
end module
