! The parameter handle, and making a filter.
module kairos_settings
  use kairos_support
  use mpi_f08, only: MPI_Comm
  implicit none

  ! A communicator is a type(MPI_Comm) or an integer.
  interface kairos_create
    module procedure create, create_f08
  end interface
  interface kairos_create_from_file
    module procedure create_from_file, create_from_file_f08
  end interface
  interface kairos_create_from_parameters
    module procedure create_from_parameters, create_from_parameters_f08
  end interface

contains

  function kairos_version() result(text)
    character(:), allocatable :: text
    text = from_c(c_version())
  end function

  function kairos_last_error() result(text)
    character(:), allocatable :: text
    text = from_c(c_last_error())
  end function

  logical function kairos_last_error_observation(id)
    integer(c_int64_t), intent(out) :: id
    id = 0
    kairos_last_error_observation = c_last_error_observation(id) /= 0
  end function

  integer function create(comm, parameters, filter)
    integer, intent(in) :: comm
    character(*), intent(in) :: parameters
    type(kairos_filter), intent(out) :: filter
    create = c_create(int(comm, c_int), to_c(parameters), filter%handle)
  end function

  integer function create_f08(comm, parameters, filter)
    type(MPI_Comm), intent(in) :: comm
    character(*), intent(in) :: parameters
    type(kairos_filter), intent(out) :: filter
    create_f08 = create(comm%MPI_VAL, parameters, filter)
  end function

  integer function create_from_file(comm, path, filter)
    integer, intent(in) :: comm
    character(*), intent(in) :: path
    type(kairos_filter), intent(out) :: filter
    create_from_file = c_create_from_file(int(comm, c_int), to_c(path), filter%handle)
  end function

  integer function create_from_file_f08(comm, path, filter)
    type(MPI_Comm), intent(in) :: comm
    character(*), intent(in) :: path
    type(kairos_filter), intent(out) :: filter
    create_from_file_f08 = create_from_file(comm%MPI_VAL, path, filter)
  end function

  integer function create_from_parameters(comm, parameters, filter)
    integer, intent(in) :: comm
    type(kairos_parameters), intent(in) :: parameters
    type(kairos_filter), intent(out) :: filter
    create_from_parameters = c_create_from_parameters(int(comm, c_int), parameters%handle, filter%handle)
  end function

  integer function create_from_parameters_f08(comm, parameters, filter)
    type(MPI_Comm), intent(in) :: comm
    type(kairos_parameters), intent(in) :: parameters
    type(kairos_filter), intent(out) :: filter
    create_from_parameters_f08 = create_from_parameters(comm%MPI_VAL, parameters, filter)
  end function

  integer function kairos_set_parameters(filter, parameters)
    type(kairos_filter), intent(in) :: filter
    type(kairos_parameters), intent(in) :: parameters
    kairos_set_parameters = c_set_parameters(filter%handle, parameters%handle)
  end function

  subroutine kairos_destroy(filter)
    type(kairos_filter), intent(inout) :: filter
    call c_destroy(filter%handle)
  end subroutine

  integer function kairos_parameters_parse(text, parameters)
    character(*), intent(in) :: text
    type(kairos_parameters), intent(out) :: parameters
    kairos_parameters_parse = c_parameters_parse(to_c(text), parameters%handle)
  end function

  integer function kairos_parameters_read(path, parameters)
    character(*), intent(in) :: path
    type(kairos_parameters), intent(out) :: parameters
    kairos_parameters_read = c_parameters_read(to_c(path), parameters%handle)
  end function

  subroutine kairos_parameters_destroy(parameters)
    type(kairos_parameters), intent(inout) :: parameters
    call c_parameters_destroy(parameters%handle)
  end subroutine

  ! Without `value`, restores the default.
  integer function kairos_parameters_set(parameters, key, value) result(status)
    type(kairos_parameters), intent(in) :: parameters
    character(*), intent(in) :: key
    character(*), intent(in), optional :: value
    if (present(value)) then
      status = c_parameters_set(parameters%handle, to_c(key), to_c(value))
    else
      status = c_parameters_set(parameters%handle, to_c(key))
    end if
  end function

  integer function kairos_parameters_complete(parameters, defaults) result(status)
    type(kairos_parameters), intent(in) :: parameters, defaults
    status = c_parameters_complete(parameters%handle, defaults%handle)
  end function

  integer function kairos_parameters_for_filter(parameters, copy) result(status)
    type(kairos_parameters), intent(in) :: parameters
    type(kairos_parameters), intent(out) :: copy
    status = c_parameters_for_filter(parameters%handle, copy%handle)
  end function

  integer function kairos_parameters_count(parameters, key, count) result(status)
    type(kairos_parameters), intent(in) :: parameters
    character(*), intent(in) :: key
    integer, intent(out) :: count
    integer(c_int64_t) :: wide_count
    wide_count = 0
    status = c_parameters_count(parameters%handle, to_c(key), wide_count)
    count = int(wide_count)
  end function

  integer function kairos_parameters_get_text(parameters, key, index, text) result(status)
    type(kairos_parameters), intent(in) :: parameters
    character(*), intent(in) :: key
    integer, intent(in) :: index
    character(:), allocatable, intent(out) :: text
    type(c_ptr), target :: address
    address = c_null_ptr
    status = c_parameters_get_text(parameters%handle, to_c(key), wide(index), c_loc(address))
    text = from_c(address)
  end function

  integer function kairos_parameters_get_number(parameters, key, index, number) result(status)
    type(kairos_parameters), intent(in) :: parameters
    character(*), intent(in) :: key
    integer, intent(in) :: index
    real(c_double), intent(out), target :: number
    status = c_parameters_get_number(parameters%handle, to_c(key), wide(index), c_loc(number))
  end function

  ! With a handle that has not been made, gives the reference to all settings.
  integer function kairos_parameters_describe(parameters, text) result(status)
    type(kairos_parameters), intent(in) :: parameters
    character(:), allocatable, intent(out) :: text
    type(c_ptr) :: address
    address = c_null_ptr
    status = c_parameters_describe(parameters%handle, address)
    text = from_c(address)
  end function
end module
