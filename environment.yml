# The toolchain that scripts/setup creates in the user's cache folder.
name: causalgan
channels:
  - conda-forge
dependencies:
  # Build
  - gxx_linux-64=14
  - sysroot_linux-64=2.28 # the oldest glibc that the program runs on
  - cmake=4
  - ninja=1
  - ccache=4
  # Libraries
  - libtorch=2.10.0=cpu_mkl*
  - libboost-devel=1.91
  - cli11=2.7
  - fmt=12.1
  - spdlog=1.17
  - nlohmann_json=3.12
  - libjpeg-turbo=3
  - libpng=1.6
  - zlib=1
  - libhwy=1.4
  - libsodium=1.0
  - mpich=5.0
  - libexif=0.6
  - pugixml=1
  - libutf8proc=2
  - libiconv=1
  - tomlplusplus=3
  - libcurl=8
  - libarchive=3
  - libparquet=24=*_cpu
  - libtiff=4
  - libwebp-base=1
  - dcmtk=3
  - openjpeg=2
  - freexl=2
  - freetype=2
  - fontconfig=2
  - font-ttf-dejavu-sans-mono=2
  - cpp-httplib=0.43
  # Tests
  - gtest=1.17
  - gmock=1.17
  - rapidcheck=2023.4.13
  - benchmark=1.9
  # The CUDA flavour takes LibTorch's cuda130_mkl build, and these as well:
  # cuda: cuda-version=13.0
  # cuda: cuda-nvcc
  # cuda: cuda-cudart-dev
  # cuda: cuda-libraries-dev
  # cuda: cuda-nvtx-dev
  # cuda: nccl
