! Describing the points and the observations.
module kairos_setup
  use kairos_support
  implicit none

  ! These take coordinates(axes, count), or just the count where the caller gives Q or the taper is None.
  interface kairos_set_points
    module procedure set_located_points, set_counted_points
  end interface
  interface kairos_set_observation_sites
    module procedure set_located_sites, set_counted_sites
  end interface

  abstract interface
    ! Turns inputs(inputs per observation, count), which one member gave, into predictions. Returns 0 if all is well.
    integer(c_int) function kairos_pointwise(context, count, inputs, predicted) bind(C)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: count
      real(c_double), intent(in) :: inputs(*)
      real(c_double), intent(out) :: predicted(count)
    end function
    integer(c_int) function kairos_predictor(context, first, count, predicted) bind(C)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: first, count
      real(c_double), intent(out) :: predicted(count, *)
    end function
    integer(c_int) function kairos_progress(context, done, total) bind(C)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: done, total
    end function
  end interface

contains

  integer function set_located_points(filter, coordinates, dofs_per_point) result(status)
    type(kairos_filter), intent(in) :: filter
    real(c_double), intent(in) :: coordinates(:, :)
    integer, intent(in) :: dofs_per_point
    status = c_set_points(filter%handle, size(coordinates, 2, c_int64_t), wide(dofs_per_point), &
                          size(coordinates, 1, c_int), coordinates)
  end function

  integer function set_counted_points(filter, count, dofs_per_point) result(status)
    type(kairos_filter), intent(in) :: filter
    integer, intent(in) :: count, dofs_per_point
    status = c_set_points(filter%handle, wide(count), wide(dofs_per_point), 0_c_int)
  end function

  integer function set_located_sites(filter, coordinates) result(status)
    type(kairos_filter), intent(in) :: filter
    real(c_double), intent(in) :: coordinates(:, :)
    type(filter_sizes) :: sizes
    type(complaint) :: shapes
    sizes = sizes_of(filter)
    if (size(coordinates, 2) > 0) call shapes%expect("size(coordinates, 1)", size(coordinates, 1, c_int64_t), sizes%axes)
    status = agreed(filter, shapes)
    if (status == KAIROS_OK) status = c_set_observation_sites(filter%handle, size(coordinates, 2, c_int64_t), coordinates)
  end function

  integer function set_counted_sites(filter, count) result(status)
    type(kairos_filter), intent(in) :: filter
    integer, intent(in) :: count
    type(complaint) :: none
    status = agreed(filter, none)  ! so that a rank without observations may call this while others call the above
    if (status == KAIROS_OK) status = c_set_observation_sites(filter%handle, wide(count))
  end function

  integer function kairos_set_observation_ids(filter, ids) result(status)
    type(kairos_filter), intent(in) :: filter
    integer(c_int64_t), intent(in), contiguous :: ids(:)
    status = agreed(filter, one_each(filter, "ids", size(ids), per_point=.false.))
    if (status == KAIROS_OK) status = c_set_observation_ids(filter%handle, ids)
  end function

  integer function kairos_set_observation_times(filter, hours) result(status)
    type(kairos_filter), intent(in) :: filter
    real(c_double), intent(in), contiguous :: hours(:)
    status = agreed(filter, one_each(filter, "hours", size(hours), per_point=.false.))
    if (status == KAIROS_OK) status = c_set_observation_times(filter%handle, hours)
  end function

  integer function kairos_set_predictor(filter, predictor, context) result(status)
    type(kairos_filter), intent(in) :: filter
    procedure(kairos_predictor), optional :: predictor
    type(c_ptr), intent(in), optional :: context
    type(c_funptr) :: code
    code = c_null_funptr
    if (present(predictor)) code = c_funloc(predictor)
    status = c_set_predictor(filter%handle, code, or_null(context))
  end function

  integer function kairos_set_progress(filter, progress, context) result(status)
    type(kairos_filter), intent(in) :: filter
    procedure(kairos_progress), optional :: progress
    type(c_ptr), intent(in), optional :: context
    type(c_funptr) :: code
    code = c_null_funptr
    if (present(progress)) code = c_funloc(progress)
    status = c_set_progress(filter%handle, code, or_null(context))
  end function

  type(c_ptr) function or_null(context)
    type(c_ptr), intent(in), optional :: context
    or_null = c_null_ptr
    if (present(context)) or_null = context
  end function

  ! An observation of type 0 has names(1).
  integer function kairos_set_observation_types(filter, names, types) result(status)
    type(kairos_filter), intent(in) :: filter
    character(*), intent(in) :: names(:)
    integer(c_int32_t), intent(in) :: types(:)
    character(len(names) + 1, c_char), target :: ended(size(names))
    type(c_ptr) :: addresses(size(names))
    integer :: t
    do t = 1, size(names)
      ended(t) = to_c(names(t))
      addresses(t) = c_loc(ended(t)(1:1))
    end do
    status = agreed(filter, one_each(filter, "types", size(types), per_point=.false.))
    if (status == KAIROS_OK) status = c_set_observation_types(filter%handle, size(names, kind=c_int32_t), addresses, types)
  end function

  integer function kairos_set_point_cutoffs(filter, cutoffs) result(status)
    type(kairos_filter), intent(in) :: filter
    real(c_double), intent(in), contiguous :: cutoffs(:)
    status = agreed(filter, one_each(filter, "cutoffs", size(cutoffs), per_point=.true.))
    if (status == KAIROS_OK) status = c_set_point_cutoffs(filter%handle, cutoffs)
  end function

  integer function kairos_set_inflation(filter, inflation) result(status)
    type(kairos_filter), intent(in) :: filter
    real(c_double), intent(in), contiguous :: inflation(:)
    status = agreed(filter, one_each(filter, "inflation", size(inflation), per_point=.true.))
    if (status == KAIROS_OK) status = c_set_inflation(filter%handle, inflation)
  end function

  integer function kairos_get_inflation(filter, inflation) result(status)
    type(kairos_filter), intent(in) :: filter
    real(c_double), intent(inout), contiguous :: inflation(:)
    status = agreed(filter, one_each(filter, "inflation", size(inflation), per_point=.true.))
    if (status == KAIROS_OK) status = c_get_inflation(filter%handle, inflation)
  end function

  ! Collective: whether the three arrays make a CSR matrix of `count` rows.
  integer function is_matrix(filter, count, offsets, name, indices, weights) result(status)
    type(kairos_filter), intent(in) :: filter
    integer(c_int64_t), intent(in) :: count, offsets(:), indices(:)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: weights(:)
    type(complaint) :: shapes
    call shapes%expect_csr(offsets, count, name, size(indices, kind=c_int64_t))
    call shapes%expect("size(weights)", size(weights, kind=c_int64_t), size(indices, kind=c_int64_t))
    status = agreed(filter, shapes)
  end function

  integer function kairos_set_localization(filter, row_offsets, observations, weights) result(status)
    type(kairos_filter), intent(in) :: filter
    integer(c_int64_t), intent(in), contiguous :: row_offsets(:), observations(:)
    real(c_double), intent(in), contiguous :: weights(:)
    type(filter_sizes) :: sizes
    sizes = sizes_of(filter)
    status = is_matrix(filter, sizes%points, row_offsets, "observations", observations, weights)
    if (status == KAIROS_OK) status = c_set_localization(filter%handle, row_offsets, observations, weights)
  end function

  integer function kairos_set_operator(filter, row_offsets, rows, weights) result(status)
    type(kairos_filter), intent(in) :: filter
    integer(c_int64_t), intent(in), contiguous :: row_offsets(:), rows(:)
    real(c_double), intent(in), contiguous :: weights(:)
    type(filter_sizes) :: sizes
    sizes = sizes_of(filter)
    status = is_matrix(filter, sizes%sites, row_offsets, "rows", rows, weights)
    if (status == KAIROS_OK) status = c_set_operator(filter%handle, row_offsets, rows, weights)
  end function

  integer function kairos_add_operator(filter, count, inputs, row_offsets, rows, weights, pointwise, context) &
      result(status)
    type(kairos_filter), intent(in) :: filter
    integer, intent(in) :: count, inputs
    integer(c_int64_t), intent(in) :: row_offsets(:), rows(:)
    real(c_double), intent(in) :: weights(:)
    procedure(kairos_pointwise), optional :: pointwise
    type(c_ptr), intent(in), optional :: context
    type(c_funptr) :: code
    type(c_ptr) :: given
    code = c_null_funptr
    given = c_null_ptr
    if (present(pointwise)) code = c_funloc(pointwise)
    if (present(context)) given = context
    status = is_matrix(filter, wide(count) * inputs, row_offsets, "rows", rows, weights)
    if (status == KAIROS_OK) &
      status = c_add_operator(filter%handle, wide(count), int(inputs, c_int), row_offsets, rows, weights, code, given)
  end function

  integer function kairos_set_mesh(filter, row_offsets, neighbors, layers) result(status)
    type(kairos_filter), intent(in) :: filter
    integer(c_int64_t), intent(in), contiguous :: row_offsets(:), neighbors(:)
    integer(c_int32_t), intent(in), contiguous, optional :: layers(:)
    type(filter_sizes) :: sizes
    type(complaint) :: shapes
    sizes = sizes_of(filter)
    call shapes%expect_csr(row_offsets, sizes%points, "neighbors", size(neighbors, kind=c_int64_t))
    if (present(layers)) call shapes%expect("size(layers)", size(layers, kind=c_int64_t), sizes%points)
    status = agreed(filter, shapes)
    if (status == KAIROS_OK) status = c_set_mesh(filter%handle, row_offsets, neighbors, layers)
  end function

  integer function kairos_set_error_correlations(filter, offsets, observations, correlations) result(status)
    type(kairos_filter), intent(in) :: filter
    integer(c_int64_t), intent(in) :: offsets(:), observations(:)
    real(c_double), intent(in) :: correlations(:)
    type(complaint) :: shapes
    integer(c_int64_t) :: blocks, held
    blocks = max(size(offsets) - 1, 0)
    held = size(observations)
    call shapes%expect_csr(offsets, blocks, "observations", held)
    if (all(offsets >= 0 .and. offsets <= held)) &
      call shapes%expect("size(correlations)", size(correlations, kind=c_int64_t), sum((offsets(2:) - offsets(:blocks))**2))
    status = agreed(filter, shapes)
    if (status == KAIROS_OK) status = c_set_error_correlations(filter%handle, blocks, offsets, observations, correlations)
  end function
end module
