# What Headwise needs to build, run and test. ./run installs it into .env/.
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
  - cmake>=3.28
  - ninja
  - ccache
  - pkg-config
  - openblas=0.3.34
  - libopenblas=*=openmp*
  - onednn=3.13.*=omp*
  - eigen=5.0
  # libggml-base and its headers for the product; llama.cpp's programs judge the tests and benchmarks.
  - llama.cpp=9222=cpu*
  - nlohmann_json=3.12
  - cli11=2.7
  - pcre2=10
  - libutf8proc=2.11
  - xxhash=0.8
  - libcurl=8
  - qt6-main=6.11
  - qt6-charts=6.11
  - libgl-devel
  - gtest=1.18
