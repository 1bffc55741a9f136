# The linters. They are kept apart from environment.yml so that users need not download them.
name: causalgan-lint
channels:
  - conda-forge
dependencies:
  - clang-tools=22
  - clang=22 # for its built-in headers
  - clangxx=22 # and these two for scripts/fuzz
  - compiler-rt=22
  - shellcheck=0.11
  - ruff=0.16
  - biome=2.4
  - typescript=5.9
