# The checkers that .ci/run uses.
channels:
  - conda-forge
dependencies:
  - clang-tools=22
  - clang=22
  - llvm-openmp
  - ruff=0.16
  - mypy=2.3
