# Added to environment.yml where there is an NVIDIA card, or with HEADWISE_CUDA=1.
channels:
  - conda-forge
dependencies:
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-cudart-dev
  - libcublas-dev
  - libcusolver-dev
