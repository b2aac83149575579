# Registers the programs of test/ and example/ with CTest.

# A test whose name matches this takes seconds at most, and is labelled "quick", except for that of the whole cycle.
# The others are labelled "slow".
set(KAIROS_QUICK_TESTS [[parameters|source\..*|cycle\..*|solver\.poles|search\.cpu|example\.(minimal|tpetra)\..*]])

# kairos_add_test(NAME name [RANKS n...] COMMAND target args...): one test per number of ranks, or one without MPI.
function(kairos_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" NAME "RANKS;COMMAND")
  list(POP_FRONT arg_COMMAND target)
  string(PREPEND arg_NAME "${KAIROS_TEST_PREFIX}")
  set(names)
  foreach(ranks IN LISTS arg_RANKS)
    add_test(NAME ${arg_NAME}.${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}> ${arg_COMMAND})
    set_tests_properties(${arg_NAME}.${ranks} PROPERTIES PROCESSORS ${ranks})
    list(APPEND names ${arg_NAME}.${ranks})
  endforeach()
  if(NOT arg_RANKS)
    add_test(NAME ${arg_NAME} COMMAND ${target} ${arg_COMMAND})
    set(names ${arg_NAME})
  endif()
  kairos_configure_tests(${names})
endfunction()

# Open MPI needs leave to run as root and to start more ranks than cores. Idle threads and ranks must not spin.
function(kairos_configure_tests)
  set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
      PRTE_MCA_mapby=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
      OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_ess_singleton_isolated=1 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1)
  set_property(TEST ${ARGN} APPEND PROPERTY ENVIRONMENT ${environment})
  set_tests_properties(${ARGN} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)

  foreach(test IN LISTS ARGN)
    # In a shared folder, a run that ends can remove the files of one that starts.
    set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT OMPI_MCA_orte_tmpdir_base=${PROJECT_BINARY_DIR}/mpi/${test})
    if(test MATCHES "^${KAIROS_TEST_PREFIX}(${KAIROS_QUICK_TESTS})$" AND NOT test MATCHES [[cycle\.cycle]])
      set_property(TEST ${test} PROPERTY LABELS Kairos quick)
    else()
      set_property(TEST ${test} PROPERTY LABELS Kairos slow)
    endif()
  endforeach()
endfunction()
