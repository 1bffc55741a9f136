# The CPU flavour: rattler-build build --recipe scripts/conda --channel conda-forge --output-dir OUT
package:
  name: causalgan
  version: 0.3.0

source:
  path: ../..

build:
  script:
    - cmake -S . -B build-conda -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=$PREFIX -DCAUSALGAN_MPI=ON
    - cmake --build build-conda -j $CPU_COUNT
    - cmake --install build-conda
    - cp -r app/python/causalgan $SP_DIR/

requirements:
  build:
    - gxx_linux-64 14.*
    - sysroot_linux-64 2.28.*
    - cmake 4.*
    - ninja
  host:
    - python 3.12.*
    - libtorch 2.10.* cpu_mkl*
    - libboost-devel 1.91.*
    - cli11 2.7.*
    - fmt 12.1.*
    - spdlog 1.17.*
    - nlohmann_json 3.12.*
    - libjpeg-turbo 3.*
    - libpng 1.6.*
    - zlib 1.*
    - libhwy 1.4.*
    - libsodium 1.0.*
    - mpich 5.0.*
    - libexif 0.6.*
    - pugixml 1.*
    - libutf8proc 2.*
    - libiconv 1.*
    - tomlplusplus 3.*
    - libcurl 8.*
    - libarchive 3.*
    - libarrow 24.* *_cpu
    - libparquet 24.* *_cpu
    - libtiff 4.*
    - libwebp-base 1.*
    - dcmtk 3.*
    - openjpeg 2.*
    - freexl 2.*
    - freetype 2.*
    - fontconfig 2.*
    - cpp-httplib 0.43.*
  run:
    - libtorch * cpu_mkl*
    - libexif
    - python
    - numpy >=1.24
    - pandas >=2.0
    - pillow >=9.1
    - safetensors >=0.4
    - tqdm >=4.60
    - font-ttf-dejavu-sans-mono

tests:
  - script:
      - causalgan train --controller-steps 20 --steps 2 --out run --cache-dir cache
      - causalgan sample run --do Mustache=1 --out do.png
      - python -c "import causalgan; print(causalgan.load('run').sample(2, images=True))"

about:
  summary: Trains causal GANs, and samples what is observed and what an action would cause
  license: MIT
  license_file: LICENSE
