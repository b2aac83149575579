! A state kept as one array per variable. All calls are local.
module kairos_fieldset
  use kairos_support
  implicit none

  ! Takes array(points, members), array(points, dofs, members), or with `dofs_first` array(dofs, points, members).
  ! The array is a target or a pointer, and may be a section; it is never copied, and must outlive the fields. With
  ! `first` it lives on only some of the rank's points, from that one on, counting from 0.
  interface kairos_fields_add
    module procedure add_real64_2, add_real32_2, add_real64_3, add_real32_3
  end interface

contains

  integer function kairos_fields_create(fields)
    type(kairos_fields), intent(out) :: fields
    kairos_fields_create = c_fields_create(fields%handle)
  end function

  subroutine kairos_fields_destroy(fields)
    type(kairos_fields), intent(inout) :: fields
    call c_fields_destroy(fields%handle)
    fields = kairos_fields()
  end subroutine

  ! `axes` are the array's dimensions for the points, the dofs and the members.
  integer function add_field(fields, name, array, axes, first) result(status)
    type(kairos_fields), intent(inout) :: fields
    character(*), intent(in) :: name
    type(layout), intent(in) :: array
    integer, intent(in) :: axes(3)
    integer, intent(in), optional :: first
    type(complaint) :: shapes
    integer(c_int64_t) :: extents(3), strides(3)
    extents = array%extents(axes)
    strides = array%strides(axes)
    call shapes%expect("the number of members of " // trim(name), extents(3), fields%members)
    if (present(first)) then
      if (first < 0) shapes%text = "the first point of " // trim(name) // " is negative"
    else
      call shapes%expect("the number of points of " // trim(name), extents(1), fields%points)
    end if
    status = checked(shapes)
    if (status == KAIROS_OK) status = c_fields_add(fields%handle, to_c(name), array%element, array%start, extents(2), &
                                                   strides(1), strides(2), strides(3))
    if (status /= KAIROS_OK) return
    fields%members = extents(3)
    if (present(first)) then
      status = c_fields_set_points(fields%handle, to_c(name), wide(first), extents(1))
    else
      fields%points = extents(1)
    end if
  end function

  pure function axes_of(dofs_first) result(axes)
    logical, intent(in), optional :: dofs_first
    integer :: axes(3)
    axes = [1, 2, 3]
    if (present(dofs_first)) axes = merge([2, 1, 3], axes, dofs_first)
  end function

  integer function add_real64_2(fields, name, array, first)
    type(kairos_fields), intent(inout) :: fields
    character(*), intent(in) :: name
    real(c_double), intent(in), pointer :: array(:, :)
    integer, intent(in), optional :: first
    add_real64_2 = add_field(fields, name, layout_of(array), [1, 3, 2], first)
  end function

  integer function add_real32_2(fields, name, array, first)
    type(kairos_fields), intent(inout) :: fields
    character(*), intent(in) :: name
    real(c_float), intent(in), pointer :: array(:, :)
    integer, intent(in), optional :: first
    add_real32_2 = add_field(fields, name, layout_of(array), [1, 3, 2], first)
  end function

  integer function add_real64_3(fields, name, array, first, dofs_first)
    type(kairos_fields), intent(inout) :: fields
    character(*), intent(in) :: name
    real(c_double), intent(in), pointer :: array(:, :, :)
    integer, intent(in), optional :: first
    logical, intent(in), optional :: dofs_first
    add_real64_3 = add_field(fields, name, layout_of(array), axes_of(dofs_first), first)
  end function

  integer function add_real32_3(fields, name, array, first, dofs_first)
    type(kairos_fields), intent(inout) :: fields
    character(*), intent(in) :: name
    real(c_float), intent(in), pointer :: array(:, :, :)
    integer, intent(in), optional :: first
    logical, intent(in), optional :: dofs_first
    add_real32_3 = add_field(fields, name, layout_of(array), axes_of(dofs_first), first)
  end function
end module
