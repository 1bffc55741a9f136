# What the Python package's tests and its type checks need. This PyTorch is of another version than
# the program's LibTorch on purpose, because the two must not meet.
name: causalgan-python
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytorch=2.9.1=cpu_mkl*
  - numpy=2
  - pandas=2
  - pillow
  - safetensors
  - tqdm
  - networkx
  - pytest
  - nbclient
  - ipykernel
  - hatchling
  - pip
  - mypy=1
  - pandas-stubs=2
  - types-tqdm
  # The explorer's tests drive a browser, which needs these two libraries beside it.
  - selenium=4
  - geckodriver
  - firefox
  - gtk3
  - alsa-lib
