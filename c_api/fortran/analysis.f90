! The calls that take an ensemble. `predicted` is (observations, members).
module kairos_analysis
  use kairos_fieldset
  implicit none

  ! Takes ensemble(rows, members), or any section of one. Without `predicted`, the filter's operator predicts.
  interface kairos_analyze
    module procedure analyze_real64, analyze_real32
  end interface

contains

  subroutine expect_observations(shapes, sizes, values, error_variances)
    type(complaint), intent(inout) :: shapes
    type(filter_sizes), intent(in) :: sizes
    real(c_double), intent(in) :: values(:), error_variances(:)
    call shapes%expect("size(values)", size(values, kind=c_int64_t), sizes%sites)
    call shapes%expect("size(error_variances)", size(error_variances, kind=c_int64_t), sizes%sites)
  end subroutine

  ! `shapes` may hold a complaint already.
  integer function analyze_checked(filter, shapes, ensemble, predicted, values, error_variances) result(status)
    type(kairos_filter), intent(in) :: filter
    type(complaint), intent(inout) :: shapes
    type(kairos_fields), intent(in) :: ensemble
    real(c_double), intent(in), target, optional :: predicted(:, :)
    real(c_double), intent(in) :: values(:), error_variances(:)
    type(filter_sizes) :: sizes
    type(layout) :: z
    sizes = sizes_of(filter)
    call expect_observations(shapes, sizes, values, error_variances)
    call shapes%expect_fields("the ensemble", ensemble, sizes%points, ensemble%members)
    if (present(predicted)) then
      z = layout_of(predicted)
      call shapes%expect_columns("predicted", z, sizes%sites, ensemble%members)
    end if
    status = agreed(filter, shapes)
    if (status == KAIROS_OK) status = c_analyze_fields(filter%handle, ensemble%members, ensemble%handle, z%start, &
                                                       z%strides(2), values, error_variances)
  end function

  integer function kairos_analyze_fields(filter, ensemble, predicted, values, error_variances) result(status)
    type(kairos_filter), intent(in) :: filter
    type(kairos_fields), intent(in) :: ensemble
    real(c_double), intent(in), target, optional :: predicted(:, :)
    real(c_double), intent(in) :: values(:), error_variances(:)
    type(complaint) :: shapes
    status = analyze_checked(filter, shapes, ensemble, predicted, values, error_variances)
  end function

  integer function analyze_rows(filter, rows, predicted, values, error_variances) result(status)
    type(kairos_filter), intent(in) :: filter
    type(layout), intent(in) :: rows
    real(c_double), intent(in), target, optional :: predicted(:, :)
    real(c_double), intent(in) :: values(:), error_variances(:)
    type(filter_sizes) :: sizes
    type(complaint) :: shapes
    type(kairos_fields) :: state
    type(layout) :: array
    sizes = sizes_of(filter)
    if (sizes%points >= 0) call shapes%expect("size(ensemble, 1)", rows%extents(1), sizes%points * sizes%dofs)
    array = layout(rows%start, rows%element, [sizes%points, sizes%dofs, rows%extents(2)], &
                   [sizes%dofs * rows%strides(1), rows%strides(1), rows%strides(2)])
    status = kairos_fields_create(state)
    if (status == KAIROS_OK) status = add_field(state, "state", array, [1, 2, 3])
    if (status /= KAIROS_OK) shapes%text = from_c(c_last_error())
    status = analyze_checked(filter, shapes, state, predicted, values, error_variances)
    call kairos_fields_destroy(state)
  end function

  integer function analyze_real64(filter, ensemble, predicted, values, error_variances)
    type(kairos_filter), intent(in) :: filter
    real(c_double), intent(inout), target :: ensemble(:, :)
    real(c_double), intent(in), target, optional :: predicted(:, :)
    real(c_double), intent(in) :: values(:), error_variances(:)
    analyze_real64 = analyze_rows(filter, layout_of(ensemble), predicted, values, error_variances)
  end function

  integer function analyze_real32(filter, ensemble, predicted, values, error_variances)
    type(kairos_filter), intent(in) :: filter
    real(c_float), intent(inout), target :: ensemble(:, :)
    real(c_double), intent(in), target, optional :: predicted(:, :)
    real(c_double), intent(in) :: values(:), error_variances(:)
    analyze_real32 = analyze_rows(filter, layout_of(ensemble), predicted, values, error_variances)
  end function

  integer function kairos_predict(filter, ensemble, predicted) result(status)
    type(kairos_filter), intent(in) :: filter
    type(kairos_fields), intent(in) :: ensemble
    real(c_double), intent(inout), target :: predicted(:, :)
    type(filter_sizes) :: sizes
    type(complaint) :: shapes
    type(layout) :: z
    sizes = sizes_of(filter)
    z = layout_of(predicted)
    call shapes%expect_fields("the ensemble", ensemble, sizes%points, ensemble%members)
    call shapes%expect_columns("predicted", z, sizes%sites, ensemble%members)
    status = agreed(filter, shapes)
    if (status == KAIROS_OK) status = c_predict(filter%handle, ensemble%members, ensemble%handle, z%start, z%strides(2))
  end function

  integer function kairos_transforms_create(filter, predicted, values, error_variances, transforms, variable) &
      result(status)
    type(kairos_filter), intent(in) :: filter
    real(c_double), intent(in), target :: predicted(:, :)
    real(c_double), intent(in) :: values(:), error_variances(:)
    type(kairos_transforms), intent(out) :: transforms
    character(*), intent(in), optional :: variable
    character(:), allocatable :: name
    type(filter_sizes) :: sizes
    type(complaint) :: shapes
    type(layout) :: z
    name = ""
    if (present(variable)) name = variable
    sizes = sizes_of(filter)
    z = layout_of(predicted)
    call expect_observations(shapes, sizes, values, error_variances)
    call shapes%expect_columns("predicted", z, sizes%sites, z%extents(2))
    status = agreed(filter, shapes)
    if (status == KAIROS_OK) status = c_transforms_create(filter%handle, z%extents(2), to_c(name), z%start, z%strides(2), &
                                                          values, error_variances, transforms%handle)
    if (status == KAIROS_OK) transforms = kairos_transforms(transforms%handle, z%extents(2), sizes%points)
  end function

  integer function kairos_transforms_apply(transforms, ensemble) result(status)
    type(kairos_transforms), intent(in) :: transforms
    type(kairos_fields), intent(in) :: ensemble
    type(complaint) :: shapes
    call shapes%expect_fields("the ensemble", ensemble, transforms%points, transforms%members)
    status = c_check_transforms(transforms%handle, characters(shapes))
    if (status == KAIROS_OK) status = c_transforms_apply(transforms%handle, ensemble%handle)
  end function

  subroutine kairos_transforms_destroy(transforms)
    type(kairos_transforms), intent(inout) :: transforms
    call c_transforms_destroy(transforms%handle)
  end subroutine

  ! The arrays of `mean`, `spread` and `center` have one member.
  integer function kairos_mean_and_spread(filter, ensemble, mean, spread) result(status)
    type(kairos_filter), intent(in) :: filter
    type(kairos_fields), intent(in) :: ensemble
    type(kairos_fields), intent(in), optional :: mean, spread
    type(kairos_fields) :: means, spreads
    type(filter_sizes) :: sizes
    type(complaint) :: shapes
    if (present(mean)) means = mean
    if (present(spread)) spreads = spread
    sizes = sizes_of(filter)
    call shapes%expect_fields("the ensemble", ensemble, sizes%points, ensemble%members)
    call shapes%expect_fields("the mean", means, sizes%points, 1_c_int64_t)
    call shapes%expect_fields("the spread", spreads, sizes%points, 1_c_int64_t)
    status = agreed(filter, shapes)
    if (status == KAIROS_OK) &
      status = c_mean_and_spread(filter%handle, ensemble%members, ensemble%handle, means%handle, spreads%handle)
  end function

  integer function kairos_recenter(filter, ensemble, center) result(status)
    type(kairos_filter), intent(in) :: filter
    type(kairos_fields), intent(in) :: ensemble, center
    type(filter_sizes) :: sizes
    type(complaint) :: shapes
    sizes = sizes_of(filter)
    call shapes%expect_fields("the ensemble", ensemble, sizes%points, ensemble%members)
    call shapes%expect_fields("the center", center, sizes%points, 1_c_int64_t)
    status = agreed(filter, shapes)
    if (status == KAIROS_OK) status = c_recenter(filter%handle, ensemble%members, ensemble%handle, center%handle)
  end function
end module
