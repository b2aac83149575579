# For TriBITS: with the checkout at Trilinos/kairos, this folder is the extra repository kairos/cmake.
tribits_repository_define_packages(Kairos .. PT)
