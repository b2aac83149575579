# For TriBITS: Kairos uses only TPLs that Trilinos defines.
tribits_repository_define_tpls()
